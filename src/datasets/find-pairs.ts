// Which columns are worth comparing. A pair is, where its likeness differs between labels by more than it would with the rows
// shuffled within each label. That leaves out a subject and its body, or two sizes that merely correlate.
import { getOrCreate, groupBy } from "../base/collections.js";
import { InputError, listNames, show } from "../base/errors.js";
import { nameKey } from "../base/names.js";
import { option } from "../base/option-names.js";
import { createRandom, shuffle } from "../base/random.js";
import { clamp, mean, quantile, range, sum } from "../base/statistics.js";
import { timeOf } from "../data/dates.js";
import { type Comparison, comparedColumns, comparedWords } from "../inputs/comparisons.js";
import { wordsOfName } from "../inputs/kinds.js";
import { Comparer, fitRarities, type Profile } from "../inputs/similarity.js";
import type { DatasetContext } from "./dataset.js";
import { type InputColumn, sampleOf } from "./table/suspect-columns.js";

/** The sample has as many rows as this many comparisons of numbers allow. One of texts costs `text` of those. */
const SAMPLE = { budget: 1e6, text: 30, minRows: 100, maxRows: 400, ofLabel: 5, words: 100 };
export const MAX_COLUMNS = 128;
/** With fewer values on both sides, the network learns each combination by itself. */
const MANY_VALUES = 12;
/**
 * The normal deviate that a pair must reach, the share of its likeness's variance that the labels must explain, and how far
 * over chance some label's likeness must be. Numbers coincide more easily than words. Once one pair shows that the rows
 * compare two things, less is asked of the others, on a larger sample.
 */
const NEEDED = {
  text: { z: 3.3, share: 0.05, excess: 0.05 },
  number: { z: 4, share: 0.15, excess: 0.3 },
  others: { z: 3, share: 0.02, excess: 0 },
};

type Evidence = typeof NEEDED.text;

/** In units of likeness, from 0 to 1. */
const MIN_EFFECT = 0.02;

/** Tells the rows' labels apart. A row that is not to be learned from has none. */
type LabelOf = (row: number) => string | undefined;

interface Pair {
  first: InputColumn;
  second: InputColumn;
  kind: Comparison["kind"];
}

const pairOf = (first: InputColumn, second: InputColumn): Pair => {
  const kind = first.kind === second.kind && (first.kind === "number" || first.kind === "date") ? first.kind : "text";
  return { first, second, kind };
};

const distinctIn = ({ values }: InputColumn, rows: readonly number[]): number =>
  new Set(rows.map((row) => values[row])).size;

/** A one-way analysis of variance: the normal deviate of its F, and the share of the variance that the groups explain (ω²). */
function varianceBetween(groups: readonly number[][]): { z: number; share: number } {
  const all = ([] as number[]).concat(...groups);
  const [centre, degrees] = [mean(all), groups.length - 1];
  const total = sum(all.map((value) => (value - centre) ** 2));
  const between = sum(groups.map((group) => group.length * (mean(group) - centre) ** 2));
  const noise = Math.max(0, total - between) / (all.length - groups.length);
  if (!(degrees > 0 && between - degrees * noise > all.length * MIN_EFFECT ** 2)) return { z: 0, share: 0 };
  // Paulson's approximation.
  const [root, a, b] = [Math.cbrt(between / degrees / (noise + 1e-9)), 2 / 9 / degrees, 2 / 9 / all.length];
  return { z: ((1 - b) * root - 1 + a) / Math.sqrt(a + b * root ** 2), share: (between - degrees * noise) / total };
}

