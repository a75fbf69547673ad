// Settles, before any fit, which rows will judge the model, and what it may read and start from for that to be fair.
import { groupBy } from "../../base/collections.js";
import { InputError, listNames } from "../../base/errors.js";
import { count } from "../../base/format.js";
import { option } from "../../base/option-names.js";
import type { Dataset } from "../../datasets/dataset.js";
import { comparedColumns } from "../../inputs/comparisons.js";
import type { Json } from "../../schema/json.js";
import { FEW_LABELS } from "../calibrate/label-guards.js";
import type { Goal } from "../calibrate/thresholds.js";
import type { Run } from "../run.js";
import { checkLabelsKept } from "../warm-start.js";
import { labelsOf, readColumns } from "./columns.js";
import { withoutPeriods } from "./periods.js";
import { findSeenRows, type RowFilter, readFilters, writeFilters } from "./seen-rows.js";
import { heldOutCount, makeSplits, type Splits, trainingRows } from "./splits.js";
import type { SplitOptions } from "./time-order.js";

export interface HeldOutOptions extends SplitOptions {
  /** Lets a model that goes on `from` another forget the labels that the new rows lack. */
  dropLabels?: boolean;
}

export interface HeldOutPlan {
  dataset: Dataset;
  splits: Splits;
  /** The columns that the model does not read, as they only name a period. */
  periods: string[];
  /** Why these rows were held out, in sentences. */
  reason: string;
  /** What the file keeps among its settings. */
  training: Record<string, Json>;
}

/** Fewer new rows than this are judge enough only where they are most of the rows. */
const NEW_ROWS = { least: 100, plenty: 1000 };
/** Held-out rows: in all, of each of a few labels, that the target allows to be wrong, and for a slow family. */
const ENOUGH = { rows: 4000, ofLabel: 400, mistakes: 200, whenSlow: 500 };

/** The splits with only rows held out that no ancestor saw, if there are enough of those. */
export function holdOutUnseen(dataset: Dataset, splits: Splits, ancestors: readonly RowFilter[]): Splits | undefined {
  const seen = findSeenRows(dataset, ancestors, splits.copyOf);
  const folds = splits.folds
    .map(({ rows, heldOut }) => ({ rows, heldOut: heldOut.filter((row) => !seen[row]) }))
    .filter(({ heldOut }) => heldOut.length > 0);
  const unseen = { ...splits, folds, test: splits.test.filter((row) => !seen[row]) };
  const [kept, all] = [heldOutCount(unseen.folds), heldOutCount(splits.folds)];
  return kept >= Math.min(all / 2, Math.max(NEW_ROWS.least, all / 4), NEW_ROWS.plenty) ? unseen : undefined;
}

/** A model that goes on from another is judged on rows that are new to both. Failing that, the run starts afresh. */
function settleWarmStart(run: Run, dataset: Dataset, splits: Splits): { splits: Splits; ancestors: RowFilter[] } {
  if (!run.from) return { splits, ancestors: [] };
  const ancestors = readFilters(run.from.definition);
  const unseen = ancestors && holdOutUnseen(dataset, splits, ancestors);
  if (ancestors && unseen) return { splits: unseen, ancestors };
  const cause = ancestors
    ? "too few of these rows are surely new to the starting model"
    : "the starting model does not record which rows it has seen";
  if (!run.startAfresh()) {
    throw new InputError(
      `${cause}, so nothing could check the new one. Give ${option("from")} the model that it began as.`,
    );
  }
  run.warnings.push(`${cause}, so training started afresh, and the new model knows only these rows.`);
  return { splits, ancestors: [] };
}

