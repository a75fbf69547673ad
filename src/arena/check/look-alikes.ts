// States that a model cannot tell apart, but the oracle does. Any two neighbours may lie on either side of a fair
// boundary, so a disagreement counts only if they are all but equal, or if it comes from what neither state shows.

import { getOrCreate, ranked } from "../../base/collections.js";
import { count, percent } from "../../base/format.js";
import { argmax, range, tally } from "../../base/statistics.js";
import type { Episode } from "../../games/episode.js";
import { firstDifference } from "../../games/plain-data.js";
import { rulesOf } from "../../games/rules.js";
import { asNumber, type FieldValue, forEachField, type State, splitPieces } from "../../schema/state.js";
import { idleUntil } from "../play.js";
import { abbreviate, describeSpot } from "./findings.js";
import type { Inspection } from "./inspection.js";

export interface Sighting {
  episode: Episode;
  step: number;
  state: State;
  labels: ArrayLike<number>[];
}

const QUERIES = 600;
/** Two values are all but equal if at most this share of the field's values lies between them. */
const NEAR = 0.001;
/** Answers differ if the oracle gives the other one this much less than its own. */
const DISAGREEMENT = 0.3;
/** Play crowds along a boundary, so states that are only near need a higher rate than those that are the same. */
const WARNING_RATE = { same: 0.01, near: 0.05 };
const MAX_FIELDS = 64;
const MAX_PARTS = 64;

function fieldsOf(state: State): Map<string, FieldValue> {
  const fields = new Map<string, FieldValue>();
  if (typeof state !== "string") forEachField(state, (path, value) => fields.set(path, value));
  else {
    const pieces = splitPieces(state);
    if (pieces.length % 2 === 1) fields.set("", state);
    else for (let at = 0; at < pieces.length; at += 2) fields.set(pieces[at], pieces[at + 1]);
  }
  return fields;
}

/** Each state as a row: a number by its rank from 0 to 1, as a model bins it, and any other value by a whole code. */
function positions(sightings: readonly Sighting[]): Float32Array[] {
  const columns = new Map<string, Map<number, FieldValue>>();
  for (const [row, { state }] of sightings.entries()) {
    for (const [name, value] of fieldsOf(state)) {
      // A wide state's later fields share the last column, where they are equal or not.
      const key = columns.has(name) || columns.size < MAX_FIELDS ? name : " ";
      const column = getOrCreate(columns, key, () => new Map());
      column.set(row, key === name ? (asNumber(value) ?? value) : `${column.get(row)} ${name} ${value}`);
    }
  }
  const rows = sightings.map(() => new Float32Array(columns.size).fill(-1));
  for (const [index, column] of [...columns.values()].entries()) {
    const numbers = Float64Array.from([...column.values()].filter((value) => typeof value === "number")).sort();
    const codes = new Map<FieldValue, number>();
    for (const [rank, value] of numbers.entries()) getOrCreate(codes, value, () => rank / numbers.length);
    for (const [row, value] of column) rows[row][index] = getOrCreate(codes, value, () => 2 + codes.size);
  }
  return rows;
}

/** The nearest state of another episode, which hides other things, with its largest gap in any field. */
function nearest(sightings: readonly Sighting[], rows: Float32Array[], query: number): [row: number, gap: number] {
  const { episode } = sightings[query];
  const ours = rows[query];
  let [best, minSquares] = [-1, Infinity];
  // Among equals the first wins, so the search starts somewhere else for each query.
  for (let turn = 0, row = (query * 7919) % rows.length; turn < rows.length && minSquares > 0; turn++, row++) {
    if (row === rows.length) row = 0;
    const theirs = rows[row];
    let squares = 0;
    for (let index = 0; index < ours.length && squares < minSquares; index++) {
      squares += Math.min(1, (ours[index] - theirs[index]) ** 2);
    }
    if (squares >= minSquares || sightings[row].episode === episode) continue;
    [best, minSquares] = [row, squares];
  }
  return [best, best < 0 ? Infinity : Math.max(0, ...ours.map((value, index) => Math.abs(value - rows[best][index])))];
}

const disagree = (acts: readonly number[], ours: ArrayLike<number>[], theirs: ArrayLike<number>[]): boolean =>
  acts.some((index) => ours[index][argmax(ours[index])] - ours[index][argmax(theirs[index])] > DISAGREEMENT);

