import type { JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { Engine } from "skycmd";
import { useEndlessFlight } from "../flight/hooks.js";
import { count, fileSize } from "../format.js";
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
import { setUnsaved } from "../unsaved.js";
import type { TriedDraft } from "../work/jobs.js";
import { type ResultOf, runJob } from "../work/run-job.js";
import { useTask } from "../work/task.js";

/** The fewest that a run takes. */
const MIN_STATES = 100;

interface Finished extends ResultOf<"trainPilot"> {
  engine: Engine;
  /** On the Play page. */
  name: string;
  seed: number;
  curve: Omit<TriedDraft, "bytes">[];
}

interface Weights {
  engine: Engine;
  caption: string;
}

async function weightsOf({ bytes, samples }: TriedDraft): Promise<Weights> {
  const caption = samples === 0 ? "Untrained: random weights" : `Weights after ${count(samples)} examples`;
  return { engine: await loadEngine(bytes), caption };
}

/** Each game has its own run, which goes on while another game or page is shown. */
export function TrainPilot(): JSX.Element {
  const [scene, setScene] = useKept("pilot's game", SCENES[0]);
  const game = scene.name;
  const [weights, setWeights] = useKept<Weights | undefined>(`weights:${game}`, undefined);
  const [drafts, setDrafts] = useKept<Finished["curve"]>(`drafts:${game}`, []);
  const [result, setResult] = useKept<Finished | undefined>(`pilot:${game}`, undefined);
  /** Of the latest run. Each takes a new one, or it would only repeat the run before. */
  const [seed, setSeed] = useKept("pilot's seed", 0);
  const [task, preview] = [useTask(`pilot:${game}`), useTask()];
  const { progress } = task;
  const fault = task.fault || (weights ? "" : preview.fault);
  // A finished model stays until the next one for its game is finished too.
  const shown = progress ? undefined : result;
  const curve = shown?.curve ?? drafts;
  const flying = shown ? { engine: shown.engine, caption: "The finished model" } : weights;
  const flight = useEndlessFlight(scene, flying?.engine, false, 350);
  const fileName = `${game}-pilot.gguf`;

  // Until a run has weights, the game shows the untrained model that it begins with.
  useLayoutEffect(() => {
    if (weights) return preview.cancel();
    preview.run("making a model", async (signal) => {
      const job = { ...scene.training, game, seed: seed + 1, states: MIN_STATES };
      const first = await new Promise<TriedDraft>((resolve, reject) => {
        runJob("trainPilot", job, signal, ({ draft }) => draft && resolve(draft)).catch(reject);
      });
      const untrained = await weightsOf(first);
      setWeights((before) => before ?? untrained);
    });
  }, [scene, Boolean(weights)]);

  const heading = {
    title: `Training a pilot for ${scene.title}`,
    href: link("train"),
    onReturn: () => setScene(scene),
  };
  const train = (): Promise<void> =>
    task.run(
      "starting",
      async (signal, onProgress) => {
        setSeed(seed + 1);
        setDrafts([]);
        const points: Finished["curve"] = [];
        const trained = await runJob("trainPilot", { ...scene.training, game, seed: seed + 1 }, signal, (news) => {
          if (news.progress) onProgress(news.progress);
          if (!news.draft) return;
          const { samples, loss, score, stage } = news.draft;
          points.push({ samples, loss, score, stage });
          setDrafts([...points]);
          weightsOf(news.draft).then((made) => signal.aborted || setWeights(made));
        });
        const engine = await loadEngine(trained.bytes);
        signal.throwIfAborted();
        setUnsaved(heading.title, true);
        setResult({ ...trained, engine, name: keepModel(fileName, engine).name, seed: seed + 1, curve: points });
      },
      heading,
    );
  const origin = result
    ? `Trained in ${result.seconds.toFixed(1)} s, with seed ${result.seed}.`
    : "From random weights.";
  const roundStarts = curve.filter(({ stage }, index) => stage !== (curve[index + 1]?.stage ?? stage));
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
            onCancel={task.cancel}
          />
          {progress ? (
            <ProgressBar {...progress} />
          ) : (
            <p class="hint" role="status">
              {task.isCancelled ? "Cancelled." : origin}
            </p>
          )}
        </div>
        <Notice>{fault && `Training failed: ${fault}`}</Notice>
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
              <DownloadButton bytes={result.bytes} name={fileName} saves={heading.title}>
                Download the model
              </DownloadButton>
              <a class="button primary" href={link("play", { game, model: result.name })}>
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
