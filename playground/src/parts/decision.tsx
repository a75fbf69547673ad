// The panels beside a game: what the pilot saw and answered, what the veto made of it, and what that cost.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Engine } from "skycmd";
import type { AiStep } from "skycmd/games";
import { whyAbstained } from "../abstention.js";
import { type Reading, useAdvice } from "../flight/advice.js";
import type { Flight } from "../flight/flight.js";
import { useWatched } from "../flight/hooks.js";
import { FRAME_MICROS } from "../flight/pace.js";
import { count, fileSize, percent } from "../format.js";
import { Scroll } from "./controls.js";
import { Icon } from "./icon.js";
import { Bars, Figures, Gauge, StateText } from "./readings.js";

const unanswered = ({ session }: Flight): { key: string; p: null }[] =>
  session.questions()[0].keys.map((key) => ({ key, p: null }));

export function ActionBars({ flight }: { flight: Flight }): JSX.Element {
  useWatched(flight);
  return <Bars probs={flight.answer?.probs.length ? flight.answer.probs : unanswered(flight)} />;
}

function Verdict({ flight: { report, veto, vetoOn } }: { flight: Flight }): JSX.Element {
  const shown = veto?.standing ? veto : report;
  return (
    <section aria-label="Action" class={veto?.standing ? "verdict vetoed" : "verdict"}>
      <Figures
        items={[
          ["Requested", shown?.action ?? "–"],
          ["Executed", shown?.executed ?? "–"],
        ]}
      />
      <p>
        <Icon name="shield" />
        {vetoOn && veto ? (
          <span>
            <b>Veto at tick {count(veto.tick)}:</b> {veto.veto_reason}
          </span>
        ) : (
          <span>{vetoOn ? "The veto has changed nothing." : "The veto is off: every request is executed."}</span>
        )}
      </p>
    </section>
  );
}

/** The line stays after the model answers again, as one tick is too short to read it. */
function Abstention({ flight: { abstention } }: { flight: Flight }): JSX.Element {
  if (!abstention) return <p class="abstention">The model has not abstained.</p>;
  const { tick, reason, fallback, standing } = abstention;
  return (
    <p class="abstention" data-standing={standing}>
      <b>Abstained at tick {count(tick)}:</b> {whyAbstained(reason)}.{" "}
      {fallback
        ? "The game's fallback, a safe move, ran in its place."
        : "This game has no fallback, so its best guess ran."}
    </p>
  );
}

interface AnswersProps {
  flight: Flight;
  probs?: AiStep["probs"];
  readings: (Reading | null | undefined)[];
}

function Answers({ flight, probs = [], readings }: AnswersProps): JSX.Element {
  const [action, ...others] = useMemo(() => flight.session.questions(), [flight]);
  return (
    <>
      <p class="question">{action.instructions}</p>
      <Bars probs={probs.length > 0 ? probs : unanswered(flight)} />
      {others.map(({ id, instructions }) => (
        <Gauge key={id} id={id} instructions={instructions} reading={readings.find((reading) => reading?.id === id)} />
      ))}
    </>
  );
}

/** While a person flies, the model answers too, and nothing comes of it. */
function Advice({ flight, engine }: { flight: Flight; engine: Engine }): JSX.Element {
  const advice = useAdvice(flight, engine);
  return (
    <section aria-label="Answers">
      <h2>
        The model would say <small>but you are flying</small>
      </h2>
      <Answers flight={flight} {...advice} />
    </section>
  );
}

interface DecisionPanelProps {
  flight: Flight;
  adviser: Engine | undefined;
}

export function DecisionPanel({ flight, adviser }: DecisionPanelProps): JSX.Element {
  useWatched(flight);
  const { answer, pace, pilot } = flight;
  const micros = pace.micros;
  return (
    <div class="card panel">
      <section aria-label="State">
        <h2>
          State <small>{pilot === "oracle" ? "the oracle also reads the simulator" : "all that a model sees"}</small>
        </h2>
        <StateText state={flight.state} meanings={flight.scene.fields} />
      </section>
      {pilot !== "human" ? (
        <section aria-label="Answers">
          <Answers
            flight={flight}
            probs={answer?.probs}
            readings={answer ? [answer.secondary, ...answer.others] : []}
          />
          {typeof pilot === "object" && <Abstention flight={flight} />}
        </section>
      ) : (
        adviser && <Advice flight={flight} engine={adviser} />
      )}
      <Verdict flight={flight} />
      {pilot !== "human" && (
        <section aria-label="Timing">
          <Figures
            items={[
              ["A decision", micros === null ? "–" : `${count(micros)} µs`],
              ["Of a 60 Hz frame", micros === null ? "–" : percent(micros / FRAME_MICROS, 2)],
              ["decide_every", pace.decideEvery],
            ]}
          />
          {pace.decideEvery > 1 && (
            <p class="hint">This pilot overruns the frame, so it is asked on one in {pace.decideEvery} due ticks.</p>
          )}
        </section>
      )}
    </div>
  );
}

export function ModelPanel({ engine }: { engine: Engine }): JSX.Element {
  const [info, text] = useMemo(() => [engine.info(), JSON.stringify(engine.info(), null, 2)], [engine]);
  return (
    <section class="card padded model" aria-label="Model info">
      <Figures
        items={[
          ["Model", info.name],
          ["Family", info.family],
          ["Parameters", count(info.n_params)],
          ["File", `${fileSize(info.file_bytes)}, ${info.precision}`],
        ]}
      />
      <details>
        <summary>
          All of <code>engine.info()</code>
        </summary>
        <Scroll label="engine.info()">
          <pre>{text}</pre>
        </Scroll>
      </details>
    </section>
  );
}
