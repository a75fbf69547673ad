// Columns that give the label away (leakage): a model's own answers, and those that settle it alone or together.

import { getOrCreate } from "../../base/collections.js";
import { listNames, show } from "../../base/errors.js";
import { nameKey } from "../../base/names.js";
import { argmax, mean, range, sum } from "../../base/statistics.js";
import { PICK_COLUMN } from "../../inputs/label-reader.js";
import { splitWords } from "../../inputs/text-features.js";
import { type InputColumn, MIN_ROWS, sampleOf } from "./suspect-columns.js";

export interface Labelled {
  name: string;
  /** Each row's option, or −1. */
  options: ArrayLike<number>;
  /** Among many tags, some category settles a rare one by chance, so only a tag's copy is a leak. */
  isTag?: boolean;
}

export interface Leak {
  columns: InputColumn[];
  /** Whether they are the label under another name. If not, they only settle it, as a sub-team does a team. */
  copy: boolean;
  reason: string;
}

const ADDED = /^(.+?)_(answer|guess|abstain(?:_reason)?|veto_reason|label_probability|probability(?:_.+)?)$/;

/** Whether `predict` or `pick` wrote this column: for one of the `labels`, or under another id with its fellows. */
export function isModelOutput(name: string, all: readonly string[], labels: readonly string[]): boolean {
  if (nameKey(name) === PICK_COLUMN) return true;
  const idOf = (column: string): string | undefined => ADDED.exec(nameKey(column))?.[1];
  const id = idOf(name);
  if (id === undefined || labels.some((label) => nameKey(label) === id)) return id !== undefined;
  const has = (suffix: string): boolean => all.some((column) => nameKey(column) === `${id}_${suffix}`);
  return ["answer", "probability", "abstain", "abstain_reason"].filter(has).length >= 2;
}

const SAMPLE = { rows: 20_000, cells: 1_000_000, minRows: 2000 };
/** Rare values fit any label. */
const MIN_ROWS_A_VALUE = 5;
/** What settles a label leaves this share of the mistakes of always giving the commonest. */
const MAX_ERROR_SHARE = 0.02;
const MAX_PAIRED = 48;
/** A text tells of a label if its words' votes get this far from chance to certainty. */
const MIN_TEXT_SKILL = 0.15;

/** A number from 0 for each row's value. */
interface Coded {
  codes: Int32Array;
  count: number;
}

function encode(keys: ArrayLike<unknown>): Coded {
  const [ids, codes] = [new Map<unknown, number>(), new Int32Array(keys.length)];
  for (let row = 0; row < keys.length; row++) codes[row] = ids.get(keys[row]) ?? ids.set(keys[row], ids.size).size - 1;
  return { codes, count: ids.size };
}

const join = (group: readonly Coded[]): Coded =>
  group.reduce((first, second) => encode(first.codes.map((code, row) => code * second.count + second.codes[row])));

/** The rows whose `to` value is not the commonest one for their `from` value. */
function errors(from: Coded, to: Coded): number {
  const pairs = join([from, to]);
  const [counts, best] = [new Int32Array(pairs.count), new Int32Array(from.count)];
  for (let row = 0; row < from.codes.length; row++)
    best[from.codes[row]] = Math.max(best[from.codes[row]], ++counts[pairs.codes[row]]);
  return from.codes.length - sum(best);
}

const isCommon = ({ codes, count }: Coded): boolean => codes.length >= Math.max(MIN_ROWS, MIN_ROWS_A_VALUE * count);

const settles = (from: Coded, to: Coded): boolean =>
  isCommon(from) &&
  errors(from, to) <= MAX_ERROR_SHARE * errors({ codes: new Int32Array(to.codes.length), count: 1 }, to);

