// Runs the fits of a supervised run: on which columns and threads, with what progress, and from which checkpoint.
import { getOrCreate } from "../../base/collections.js";
import { yieldToEventLoop } from "../../base/pool.js";
import { range } from "../../base/statistics.js";
import type { Dataset } from "../../datasets/dataset.js";
import { comparedColumns, comparisonName } from "../../inputs/comparisons.js";
import { type Inputs, kindsOf, ownerNames } from "../../inputs/inputs.js";
import { plansOf } from "../calibrate/exits.js";
import type { Uncalibrated } from "../estimator.js";
import type { InitialModel } from "../family.js";
import type { ExampleStore } from "../fit/examples.js";
import type { Candidate } from "../fit/recipes.js";
import type { Run } from "../run.js";
import { ColumnSelector } from "../select/column-selector.js";
import { keepColumns } from "../select/columns.js";
import { type Fitted, type FoldJob, type FoldLogits, fitFold, foldTask } from "./fold.js";
import type { Fitting } from "./search.js";
import { allFits, type Fold, heldOutCount, type Splits, trainingRows } from "./splits.js";

/** Where the stages begin and end on the progress bar. */
const PROGRESS = { search: 0.1, finalFit: 0.7, end: 0.99 };
/** Of the search's part of the bar, what is left after the fits that are sure to be made. */
const UNFORESEEN_SHARE = 0.2;

/** With no rival, the points before a fit's end only show whether it overfits. A question needs no more rows or logits for that. */
const ENOUGH_FOR_A_POINT = { rows: 1000, logits: 100_000 };

/** The words of two compared texts mostly teach a fit its rows by heart, so only their figures are read at first. */
function withoutComparedTexts({ inputs, rows }: Dataset, required: readonly string[]): Inputs {
  if (!inputs.comparisons) return inputs;
  const kinds = kindsOf(inputs);
  const texts = comparedColumns(inputs.comparisons).filter((name) => !/number|date/.test(kinds.get(name) ?? ""));
  const kept = ownerNames(inputs).filter((name) => required.includes(name) || !texts.includes(name));
  return kept.length < ownerNames(inputs).length ? keepColumns(inputs, kept, rows) : inputs;
}

export class Fits implements Fitting {
  readonly candidates: Candidate[];
  /** One in this many held-out rows is predicted at each validation point. */
  readonly pointStride: number;
  /** Absent where every column stays. */
  readonly #selector: ColumnSelector | undefined;
  /** What the selection chooses among. */
  readonly #lean: Inputs;
  readonly #initial = new Map<Inputs, Map<Candidate["sizes"], InitialModel>>();
  readonly #stores = new Map<Inputs, Promise<ExampleStore>>();
  readonly #all: Fold[];
  readonly #fitted = new Map<Candidate, Map<Fold, Promise<Fitted>>>();
  readonly #freeThreads: number[];
  readonly #waiting: ((thread: number) => void)[] = [];
  /** Jobs are made one at a time, so that they reach the threads in the order asked. */
  #lastJob: Promise<unknown> = Promise.resolve();
  #fitsDone = 0;
  #failure: unknown;

