// Gives a dataset whose rows compare two things the figures of each pair, and keeps the rows that share a side together.
import { getOrCreate, groupBy, Partition } from "../base/collections.js";
import { argmax, maxOf, range } from "../base/statistics.js";
import { type Comparison, comparedColumns, comparedWords, figureNames } from "../inputs/comparisons.js";
import { type Inputs, kindsOf, stateNames } from "../inputs/inputs.js";
import { InputReader } from "../inputs/reader.js";
import { fitRarities } from "../inputs/similarity.js";
import type { Dataset, DatasetContext, LabelledRow } from "./dataset.js";
import { findComparisons, MAX_COLUMNS } from "./find-pairs.js";
import { chooseKnots } from "./knots.js";
import { type InputColumn, sampleOf } from "./table/suspect-columns.js";

/** No fold could hold a larger share of the rows. */
const MAX_GROUP = 0.25;
const SAMPLE = { pairs: 5000, knots: 2000, rarities: 20_000, ofGroup: 3, min: 200 };

/** The values under these names, with a list as one text. */
function columnsOf(inputs: Inputs, names: readonly string[], rows: readonly LabelledRow[]): InputColumn[] {
  const kinds = kindsOf(inputs);
  const values = new Map(names.map((name) => [name, new Array(rows.length).fill(undefined)]));
  let row = 0;
  const reader = new InputReader({ ...inputs, lists: [], comparisons: undefined }, names, (name, value) => {
    if (typeof value !== "object") values.get(name)?.fill(value, row, row + 1);
  });
  for (; row < rows.length; row++) if (typeof rows[row].state !== "string") reader.read(rows[row].state);
  return names.map((name) => ({ name, kind: kinds.get(name) ?? "text", values: values.get(name) ?? [] }));
}

/** For each row, its group once those that share a key are joined. Nothing if that makes one too large. */
function joinBy(groups: readonly number[], keys: readonly unknown[]): number[] | undefined {
  const [partition, firsts] = [new Partition<number>(), new Map<unknown, number>()];
  for (const [row, key] of keys.entries())
    if (key !== undefined) partition.join(groups[getOrCreate(firsts, key, () => row)], groups[row]);
  const joined = groups.map((group) => partition.find(group));
  const sizes = Array.from(groupBy(joined, (group) => group).values(), ({ length }) => length);
  return maxOf(sizes) <= MAX_GROUP * groups.length ? joined : undefined;
}

/** The side that changes least from row to row goes first: that is the query, which will be new when the model is asked. */
function groupBySides({ rows }: Dataset, sides: readonly InputColumn[][]): Pick<Dataset, "rows" | "sharedSides"> {
  const keyed = sides.map((side) => {
    const keys = rows.map(
      (_, row) =>
        side
          .map(({ values }) => values[row])
          .join("\n")
          .trim() || undefined,
    );
    return { name: side[0].name, keys, runs: keys.filter((key, row) => key !== keys[row - 1]).length };
  });
  let groups = joinBy(
    range(rows.length),
    rows.map(({ group }) => group),
  );
  const sharedSides: string[] = [];
  for (const { name, keys } of keyed.sort((first, second) => first.runs - second.runs)) {
    const joined = groups && joinBy(groups, keys);
    if (!joined || new Set(joined).size === new Set(groups).size) continue;
    sharedSides.push(name);
    groups = joined;
  }
  return sharedSides.length > 0
    ? { rows: rows.map((own, row) => ({ ...own, group: groups?.[row] })), sharedSides }
    : { rows };
}

export function withComparisons(dataset: Dataset, comparisons: Comparison[], known?: Inputs): Dataset {
  if (comparisons.length === 0) return dataset;
  const columns = columnsOf(dataset.inputs, comparedColumns(comparisons), dataset.rows);
  const sideOf = (names: readonly string[]) => columns.filter(({ name }) => names.includes(name));
  const sides = [comparisons.flatMap(({ left }) => left), comparisons.flatMap(({ right }) => right)];
  const grouped = groupBySides(dataset, sides.map(sideOf));
  const training = range(dataset.rows.length).filter((row) => (dataset.rows[row].split ?? "train") === "train");

  const texts = sideOf(comparedColumns(comparisons.filter(({ kind }) => kind === "text")));
  // The words of one query's subject must count as rare, as those of a new query will.
  const groups = [
    ...groupBy(sampleOf(training, SAMPLE.rarities), (row) => grouped.rows[row].group ?? -1 - row).values(),
  ];
  const picked = groups.flatMap((own) => sampleOf(own, Math.max(SAMPLE.ofGroup, SAMPLE.min / groups.length)));
  const distinct = new Set(texts.flatMap(({ values }) => picked.map((row) => String(values[row] ?? ""))));
  const rarities = (known?.comparisons && known.rarities) || fitRarities(Array.from(distinct, comparedWords));
  const unformatted = columns.filter(({ name }) => !dataset.inputs.formats.some((format) => format.name === name));
  const formats = [...dataset.inputs.formats, ...unformatted.map(({ name, kind }) => ({ name, kind }))];
  const inputs = { ...dataset.inputs, formats, comparisons, rarities };

  const numbers = new Map(comparisons.flatMap(figureNames).map((name) => [name, [] as number[]]));
  const reader = InputReader.of(inputs, (name, value) => numbers.get(name)?.push(value as number));
  for (const row of sampleOf(training, SAMPLE.knots)) reader.read(dataset.rows[row].state);
  // No figure is out of range: a longer text, or a greater difference, counts as the greatest of training.
  const figures = Array.from(numbers, ([name, own]) => {
    return { name, knots: chooseKnots(own.length > 0 ? own : [0], false), categories: [], open: true };
  });
  return { ...dataset, ...grouped, inputs: { ...inputs, fields: [...inputs.fields, ...figures] } };
}

/** For rows that come from no table: finds what they compare, if anything. */
export function withPairsFound(context: DatasetContext, dataset: Dataset): Dataset {
  const names = stateNames(dataset.inputs);
  const rows = names.length > 1 && names.length <= MAX_COLUMNS ? sampleOf(dataset.rows, SAMPLE.pairs) : [];
  const labels = rows.map(({ labels, split = "train" }) =>
    split === "train" ? labels.map(({ question, target }) => `${question} ${argmax(target)}`).join() : undefined,
  );
  const comparisons = findComparisons(context, columnsOf(dataset.inputs, names, rows), (row) => labels[row]);
  return withComparisons(dataset, comparisons, context.knownInputs);
}
