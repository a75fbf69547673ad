// Which rows to fit on, and which to hold out.

import { getOrCreate, groupBy, Partition } from "../../base/collections.js";
import { nameKey } from "../../base/names.js";
import { createRandom, shuffle } from "../../base/random.js";
import { argmax, range } from "../../base/statistics.js";
import type { Dataset } from "../../datasets/dataset.js";
import { forEachField, type State } from "../../schema/state.js";
import { MANY_ROWS } from "../fit/recipes.js";

export interface Fold {
  rows: Int32Array;
  heldOut: Int32Array;
}

export interface Splits {
  folds: Fold[];
  /** What the final model is fitted on. Absent where the source has its own validation rows: the fold's model is final. */
  everything?: Int32Array;
  test: number[];
  /** For each row, a number that its copies share. */
  copyOf: Int32Array;
  /** Whether some group had to be cut, for lack of groups. */
  groupsCut: boolean;
}

const MIN_VALIDATION_ROWS = 100;
const HELD_OUT = { share: 0.1, least: 4000, most: 20_000 };

/** Texts are copies if their letters and digits are the same. A state with no text has to be the same in every field. */
function findCopies({ inputs, rows }: Dataset): Int32Array {
  const textNames = new Set(inputs.texts.map(({ name }) => name));
  const plain = (text: string): string => nameKey(text).replace(/[^\p{L}\p{N}\p{M}]+/gu, "") || text;
  const keyOf = (state: State): string => {
    if (typeof state === "string") return textNames.size > 0 ? plain(state) : state;
    const [texts, fields]: string[][] = [[], []];
    forEachField(state, (name, value) =>
      textNames.has(name) ? texts.push(plain(String(value))) : fields.push(`${name}=${value}`),
    );
    return (texts.length > 0 ? texts : fields).join("\n");
  };
  const firsts = new Map<string, number>();
  const copyOf = Int32Array.from(rows, ({ state }, row) => getOrCreate(firsts, keyOf(state), () => row));
  // A few categories make the same state again and again. Those rows are separate cases, and new ones will repeat them.
  const labelled = new Set(rows.map(({ labels }, row) => `${copyOf[row]} ${labels[0].question}`)).size;
  const fewStates = textNames.size === 0 ? labelled < rows.length / 2 : firsts.size < 8;
  return fewStates ? Int32Array.from(rows.keys()) : copyOf;
}

function findGroups({ rows }: Dataset, members: readonly number[], copyOf: Int32Array): number[][] {
  const partition = new Partition<number>();
  const firsts = new Map<string | number, number>();
  for (const row of members) {
    const { group } = rows[row];
    if (group !== undefined) partition.join(copyOf[getOrCreate(firsts, group, () => row)], copyOf[row]);
  }
  return [...groupBy(members, (row) => partition.find(copyOf[row])).values()];
}

/** Deals out the groups label by label, so that every part gets its share of each, whatever the order of the rows. */
function deal({ rows }: Dataset, groups: number[][], parts: number, seed: number): number[][] {
  const labelOf = ([row]: number[]): string => `${rows[row].labels[0].question} ${argmax(rows[row].labels[0].target)}`;
  const ordered = [...groupBy(shuffle(createRandom(seed, 2), groups), labelOf).values()].flat();
  return range(parts).map((part) => ordered.filter((_, index) => index % parts === part).flat());
}

export function makeSplits(dataset: Dataset, seed: number): Splits {
  const { rows, inputs } = dataset;
  const copyOf = findCopies(dataset);
  const ofSplit = (wanted: string): number[] =>
    range(rows.length).filter((row) => (rows[row].split ?? "train") === wanted);
  const unseenIn = (seen: number[], candidates: number[]): number[] => {
    const copies = new Set(inputs.texts.length > 0 && candidates.length > 0 ? seen.map((row) => copyOf[row]) : []);
    return candidates.filter((row) => !copies.has(copyOf[row]));
  };
  const train = ofSplit("train");
  const members = [...train, ...ofSplit("val")];
  const test = unseenIn(members, ofSplit("test"));
  const validation = unseenIn(train, ofSplit("val"));
  if (validation.length >= MIN_VALIDATION_ROWS) {
    return {
      folds: [{ rows: Int32Array.from(train), heldOut: Int32Array.from(validation) }],
      test,
      copyOf,
      groupsCut: false,
    };
  }

  const groups = findGroups(dataset, members, copyOf);
  const heldRows = Math.min(HELD_OUT.most, Math.max(HELD_OUT.least, HELD_OUT.share * members.length));
  const many = members.length >= MANY_ROWS && groups.length >= HELD_OUT.least;
  // Even numbers of folds keep two threads busy.
  const wanted = many ? Math.round(members.length / heldRows) : members.length < 2000 ? 6 : 4;
  const groupsCut = groups.length < 2;
  const dealt = groupsCut ? members.map((row) => [row]) : groups;
  const parts = deal(dataset, dealt, Math.min(wanted, dealt.length), seed);
  const folds = parts.slice(0, many ? 1 : undefined).map((heldOut) => ({
    rows: Int32Array.from(parts.flatMap((other) => (other === heldOut ? [] : other))),
    heldOut: Int32Array.from(heldOut),
  }));
  return { folds, everything: Int32Array.from(members), test, copyOf, groupsCut };
}

/** The rows that the final model is fitted on. */
export const trainingRows = ({ everything, folds }: Splits): Int32Array => everything ?? folds[0].rows;