/** Makes the test of a pair on these rows, which are grouped by label. */
function pairTest(strata: readonly number[][]): (pair: Pair) => Evidence {
  const rows = strata.flat();
  const [profiles, numbers] = [new Map<InputColumn, Profile[]>(), new Map<InputColumn, [number[], number]>()];
  let comparer: Comparer;
  const profilesOf = (column: InputColumn): Profile[] =>
    getOrCreate(profiles, column, () => {
      const texts = rows.map((row) => comparedWords(String(column.values[row] ?? "")).slice(0, SAMPLE.words));
      comparer = new Comparer(fitRarities(texts), 3);
      return texts.map((words) => comparer.read(words));
    });
  const numbersOf = (column: InputColumn): [values: number[], scale: number] =>
    getOrCreate(numbers, column, (): [number[], number] => {
      const own = rows.map((row) => column.values[row] ?? Number.NaN);
      const values = own.map((value) => Number(typeof value === "string" ? timeOf(value) : value));
      const sorted = Float64Array.from(values.filter(Number.isFinite)).sort();
      return [values, (quantile(sorted, 0.9) - quantile(sorted, 0.1)) / 30 || 1e-9];
    });
  const likenessOf = ({ first, second, kind }: Pair): ((one: number, other: number) => number) => {
    if (kind !== "text") {
      const [[left, scale], [right, otherScale]] = [numbersOf(first), numbersOf(second)];
      return (one, other) => 1 / (1 + Math.abs(left[one] - right[other]) / Math.min(scale, otherScale));
    }
    const [left, right] = [profilesOf(first), profilesOf(second)];
    const into = { words: 0, grams: 0, covers: 0, covered: 0 };
    return (one, other) => {
      const { grams, covers, covered } = comparer.hold(left[one]).compare(right[other], into);
      // How much of the shorter text the longer holds. A cosine would differ between labels wherever their lengths do.
      const ratio = left[one].grams.hashes.length / right[other].grams.hashes.length;
      return Math.min(1, Math.max(grams * Math.sqrt(Math.max(ratio, 1 / ratio)), covers, covered));
    };
  };
  const starts = strata.map((_, label) => sum(strata.slice(0, label).map(({ length }) => length)));
  return (pair) => {
    const likeness = likenessOf(pair);
    const known = strata
      .map(({ length }, label) => range(length).map((index) => starts[label] + index))
      .map((own) =>
        own.filter((row) => pair.first.values[rows[row]] !== undefined && pair.second.values[rows[row]] !== undefined),
      )
      .filter(({ length }) => length >= SAMPLE.ofLabel);
    const plain = known.map((own) => own.map((row) => likeness(row, row) || 0));
    const found = varianceBetween(plain);
    if (found.z < NEEDED.others.z) return { ...found, excess: 0 };
    const beyond = known.map((own, label) =>
      own.map((row, at) => plain[label][at] - (likeness(row, own[(at + 1) % own.length]) || 0)),
    );
    const { z, share } = varianceBetween(beyond);
    return { z: Math.min(found.z, z), share: Math.min(found.share, share), excess: Math.max(...beyond.map(mean)) };
  };
}

/** The signs that a column is of the record of `anchor`: words of its name, and then that it repeats wherever that does. */
function kinship(column: InputColumn, anchor: InputColumn, rows: readonly number[]): number {
  const [own, others] = [column, anchor].map(({ name }): string[] => wordsOfName(name).match(/\p{L}+|\d+/gu) ?? []);
  const firsts = new Map<unknown, number>();
  const repeats = rows.flatMap((row) => {
    const first = column.values[row] === undefined ? row : getOrCreate(firsts, anchor.values[row], () => row);
    return first === row ? [] : Number(column.values[row] === column.values[first]);
  });
  return 2 * own.filter((word) => others.includes(word)).length + Number(mean(repeats) > 0.95);
}

/** Of pairs that come best first: each column's best partner on the other side, with the left one first. */
function assignSides(pairs: readonly Pair[], rows: readonly number[]): Pair[] {
  // A query goes first, as it has far fewer values than its passages.
  const [firsts, seconds] = [pairs[0].first, pairs[0].second].map((column) => distinctIn(column, rows));
  const anchor = firsts > 2 * seconds ? pairOf(pairs[0].second, pairs[0].first) : pairs[0];
  const isLeft = new Map<InputColumn, boolean>();
  for (const column of new Set(pairs.flatMap(({ first, second }) => [first, second]))) {
    const lean = kinship(column, anchor.first, rows) - kinship(column, anchor.second, rows);
    if (lean !== 0) isLeft.set(column, lean > 0);
  }
  isLeft.set(anchor.first, true).set(anchor.second, false);
  for (const { first, second } of pairs) {
    isLeft.set(first, isLeft.get(first) ?? !isLeft.get(second));
    isLeft.set(second, isLeft.get(second) ?? !isLeft.get(first));
  }
  const across = pairs
    .filter(({ first, second }) => isLeft.get(first) !== isLeft.get(second))
    .map((pair) => (isLeft.get(pair.first) ? pair : pairOf(pair.second, pair.first)));
  const used = new Set<InputColumn>();
  return [0, 1].flatMap((maxUsed) =>
    across.filter(
      ({ first, second }) =>
        Number(used.has(first)) + Number(used.has(second)) <= maxUsed && used.add(first).add(second),
    ),
  );
}

