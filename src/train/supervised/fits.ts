// Runs the fits of a supervised run: on which threads, with what progress, and from which checkpoint.
import { mapTasks, yieldToEventLoop } from "../../base/pool.js";
import type { Dataset } from "../../datasets/dataset.js";
import type { ModelDefinition } from "../../models/model.js";
import type { InitialModel } from "../family.js";
import type { ExampleStore } from "../fit/examples.js";
import type { Fitter } from "../fit/fitter.js";
import type { Candidate } from "../fit/recipes.js";
import type { Run } from "../run.js";
import { type Fitted, type FoldJob, type FoldLogits, fitFold, fittedBy, foldTask, loneFitTask } from "./fold.js";
import { type Fold, type Splits, trainingRows } from "./splits.js";

/** Where the stages begin and end on the progress bar. */
const PROGRESS = { search: 0.1, finalFit: 0.7, end: 0.99 };
/** A shortened fit may not be needed, and is quick, so all of them share half a candidate's part of the bar. */
const SHORTENED = { all: 0.5, each: 1 / 6 };

export class Fits {
  #sharesDone = 0;
  /** Where a fold's model is the final one. */
  readonly #foldFitters = new Map<Candidate, Fitter>();
  /** The first candidate's final fit, if a thread was free to begin it early. */
  #earlyFit: Promise<Fitted[]> | undefined;

  private constructor(
    private readonly run: Run,
    private readonly splits: Splits,
    private readonly candidates: readonly Candidate[],
    private readonly initial: ReadonlyMap<Candidate["sizes"], InitialModel>,
    readonly store: ExampleStore,
  ) {}

  /** Makes each candidate's initial weights, and packs the rows. */
  static async prepare(run: Run, dataset: Dataset, splits: Splits, candidates: readonly Candidate[]): Promise<Fits> {
    const { inputs, questions, rows, locationOf } = dataset;
    const examples = Array.from(trainingRows(splits), (row) => rows[row]);
    const initial = new Map(candidates.map(({ sizes }) => [sizes, run.begin(inputs, questions, examples, sizes)]));
    const [first] = initial.values();
    const store = run.family.createStore(first.definition, run.pool.sharesMemory);
    store.expect(rows, locationOf);
    for (const [index, row] of rows.entries()) {
      store.add(row, () => locationOf(index));
      if (index % 4096 === 0) await yieldToEventLoop(run.signal);
    }
    run.warnings.push(...store.warnings());
    run.claimProgress(first, store, [candidates, splits.folds]);
    return new Fits(run, splits, candidates, initial, store);
  }

  definitionOf({ sizes }: Candidate): ModelDefinition {
    return (this.initial.get(sizes) as InitialModel).definition;
  }

  #job(candidate: Candidate, fold: Fold): FoldJob {
    const { definition, weights } = this.initial.get(candidate.sizes) as InitialModel;
    const { family, seed } = this.run;
    const examples = this.store.packed();
    return { family: family.name, definition, weights, schedule: candidate.schedule, seed, examples, ...fold };
  }

  #finalJob(candidate: Candidate): FoldJob {
    return this.#job(candidate, { rows: trainingRows(this.splits), heldOut: new Int32Array(0) });
  }

  readonly crossValidate = async (candidate: Candidate): Promise<FoldLogits[]> => {
    const { run, candidates } = this;
    const share = candidates.includes(candidate) ? 1 : SHORTENED.each;
    const report = (done: number): void => {
      const searched = (this.#sharesDone + share * done) / (candidates.length + SHORTENED.all);
      run.report("fitting, with rows held out", PROGRESS.search + (PROGRESS.finalFit - PROGRESS.search) * searched);
    };
    report(0);
    const jobs = this.splits.folds.map((fold) => this.#job(candidate, fold));
    const logits = await (jobs.length === 1 || run.family.isSlow
      ? this.#fitInTurn(candidate, jobs, report)
      : mapTasks(run.pool, foldTask, jobs, { signal: run.signal, onDone: (done, total) => report(done / total) }));
    this.#sharesDone += share;
    if (candidate === candidates[0]) this.#beginFinalFit(candidate);
    return logits;
  };

  /** Each fit gets all the threads. */
  async #fitInTurn(candidate: Candidate, jobs: FoldJob[], report: (done: number) => void): Promise<FoldLogits[]> {
    const { run } = this;
    const logits: FoldLogits[] = [];
    for (const job of jobs) {
      const onProgress = (done: number): void => report((logits.length + done) / jobs.length);
      const fitted = await fitFold(run.pool, job, { signal: run.signal, onProgress, saveTo: run.nextCheckpoint() });
      if (!this.splits.everything) this.#foldFitters.set(candidate, fitted.fitter);
      logits.push(fitted.logits);
    }
    return logits;
  }

  /** A sole candidate mostly wins, so a final fit that takes one thread goes on while this one scores the folds. */
  #beginFinalFit(candidate: Candidate): void {
    const { pool, family } = this.run;
    const takesOneThread = !family.isSlow && candidate.schedule.batch < 2 * family.minThreadBatch;
    if (this.candidates.length > 1 || !takesOneThread || !this.splits.everything || pool.threads === 1) return;
    this.#earlyFit = mapTasks(pool, loneFitTask, [this.#finalJob(candidate)]);
    this.#earlyFit.catch(() => {});
  }

  async fitOnAllRows(candidate: Candidate): Promise<Fitted> {
    const { run } = this;
    if (!this.splits.everything) return fittedBy(this.#foldFitters.get(candidate) as Fitter);
    const onProgress = (done: number): void =>
      run.report("fitting on all rows", PROGRESS.finalFit + (PROGRESS.end - PROGRESS.finalFit) * done);
    onProgress(0);
    if (this.#earlyFit && candidate === this.candidates[0]) return (await this.#earlyFit)[0];
    const watch = { signal: run.signal, onProgress, saveTo: run.nextCheckpoint() };
    return fittedBy((await fitFold(run.pool, this.#finalJob(candidate), watch)).fitter);
  }
}
