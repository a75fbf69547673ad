// What lies over a game's picture, where the player is looking: a veto, a hint, or the ending.
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { whyAbstained } from "../abstention.js";
import type { Flight } from "../flight/flight.js";
import { useWatched } from "../flight/hooks.js";
import { count, words } from "../format.js";
import { Icon } from "./icon.js";

/** A tap this soon after the ending, or after another such tap, was meant for the game. */
const STRAY_TAP_MS = 600;
/** A veto or a fallback that lasts one tick stays up for this much of the game's time. */
const BANNER_SECONDS = 1.5;

interface CurtainProps {
  flight: Flight;
  onRestart(): void;
  onNext(): void;
}

function Ending({ flight, onRestart, onNext }: CurtainProps): JSX.Element {
  const { scene, snapshot, past, pilot } = flight;
  const { score, vetoes, success } = snapshot.stats;
  const outcome = snapshot.stats.outcome as string;
  const taps = useRef({ latest: performance.now(), isStray: true }).current;
  useLayoutEffect(() => {
    const listening = new AbortController();
    const onTap = (): void => {
      taps.isStray = performance.now() - taps.latest < STRAY_TAP_MS;
      if (taps.isStray) taps.latest = performance.now();
    };
    addEventListener("pointerdown", onTap, listening);
    return () => listening.abort();
  }, []);
  // A click with no `detail` comes from the keyboard.
  const unlessStray = (act: () => void) => (event: MouseEvent) => {
    if (!(pilot === "human" && taps.isStray && event.detail > 0)) act();
  };
  const cause = scene.cause?.(outcome, snapshot.view, past.at(-2) ?? snapshot.view);
  return (
    <div class="ending" data-success={success}>
      <h2>{scene.endings[outcome] ?? outcome}</h2>
      <p>
        {cause && <span class="cause">{cause}</span>}
        {scene.scoreUnit}: {count(score)} · vetoes: {count(vetoes)}
      </p>
      <div class="row">
        <button type="button" class="button" onClick={unlessStray(onRestart)}>
          <Icon name="restart" />
          Again
        </button>
        <button type="button" class="button primary" onClick={unlessStray(onNext)}>
          Next seed
          <Icon name="next" />
        </button>
      </div>
    </div>
  );
}

function wordFor({ scene, snapshot, pilot, waiting, paused }: Flight): string | undefined {
  if (!pilot) return "Loading the model…";
  const hint = pilot === "human" ? scene.hint?.(snapshot.view) : undefined;
  if (paused) return hint ? `Paused. ${hint}` : "Paused";
  // A game of turns always waits, and the words could hide the drone.
  return waiting && scene.input !== "turn" ? "Press a control to start" : hint;
}

/** Says when something other than the pilot's own choice is flown. */
function Banner({
  flight: { scene, snapshot, veto, vetoOn, abstention, pilot },
}: {
  flight: Flight;
}): JSX.Element | null {
  const lingers = scene.input === "turn" && pilot === "human" ? 0 : BANNER_SECONDS * scene.ticksPerSecond;
  const isFresh = ({ standing, tick }: { standing: boolean; tick: number }): boolean =>
    standing || snapshot.stats.steps - tick < lingers;
  const isLow = scene.isAtTop?.(snapshot.view);
  if (vetoOn && veto && isFresh(veto)) {
    return (
      <p class="banner" data-low={isLow}>
        <b>
          Veto: {words(veto.executed)} in place of {words(veto.action)}
        </b>
        , because {veto.veto_reason}.
      </p>
    );
  }
  return abstention?.fallback && isFresh(abstention) ? (
    <p class="banner fallback" data-low={isLow}>
      <b>Fallback:</b> the model abstained, because {whyAbstained(abstention.reason)}.
    </p>
  ) : null;
}

export function Curtain(props: CurtainProps): JSX.Element {
  const { flight } = props;
  useWatched(flight);
  const { outcome } = flight.snapshot.stats;
  const word = wordFor(flight);
  return (
    <>
      <div class="curtain" role="status">
        {outcome ? <Ending {...props} /> : word && <p class="word">{word}</p>}
      </div>
      {!outcome && <Banner flight={flight} />}
    </>
  );
}