function describeSplits(
  { sharedSides }: Dataset,
  { kind, order, copyOf }: Splits,
  isGuess: boolean,
  rowsSeenBefore: number,
): string {
  const copies = copyOf.filter((first, row) => first !== row).length;
  const method = {
    random: isGuess
      ? "The labels show no dependence on time or order, so rows were held out at random."
      : "Rows were held out at random.",
    later: isGuess
      ? `The labels depend on ${order?.name}, so each fit was measured on later rows than it was trained on. ${option("split", "random")} overrules that.`
      : `Each fit was measured on later rows than it was trained on, by ${order?.name}.`,
    given: "The rows that were given for validation were held out.",
  };
  return [
    method[kind],
    sharedSides && kind !== "given" && `Rows that share their ${sharedSides.join(" or their ")} stay together.`,
    copies > 0 && `Copies and near copies of another row (${count(copies)}) stay with it and count once.`,
    rowsSeenBefore > 0 && `Rows that the starting model may have seen (${count(rowsSeenBefore)}) do not count.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** The folds that it takes to judge the model. Each more costs a fit, and narrows the thresholds' margins a little. */
export function foldsNeeded(
  dataset: Dataset,
  { folds, kind, copyOf }: Splits,
  goals: readonly Goal[],
  isSlow: boolean,
): Splits["folds"] {
  const first = (share: number) => folds.slice(0, Math.ceil(share * folds.length));
  if (isSlow) return first(ENOUGH.whenSlow / heldOutCount(folds));
  if (kind !== "random" || heldOutCount(folds) < 2 * ENOUGH.rows) return folds;
  const held = dataset.rows.filter(
    (row, index) => copyOf[index] === index && !row.fitOnly && !row.finalOnly && row.split !== "test",
  );
  const shares = goals.map(({ accuracy, recalls }, question) => {
    const labels = labelsOf(held, question).filter((label) => label >= 0);
    const counts = Array.from(groupBy(labels, (label) => label).values(), ({ length }) => length);
    const ofRarest = counts.length > FEW_LABELS ? 0 : ENOUGH.ofLabel / Math.min(...counts);
    const rows = Math.max(ENOUGH.rows, ENOUGH.mistakes / (1 - accuracy));
    return recalls.size > 0 ? 1 : Math.max(ofRarest, rows / labels.length);
  });
  // An even number of folds keeps two threads busy.
  return Math.max(...shares) <= 0.5 ? first(0.5) : folds;
}

export function measuredOn({ dataset, splits }: HeldOutPlan) {
  if (dataset.hasValidationRows) return "validation rows";
  if (splits.kind === "later") return "later rows";
  return splits.folds.length > 1 ? "cross-validation" : "held-out rows";
}

/** `inputs` names the columns that the user has asked for. */
export function planHeldOut(
  run: Run,
  given: Dataset,
  options: HeldOutOptions & { inputs?: readonly string[] } = {},
): HeldOutPlan {
  const columns = readColumns(given);
  const all = makeSplits(given, run.seed, columns, options);
  if (all.groupsCut)
    run.warnings.push("all rows are of one group, so it had to be split, and the figures may flatter the model.");
  const fitted = Array.from(trainingRows(all), (row) => given.rows[row]);
  const taught = (question: number) => new Set(labelsOf(fitted, question).filter((label) => label >= 0));
  if (run.from) checkLabelsKept(run.from.definition.questions, given.questions, taught, options.dropLabels);
  const constant = given.questions.flatMap(({ id, options }, index) =>
    options.length > 1 && taught(index).size === 1 ? id : [],
  );
  if (constant.length > 0)
    run.warnings.push(
      `every row has the same answer to ${listNames(constant)}, so the figures prove nothing. Add rows with another.`,
    );
  const { splits, ancestors } = settleWarmStart(run, given, all);
  const { inputs, leftOut } =
    run.readsEveryField || options.split === "random"
      ? { inputs: given.inputs, leftOut: [] }
      : withoutPeriods(given, columns, splits.order, options.inputs);
  const dataset = { ...given, inputs };
  const filters = writeFilters(dataset, trainingRows(splits), ancestors);
  return {
    dataset,
    splits,
    periods: leftOut.filter((name) => !comparedColumns(inputs.comparisons).includes(name)),
    reason: describeSplits(
      dataset,
      splits,
      (options.split ?? options.time) === undefined,
      heldOutCount(all.folds) - heldOutCount(splits.folds),
    ),
    training: filters ? { seen_rows: filters } : {},
  };
}