function inferPairs(columns: readonly InputColumn[], labelOf: LabelOf): Pair[] {
  const rows = sampleOf(range(columns[0].values.length), 20_000).filter((row) => labelOf(row) !== undefined);
  const few = sampleOf(rows, SAMPLE.maxRows);
  const varied = new Set(columns.filter((column) => distinctIn(column, few) >= MANY_VALUES));
  // A long whole number may be a code that a text names.
  const isCode = ({ values }: InputColumn): boolean => few.every((row) => /^\d{4,}$/.test(`${values[row] ?? 1000}`));
  const textual = new Set(columns.filter((own) => own.kind !== "date" && (own.kind !== "number" || isCode(own))));
  const byName = columns.toSorted((first, second) => (nameKey(first.name) < nameKey(second.name) ? -1 : 1));
  const all = byName
    .flatMap((first, index) => byName.slice(index + 1).map((second) => pairOf(first, second)))
    .filter(({ first, second, kind }) => kind !== "text" || (textual.has(first) && textual.has(second)));
  const leads = all.filter(({ first, second }) => varied.has(first) || varied.has(second));
  const size = SAMPLE.budget / sum(leads.map(({ kind }) => (kind === "text" ? SAMPLE.text : 1)));
  if (leads.length === 0) return [];
  const byLabel = [...groupBy(shuffle(createRandom(0), [...rows]), labelOf).values()];
  const strata = byLabel.sort((first, second) => second.length - first.length).slice(0, SAMPLE.maxRows / 10);
  const passing = (pairs: readonly Pair[], times: number, neededOf: (pair: Pair) => Evidence): Pair[] => {
    const each = Math.max(10, (times * clamp(size, SAMPLE.minRows, SAMPLE.maxRows)) / strata.length);
    const test = pairTest(strata.map((own) => own.slice(0, each)));
    return pairs
      .map((pair) => ({ ...pair, ...test(pair) }))
      .filter((pair) => {
        const { z, share, excess } = neededOf(pair);
        return pair.z >= z + Math.log10(pairs.length) / 2 && pair.share >= share && pair.excess >= excess;
      })
      .sort((first, second) => second.share - first.share);
  };
  const [lead] = passing(leads, 1, ({ kind }) => (kind === "text" ? NEEDED.text : NEEDED.number));
  const pairs = lead ? passing(all, 4, () => NEEDED.others) : [];
  return pairs.length > 0 ? assignSides(pairs, sampleOf(rows, 5000)) : [];
}

/** A name may be that of a nested record. Of two records, the fields of one name are compared. */
function askedPairs(columns: readonly InputColumn[], names: readonly string[]): Pair[] {
  if (!Array.isArray(names) || names.length !== 2 || nameKey(`${names[0]}`) === nameKey(`${names[1]}`))
    throw new InputError(`${option("compare")} takes pairs of two columns, or none, but has ${show(names)}.`);
  const [lefts, rights] = names.map((name) => {
    const found = columns.filter((column) => `${nameKey(column.name)}.`.startsWith(`${nameKey(`${name}`)}.`));
    if (found.length > 0) return found;
    const known = listNames(columns.map((column) => column.name));
    throw new InputError(`${option("compare")} names ${show(name)}, which is no input. The inputs are ${known}.`);
  });
  const inner = ({ name }: InputColumn): string => nameKey(name).replace(/^.*\./, "");
  const all = lefts.flatMap((first) => rights.map((second) => pairOf(first, second)));
  const alike = all.filter(({ first, second }) => inner(first) === inner(second));
  return alike.length > 0 && lefts.length > 1 && rights.length > 1 ? alike : all;
}

export function findComparisons(
  { compare, knownInputs, readsEveryField, warnings }: DatasetContext,
  columns: readonly InputColumn[],
  labelOf: LabelOf,
): Comparison[] {
  const known = knownInputs?.comparisons;
  if (known && compare !== undefined)
    warnings.push(`the model goes on comparing what it did, whatever ${option("compare")} says.`);
  if (known) return known;
  if (readsEveryField && compare !== undefined && compare !== "none")
    throw new InputError(`an s1 model cannot compare columns. Leave out ${option("arch")} or ${option("compare")}.`);
  if (compare === "none" || readsEveryField || (!compare && (columns.length < 2 || columns.length > MAX_COLUMNS)))
    return [];
  const pairs = compare ? [...compare].flatMap((names) => askedPairs(columns, names)) : inferPairs(columns, labelOf);
  const named = pairs.map(
    ({ first, second, kind }): Comparison => ({ kind, left: [first.name], right: [second.name] }),
  );
  const unique = [...new Map(named.map((one) => [comparedColumns([one]).sort().join("\n"), one])).values()];
  // What one record has in its title, the other may have in its description.
  const texts = unique.filter(({ kind }) => kind === "text");
  const [left, right] = (["left", "right"] as const).map((side) => [...new Set(texts.flatMap((one) => one[side]))]);
  const isWhole = texts.length > 1 && !left.some((name) => right.includes(name));
  return isWhole ? [...unique, { kind: "text", left, right }] : unique;
}
