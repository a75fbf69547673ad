import { mapTasks } from "../../base/pool.js";
import type { Fitter } from "../fit/fitter.js";
import { type Candidate, shortened, VALIDATION_POINTS } from "../fit/recipes.js";
import type { Run } from "../run.js";
import { type Fitted, type FoldJob, type FoldLogits, fitFold, fittedBy, foldTask, loneFitTask } from "./fold.js";
import type { BestPoint, OutOfFold } from "./out-of-fold.js";
import type { Fold, Splits } from "./splits.js";

/** The shares of the progress bar at which the trials begin and end. */
const TRIALS_SPAN = [0.1, 0.7];
const MAX_SHORTENINGS = 3;

export interface Search {
  candidates: readonly Candidate[];
  splits: Splits;
  /** Gets every attempt's held-out answers. */
  trials: OutOfFold;
  jobFor(candidate: Candidate, fold: Fold): FoldJob;
}

/**
 * Tries each candidate with rows held out, and shorter fits of one that overfits. Returns a function that gives the final
 * fit of the best, which another thread may have begun by then.
 */
export async function fitBest(
  run: Run,
  { candidates, splits, trials, jobFor }: Search,
): Promise<() => Promise<Fitted>> {
  const { pool, signal } = run;
  const finalJob = (candidate: Candidate): FoldJob =>
    jobFor(candidate, { rows: splits.everything as Int32Array, heldOut: new Int32Array(0) });
  const [first] = candidates;
  const isLone = !run.family.isSlow && first.schedule.batch < 2 * run.family.minThreadBatch;
  let early: Promise<Fitted[]> | undefined;
  const lastFitters = new Map<Candidate, Fitter>();
  // A shortened fit may not be needed, and is quick, so all of them share half a candidate's part of the bar.
  const shares = candidates.length + 0.5;
  let sharesDone = 0;
  const attempt = async (candidate: Candidate, share: number): Promise<BestPoint> => {
    const [from, to] = TRIALS_SPAN;
    const onProgress = (done: number): void =>
      run.report("fitting, with rows held out", from + ((to - from) * (sharesDone + share * done)) / shares);
    onProgress(0);
    const jobs = splits.folds.map((fold) => jobFor(candidate, fold));
    const inTurn = jobs.length === 1 || run.family.isSlow;
    const logits: FoldLogits[] = inTurn
      ? []
      : await mapTasks(pool, foldTask, jobs, { signal, onDone: (done, total) => onProgress(done / total) });
    for (const job of jobs.slice(logits.length)) {
      const onFold = (done: number): void => onProgress((logits.length + done) / jobs.length);
      const fitted = await fitFold(pool, job, { signal, onProgress: onFold, entry: run.nextEntry() });
      if (!splits.everything) lastFitters.set(candidate, fitted.fitter);
      logits.push(fitted.logits);
    }
    // A sole candidate mostly wins, so its final fit goes on while this thread judges the folds.
    if (candidate === first && candidates.length === 1 && isLone && splits.everything && pool.threads > 1) {
      early = mapTasks(pool, loneFitTask, [finalJob(first)]);
      early.catch(() => {});
    }
    sharesDone += share;
    return trials.add(candidate, logits);
  };
  const bestPoints: BestPoint[] = [];
  for (const candidate of candidates) bestPoints.push(await attempt(candidate, 1));
  let bestPoint = bestPoints.reduce((deepest, other) => (other.loss < deepest.loss ? other : deepest));
  for (let times = 0; times < MAX_SHORTENINGS && bestPoint.point <= VALIDATION_POINTS / 2; times++) {
    bestPoint = await attempt(shortened(bestPoint.candidate, bestPoint.point), 0.5 / MAX_SHORTENINGS);
  }

  const { candidate } = trials.best();
  const onProgress = (done: number): void =>
    run.report("fitting on all rows", TRIALS_SPAN[1] + (0.99 - TRIALS_SPAN[1]) * done);
  return async () => {
    if (!splits.everything) return fittedBy(lastFitters.get(candidate) as Fitter);
    onProgress(0);
    if (early && candidate === first) return (await early)[0];
    return fittedBy((await fitFold(pool, finalJob(candidate), { signal, onProgress, entry: run.nextEntry() })).fitter);
  };
}
