import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Engine } from "skycmd";
import type { Progress } from "skycmd/train";
import { useEndlessFlight } from "../flight/hooks.js";
import { count, fileSize, messageOf } from "../format.js";
import { useKept } from "../kept.js";
import { keepModel, loadEngine } from "../models.js";
import { DownloadButton, Notice, ProgressBar, Segments } from "../parts/controls.js";
import { Curve } from "../parts/curve.js";
import { ActionBars } from "../parts/decision.js";
import { Icon } from "../parts/icon.js";
import { PauseButton } from "../parts/pause-button.js";
import { Figures } from "../parts/readings.js";
import { Stage } from "../parts/stage.js";
import { TrainButton } from "../parts/train-button.js";
import { link } from "../route.js";
import { SCENES, sceneNamed } from "../scenes/index.js";
import type { TriedDraft } from "../work/jobs.js";
import { type ResultOf, runJob, useFreshSignal } from "../work/run-job.js";

/** The fewest that a run takes. */
const MIN_STATES = 100;

interface Finished extends ResultOf<"trainPilot"> {
  engine: Engine;
  seed: number;
  curve: Omit<TriedDraft, "bytes">[];
}

export function TrainPilot(): JSX.Element {
  const [scene, setScene] = useKept("pilot's game", SCENES[0]);
  const [weights, setWeights] = useState<{ game: string; engine: Engine; caption: string }>();
  const [drafts, setDrafts] = useState<Finished["curve"]>([]);
  const [progress, setProgress] = useState<Progress>();
  const [finished, setFinished] = useKept<Record<string, Finished | undefined>>("pilots", {});
  /** Of the latest run. Each takes a new one, or it would only repeat the run before. */
  const [seed, setSeed] = useKept("pilot's seed", 0);
  const [cancelled, setCancelled] = useState(false);
  const [fault, setFault] = useState("");
  const freshSignal = useFreshSignal();
  const game = scene.name;
  const result = finished[game];
  // A finished model stays until the next one for its game is finished too.
  const shown = progress ? undefined : result;
  const curve = shown?.curve ?? drafts;
  const newest = weights?.game === game ? weights : undefined;
  const flying = shown
    ? { engine: shown.engine, caption: "The finished model" }
    : (newest ?? (result && { engine: result.engine, caption: "The model before" }));
  const flight = useEndlessFlight(scene, flying?.engine, false, 350);
  const fileName = `${game}-pilot.gguf`;

  /** Clears the run before, and runs `work` until the next one begins. */
  async function begin(work: (signal: AbortSignal) => Promise<unknown>): Promise<void> {
    const signal = freshSignal();
    setDrafts([]);
    setProgress(undefined);
    setCancelled(false);
    setFault("");
    try {
      await work(signal);
    } catch (error) {
      if (!signal.aborted) setFault(`Training failed: ${messageOf(error)}`);
    }
    if (!signal.aborted) setProgress(undefined);
  }

  async function fly({ bytes, samples }: TriedDraft, signal: AbortSignal): Promise<void> {
    const engine = await loadEngine(bytes);
    const caption = samples === 0 ? "Untrained: random weights" : `Weights after ${count(samples)} examples`;
    if (!signal.aborted) setWeights({ game, engine, caption });
  }

  // Until the visitor starts a run, the game shows the untrained model that a run begins with.
  useLayoutEffect(() => {
    begin(async (signal) => {
      if (result) return;
      await runJob(
        "trainPilot",
        { ...scene.training, game, seed: seed + 1, states: MIN_STATES },
        signal,
        ({ draft }) => {
          if (draft) fly(draft, freshSignal());
        },
      );
    });
  }, [scene]);

  const train = (): Promise<void> =>
    begin(async (signal) => {
      setProgress({ stage: "starting", fraction: 0 });
      setSeed(seed + 1);
      const points: Finished["curve"] = [];
      const trained = await runJob("trainPilot", { ...scene.training, game, seed: seed + 1 }, signal, (news) => {
        if (news.progress) setProgress(news.progress);
        if (!news.draft) return;
        const { samples, loss, score, stage } = news.draft;
        points.push({ samples, loss, score, stage });
        setDrafts([...points]);
        fly(news.draft, signal);
      });
      const engine = await loadEngine(trained.bytes);
      signal.throwIfAborted();
      keepModel(fileName, engine);
      setFinished((before) => ({ ...before, [game]: { ...trained, engine, seed: seed + 1, curve: points } }));
    });
  const cancel = (): void => {
    freshSignal();
    setProgress(undefined);
    setCancelled(true);
  };
  const origin = result
    ? `Trained in ${result.seconds.toFixed(1)} s, with seed ${result.seed}.`
    : "From random weights.";
  const roundStarts = curve.filter(({ stage }, place) => stage !== (curve[place + 1]?.stage ?? stage));
  const marks = roundStarts.map(({ samples }) => samples);

  return (
    <div class="school">
      <div class="card game">
        <Stage flight={flight} tools={<PauseButton flight={flight} />}>
          <div class="curtain">
            <p class="word">
              {flying ? `Flight ${flight.seed} · ${flying.caption}` : fault ? "No model" : "Making a model…"}
            </p>
          </div>
        </Stage>
        <div class="live">
          <ActionBars flight={flight} />
        </div>
      </div>
      <section class="card padded lesson" aria-label="Training">
        <Segments
          label="Game"
          value={game}
          options={SCENES.map(({ name, title }) => [name, title])}
          onPick={(name) => setScene(sceneNamed(name) ?? scene)}
        />
        <div class="row">
          <TrainButton
            isRunning={Boolean(progress)}
            hasResult={Boolean(result)}
            large
            onTrain={train}
            onCancel={cancel}
          />
          {progress ? (
            <ProgressBar {...progress} />
          ) : (
            <p class="hint" role="status">
              {cancelled ? "Cancelled." : origin}
            </p>
          )}
        </div>
        <Notice>{fault}</Notice>
        {result && (
          <section class="stack" aria-label="Results">
            <Figures
              items={[
                [
                  "Fresh episodes won",
                  `${count(result.played.success_rate * result.played.episodes)} of ${count(result.played.episodes)}`,
                ],
                [`${scene.scoreUnit} an episode`, result.played.mean_score.toFixed(1)],
                ["File", fileSize(result.bytes.length)],
              ]}
            />
            <div class="row">
              <DownloadButton bytes={result.bytes} name={fileName}>
                Download the model
              </DownloadButton>
              <a class="button primary" href={link("play", { game, model: fileName })}>
                Fly it
                <Icon name="next" />
              </a>
            </div>
          </section>
        )}
      </section>
      <section class="card panel" aria-label="Curves">
        <section class="curves">
          <Curve
            title={`${scene.scoreUnit} on a short trial`}
            points={curve.map(({ samples, score }) => [samples, score])}
            final={shown?.score}
            floor={0}
            marks={marks}
            digits={1}
            series={0}
          />
          <Curve
            title="Loss"
            points={curve.flatMap(({ samples, loss }) => (loss === null ? [] : [[samples, loss] as const]))}
            marks={marks}
            digits={2}
            series={1}
          />
          {!result && (
            <p class="hint">
              The model first copies the oracle. At each dashed line it flies alone, and learns what the oracle would
              have done in the states that it reached (DAgger). The veto is off.
            </p>
          )}
        </section>
      </section>
    </div>
  );
}
