// The long work of the pages. Each job runs in a worker of its own, and tells the page of its progress through `emit`.
import { Engine } from "skycmd";
import { bench, evaluate } from "skycmd/games";
import { openTable, type Progress, renderReport, trainGames } from "skycmd/train";
import type { TableOptions } from "../pages/table-settings.js";
import type { Scene } from "../scenes/scene.js";

/** Long enough that a clock which ticks once a millisecond is off by a few percent at most. */
const BATCH_MS = 30;
const BATCHES = 9;
/** The episodes on which each draft is tried, for the curve. */
const TRIAL_EPISODES = 4;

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
  return { bytes, seconds: summary.seconds, score: scoreOf(engine), played: summary.games[game] };
}

interface TableFile {
  file: File;
  encoding: string;
  sheet?: string;
}

async function peekTable({ file, encoding, sheet }: TableFile) {
  const { columns, rowCount, firstRows } = await openTable(file, { encoding, sheet });
  return { columns, rowCount, firstRows };
}

async function trainTable(
  { file, encoding, sheet, ...options }: TableFile & TableOptions & { label: string },
  emit: (progress: Progress) => void,
) {
  const table = await openTable(file, { encoding, sheet });
  const { bytes, summary } = await table.train({ ...options, onProgress: emit });
  return { bytes, summary, report: renderReport(summary, `Report on ${file.name}`) };
}

export const JOBS = { time, trainPilot, peekTable, trainTable };
