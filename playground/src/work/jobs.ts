// The long work of the pages. Each job runs in a worker of its own, and tells the page of its progress through `emit`.
import { Engine } from "skycmd";
import { bench, evaluate } from "skycmd/games";
import { type Progress, trainGames } from "skycmd/train";
import type { Scene } from "../scenes/scene.js";
import * as tableJobs from "./table-jobs.js";

/** Long enough that a clock which ticks once a millisecond is off by a few percent at most. */
const BATCH_MS = 30;
const BATCHES = 9;
/** The episodes on which each draft is tried, for the curve. */
const TRIAL_EPISODES = 4;
/** The finished model's record rests on at least this many. Training plays fewer of a game whose episodes are long. */
const MIN_FRESH_EPISODES = 20;
/** Not the seed of the drafts' trials. */
const FRESH_SEED = 101;

export interface Timed {
  params: number;
  bytes: number;
  decisions: number;
  /** Over the batches' means, in microseconds a decision. */
  median: number;
  fastest: number;
  slowest: number;
}

async function time({ url, game }: { url: string; game: string }): Promise<Timed> {
  const engine = await Engine.load(url);
  // Finding the batch's size also warms the code up.
  let size = 10;
  for (let long = 0; long < 3; ) {
    if (bench(engine, size, game).mean_us * size < 1000 * BATCH_MS) size *= 2;
    else long++;
  }
  const means = Array.from({ length: BATCHES }, () => bench(engine, size, game).mean_us).sort((a, b) => a - b);
  const { n_params: params, file_bytes: bytes } = engine.info();
  const [fastest, median, slowest] = [means[0], means[BATCHES >> 1], means[BATCHES - 1]];
  return { params, bytes, decisions: size * BATCHES, median, fastest, slowest };
}

export interface TriedDraft {
  bytes: Uint8Array;
  samples: number;
  loss: number | null;
  score: number;
  /** The stage of the run that made it. */
  stage: string;
}

async function trainPilot(
  { game, seed, states, rounds, trial }: Scene["training"] & { game: string; seed: number },
  emit: (news: { progress?: Progress; draft?: TriedDraft }) => void,
) {
  // A chain keeps the drafts in order, as loading one has to be awaited.
  let tried = Promise.resolve();
  let stage = "";
  const scoreOf = (engine: Engine): number =>
    evaluate(game, engine, { episodes: TRIAL_EPISODES, veto: false, options: trial }).mean_score;
  const { bytes, engine, summary } = await trainGames(game, {
    name: `${game}-pilot`,
    seed,
    states,
    rounds,
    onProgress(progress) {
      stage = progress.stage;
      emit({ progress });
    },
    onDraft(made) {
      const draft = { ...made, stage };
      tried = tried.then(async () => emit({ draft: { ...draft, score: scoreOf(await Engine.load(draft.bytes)) } }));
    },
  });
  await tried;
  let played = summary.games[game];
  if (played.episodes < MIN_FRESH_EPISODES) {
    emit({ progress: { stage: "playing fresh episodes", fraction: 1 } });
    played = evaluate(game, engine, { episodes: MIN_FRESH_EPISODES, seed: FRESH_SEED, veto: false });
  }
  return { bytes, seconds: summary.seconds, score: scoreOf(engine), played };
}

export const JOBS = { time, trainPilot, ...tableJobs };