function revisit(inspection: Inspection, { episode, step }: Sighting): Episode {
  const again = inspection.start(episode.id.episode, episode.vetoOn);
  for (const decision of episode.trace().decisions) {
    if (decision.step >= step) break;
    idleUntil(again, decision.step);
    again.advance(decision.answers);
  }
  idleUntil(again, step);
  return again;
}

type Parts = Record<string, unknown>;

/** Gives `ours` each part of the other world that its state does not show, and names those that sway the oracle. */
function hiddenCauses(ours: Episode, sighting: Sighting, other: Parts): string[] {
  const names: string[] = [];
  let { labels } = sighting;
  let tried = 0;
  const borrow = (into: Parts, from: Parts, path: string): void => {
    for (const key of Object.keys(into)) {
      const [own, borrowed] = [into[key], from[key]];
      if (firstDifference(own, borrowed) === undefined || tried++ >= MAX_PARTS) continue;
      into[key] = borrowed;
      try {
        if (firstDifference(ours.observe(), sighting.state) === undefined) {
          const before = labels;
          labels = ours.label();
          if (disagree(ours.rules.acts, before, labels)) names.push(`${path}.${key}`);
          continue;
        }
      } catch {
        // Parts of two worlds need not fit together, and that is no mistake of the game's.
      }
      into[key] = own;
      const isRecord = (part: unknown): part is Parts => part?.constructor?.name === "Object";
      if (isRecord(own) && isRecord(borrowed)) borrow(own, borrowed, `${path}.${key}`);
    }
  };
  // An oracle that throws dice gives another answer in the very same world.
  if (disagree(ours.rules.acts, labels, ours.label())) return ["its own random()"];
  borrow(ours.world as Parts, other, "world");
  return disagree(ours.rules.acts, sighting.labels, labels) ? names : [];
}

export function checkLookAlikes(inspection: Inspection, sightings: readonly Sighting[]): void {
  const { acts } = rulesOf(inspection.game);
  const rows = positions(sightings);
  const queries = Math.min(QUERIES, Math.ceil(sightings.length / 5));
  const causes = new Map<string, number>();
  const pairs: { ours: Sighting; theirs: Sighting; gap: number }[] = [];
  const began = performance.now();
  let asked = 0;
  let same = 0;
  // In strides, so that a slow game that runs out of time has still been sampled evenly.
  for (const query of range(queries).map((turn) => Math.floor(((turn * 0.6180339887) % 1) * sightings.length))) {
    if (performance.now() - began > 10_000) break;
    const [row, gap] = nearest(sightings, rows, query);
    const [ours, theirs] = [sightings[query], sightings[row]];
    // It has no neighbour with the same texts and categories.
    if (gap >= 1) continue;
    asked++;
    if (!disagree(acts, ours.labels, theirs.labels)) continue;
    const names = hiddenCauses(revisit(inspection, ours), ours, revisit(inspection, theirs).world as Parts);
    if (names.length > 0 || gap <= NEAR) pairs.push({ ours, theirs, gap });
    if (names.length > 0 || gap === 0) same++;
    for (const name of names) tally(causes, name);
  }
  const rate = pairs.length / asked;
  if (pairs.length < 3 || (same / asked < WARNING_RATE.same && rate < WARNING_RATE.near)) {
    inspection.pass(
      "look_alikes",
      `The oracle answers alike where states look alike, among ${count(sightings.length)}.`,
    );
    return;
  }
  const { ours, theirs, gap } = pairs.reduce((closest, pair) => (pair.gap < closest.gap ? pair : closest));
  const [first, second] = [ours, theirs].map(({ episode, step, state, labels }) => ({
    ...episode.id,
    step,
    state,
    oracle: episode.likeliest(labels),
  }));
  const tell = (spot: typeof first): string =>
    `${abbreviate(spot.state)} gets ${abbreviate(spot.oracle)} (${describeSpot(spot)})`;
  const cause =
    causes.size > 0
      ? ` The oracle goes by ${ranked(causes).slice(0, 4).join(", ")}, which the state does not show in full.`
      : "";
  const message = `In ${percent(rate)} of states, one that looks the same to a model, or nearly so, gets another answer from the oracle: ${tell(first)}, but ${tell(second)}.${cause} A model can only learn the commoner answer. Show it more, or let the oracle decide on what is shown.`;
  inspection.warn("look_alikes", message, { rate, example: { ...first, other: second, identical: gap === 0 } });
}