/** Whether the words of every other row, voting for the labels that use them most, tell the labels of the rest. */
function tells(texts: readonly InputColumn[], rows: readonly number[], label: Coded): boolean {
  const words = rows.map((row) => new Set(texts.flatMap(({ values }) => splitWords(String(values[row] ?? "")))));
  const sizes = range(label.count).map((code) => label.codes.filter((own) => own === code).length);
  const shares = new Map<unknown, Float32Array>();
  for (let row = 0; row < rows.length; row += 2)
    for (const word of words[row])
      getOrCreate(shares, word, () => new Float32Array(label.count))[label.codes[row]] += 1 / sizes[label.codes[row]];
  const recalls = sizes.map(() => 0);
  for (let row = 1; row < rows.length; row += 2) {
    const known = [...words[row]].flatMap((word) => shares.get(word) ?? []).map((own) => ({ own, total: sum(own) }));
    const votes = sizes.map((_, code) => sum(known.map(({ own, total }) => own[code] / total)));
    if (argmax(votes) === label.codes[row]) recalls[label.codes[row]] += 2 / sizes[label.codes[row]];
  }
  return mean(recalls) - 1 / label.count > MIN_TEXT_SKILL * (1 - 1 / label.count);
}

type Candidate = Coded & { column: InputColumn };

/** Starts from the best pair, since neither of two columns may say anything alone, and adds the best until they settle it. */
function searchGroup(candidates: readonly Candidate[], label: Coded): Candidate[] | undefined {
  const rows = sampleOf(range(label.codes.length), SAMPLE.minRows);
  const thin = ({ codes }: Coded): Coded => encode(rows.map((row) => codes[row]));
  const [target, thinned] = [thin(label), new Map(candidates.map((candidate) => [candidate, thin(candidate)]))];
  const ranked = (groups: Candidate[][]) =>
    groups
      .map((group) => {
        const joined = join(group.map((candidate) => thinned.get(candidate) as Coded));
        return { group, cost: errors(joined, target) + joined.count };
      })
      .sort((first, second) => first.cost - second.cost);
  const few = ranked(candidates.map((candidate) => [candidate]))
    .slice(0, MAX_PAIRED)
    .flatMap(({ group }) => group);
  let [best] = ranked(few.flatMap((first, index) => few.slice(0, index).map((second) => [first, second])));
  while (!settles(join(best.group), label)) {
    const { group, cost } = best;
    [best] = ranked(few.filter((other) => !group.includes(other)).map((other) => [...group, other]));
    if (!(best?.cost < cost)) return undefined;
  }
  return best.group;
}

/** Columns that each follow from the label, as its one-hot codes do, are a copy. Others count only beside a telling text. */
function* groupLeaks(name: string, label: Coded, candidates: Candidate[], isTold: () => boolean): Generator<Leak> {
  const followers = candidates.filter((candidate) => settles(label, candidate));
  const copy = followers.length > 1 && settles(join(followers), label);
  const group = copy ? followers : candidates.length > 1 && isTold() && searchGroup(candidates, label);
  if (!group) return;
  const columns = group.map(({ column }) => column);
  const names = columns.map((own) => own.name);
  yield { columns, copy, reason: `${listNames(names, 4)} give ${show(name)} away together` };
  const others = candidates.filter((other) => !group.includes(other));
  yield* groupLeaks(name, label, others, isTold);
}

export function* findLeaks(columns: readonly InputColumn[], labels: readonly Labelled[]): Generator<Leak> {
  const texts = columns.filter(({ kind }) => kind === "text");
  const size = Math.max(SAMPLE.minRows, Math.min(SAMPLE.rows, SAMPLE.cells / labels.length / columns.length));
  const sample = columns.length > 1 ? sampleOf([...columns[0].values.keys()], size) : [];
  const keys = columns.map(({ values }) => encode(sample.map((row) => nameKey(String(values[row])))).codes);
  for (const { name, options, isTag } of labels) {
    const rows = sample.filter((row) => options[row] >= 0);
    const label = encode(rows.map((row) => options[row]));
    const candidates: Candidate[] = [];
    for (const [index, column] of label.count > 1 ? columns.entries() : []) {
      const coded = { ...encode(keys[index].filter((_, at) => options[sample[at]] >= 0)), column };
      if (!settles(coded, label)) {
        if (column.kind !== "text" && isCommon(coded)) candidates.push(coded);
        continue;
      }
      const copy = errors(label, coded) <= 0.01 * rows.length && coded.count <= 2 * label.count;
      const reason = copy ? `it is ${show(name)} under another name` : `its value gives ${show(name)} away`;
      // Canned texts settle a label by right.
      if (copy || !(isTag || column.kind === "text")) yield { columns: [column], copy, reason };
    }
    if (!isTag) yield* groupLeaks(name, label, candidates, () => texts.length > 0 && tells(texts, rows, label));
  }
}