  /** With `selectsColumns`, those that say nothing of the labels may be left out, unless they are `required`. */
  constructor(
    private readonly run: Run,
    private readonly dataset: Dataset,
    private readonly splits: Splits,
    selectsColumns: boolean,
    required: readonly string[] = [],
  ) {
    const { family, from, knownInputs, seed } = run;
    this.#all = allFits(splits);
    const rows = trainingRows(splits);
    const distinct = new Set(rows.map((row) => splits.copyOf[row])).size;
    const candidatesFor = (inputs: Inputs) => family.candidates({ ...dataset, inputs }, rows.length, distinct, from);
    const pairs = dataset.inputs.comparisons?.map(comparisonName) ?? [];
    const kept = [...required, ...pairs, ...(knownInputs ? ownerNames(knownInputs) : [])];
    this.#lean = withoutComparedTexts(dataset, kept);
    const selector =
      selectsColumns && !run.readsEveryField && ownerNames(this.#lean).length > Math.max(1, pairs.length)
        ? new ColumnSelector({ ...dataset, inputs: this.#lean }, rows, splits.copyOf, kept, seed)
        : undefined;
    const selected = selector?.inputsFor(rows) ?? this.#lean;
    this.#selector = selected === this.#lean ? undefined : selector;
    const all = selected === dataset.inputs ? [] : candidatesFor(dataset.inputs);
    // Beside their figures, words need no deep fit.
    const fallbacks =
      selected.texts.length === 0 && pairs.length > 0 && dataset.inputs.texts.length > 0 ? all.slice(0, 1) : all;
    this.candidates = [...candidatesFor(selected), ...fallbacks.map((other) => ({ ...other, isFallback: true }))];
    const options = Math.min(...dataset.questions.map(({ options }) => options.length));
    const enough = Math.max(ENOUGH_FOR_A_POINT.rows, ENOUGH_FOR_A_POINT.logits / options);
    this.pointStride = this.candidates.length === 1 ? Math.max(1, Math.floor(heldOutCount(splits.folds) / enough)) : 1;
    this.#freeThreads = run.family.isSlow || splits.folds.length === 1 ? [0] : range(run.pool.threads);
  }

  #inputsFor({ isFallback }: Candidate, rows: Int32Array): Inputs {
    return isFallback ? this.dataset.inputs : (this.#selector?.inputsFor(rows) ?? this.#lean);
  }

  /** A candidate's initial weights and the packed examples, for a fit on these rows. */
  async #prepare(candidate: Candidate, rows: Int32Array): Promise<InitialModel & { store: ExampleStore }> {
    const { run, dataset, splits } = this;
    const inputs = this.#inputsFor(candidate, rows);
    const bySize = getOrCreate(this.#initial, inputs, () => new Map());
    const initial = getOrCreate(bySize, candidate.sizes, () => {
      const examples = Array.from(trainingRows(splits), (row) => dataset.rows[row]);
      return run.begin(inputs, dataset.questions, examples, candidate.sizes, candidate.fieldSpread);
    });
    return { ...initial, store: await getOrCreate(this.#stores, inputs, () => this.#pack(initial)) };
  }

  async #pack(initial: InitialModel): Promise<ExampleStore> {
    const { run } = this;
    const { rows, locationOf } = this.dataset;
    const store = run.family.createStore(initial.definition, run.pool.sharesMemory);
    store.expect(rows, locationOf);
    const fitted = new Set(trainingRows(this.splits));
    for (const [index, row] of rows.entries()) {
      store.add(row, () => locationOf(index), fitted.has(index));
      if (index % 4096 === 0) await yieldToEventLoop(run.signal);
    }
    run.warnings.push(...store.warnings());
    run.claimProgress(initial, store, [this.candidates, this.splits.folds]);
    return store;
  }

  #job(candidate: Candidate, { rows, heldOut }: Fold): Promise<FoldJob> {
    const { family, seed } = this.run;
    const job = this.#lastJob.then(async () => {
      const { definition, weights, store } = await this.#prepare(candidate, rows);
      const { schedule } = candidate;
      const examples = store.packed();
      const sampled = heldOut.filter((_, slot) => slot % this.pointStride === 0);
      return { family: family.name, definition, weights, schedule, seed, examples, rows, heldOut: sampled };
    });
    this.#lastJob = job.then(() => yieldToEventLoop()).catch(() => {});
    return job;
  }

  /** Waits its turn. Once some work has failed, the rest is not begun. */
  async #onFreeThread<Result>(work: (thread: number) => Promise<Result>): Promise<Result> {
    const thread = this.#freeThreads.shift() ?? (await new Promise<number>((take) => this.#waiting.push(take)));
    try {
      this.run.signal?.throwIfAborted();
      if (this.#failure) throw this.#failure;
      return await work(thread);
    } catch (error) {
      this.#failure ??= error;
      throw error;
    } finally {
      const next = this.#waiting.shift();
      if (next) next(thread);
      else this.#freeThreads.push(thread);
    }
  }

  /** The bar slows once the foreseen fits are done, since nobody knows how many more the search will want. */
  #reportSearch(fitsDone: number): void {
    const foreseen = this.#all.length + this.candidates.length - 2;
    const share =
      fitsDone <= foreseen
        ? ((1 - UNFORESEEN_SHARE) * fitsDone) / foreseen
        : 1 - (UNFORESEEN_SHARE * foreseen) / fitsDone;
    this.run.report("fitting, with rows held out", PROGRESS.search + (PROGRESS.finalFit - PROGRESS.search) * share);
  }

  /** A fit that `isAlone` takes one thread. The others take turns, and each gets all the threads. */
  async #run(candidate: Candidate, fold: Fold, isAlone: boolean): Promise<Fitted> {
    const { run } = this;
    const isFinal = fold.rows === this.splits.everything;
    const onProgress = (done: number): void => {
      if (!isFinal) this.#reportSearch(this.#fitsDone + done);
      else if (!isAlone)
        run.report("fitting on all rows", PROGRESS.finalFit + (PROGRESS.end - PROGRESS.finalFit) * done);
    };
    const job = await this.#job(candidate, fold);
    const fitted = await this.#onFreeThread((thread) =>
      isAlone
        ? run.pool.run(thread, foldTask, job)
        : fitFold(run.pool, job, { signal: run.signal, onProgress, saveTo: run.nextCheckpoint() }),
    );
    onProgress(1);
    if (!isFinal) this.#fitsDone++;
    return fitted;
  }

  get #areSmall(): boolean {
    return this.splits.folds.length > 1 && !this.run.family.isSlow;
  }

  #fit(
    candidate: Candidate,
    fold: Fold,
    isAlone = this.#areSmall && fold.rows !== this.splits.everything,
  ): Promise<Fitted> {
    const byFold = getOrCreate(this.#fitted, candidate, () => new Map());
    return getOrCreate(byFold, fold, () => this.#run(candidate, fold, isAlone));
  }

  crossValidate(candidate: Candidate, folds: readonly Fold[]): Promise<FoldLogits[]> {
    if (this.#fitted.size === 0) this.#reportSearch(0);
    return Promise.all(folds.map(async (fold) => (await this.#fit(candidate, fold)).logits));
  }

  expectWinner(candidate: Candidate): void {
    if (this.run.pool.threads === 1 || !this.#areSmall) return;
    for (const fold of this.#all) this.#fit(candidate, fold, true).catch(() => {});
  }

  /** The candidate as fitted on one of `allFits(splits)`. */
  async model(candidate: Candidate, fit: number): Promise<Uncalibrated> {
    const fold = this.#all[fit];
    const { weights, samples } = await this.#fit(candidate, fold);
    const { definition, store } = await this.#prepare(candidate, fold.rows);
    store.describe(definition.questions, true);
    return { definition, weights, exits: plansOf(definition.questions[0]), epochs: samples / fold.rows.length };
  }
}
