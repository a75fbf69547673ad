// The choice among ways to fit: a race, fold by fold, by their loss on held-out rows.
import { argmax, standardDeviation, sum } from "../../base/statistics.js";
import { type Candidate, shortened, VALIDATION_POINTS } from "../fit/recipes.js";
import type { FoldLogits } from "./fold.js";
import type { Race, RaceResult } from "./race.js";
import { type Fold, heldOutCount } from "./splits.js";

const MAX_SHORTENINGS = 3;
/** No candidate is dropped on fewer held-out rows than the first, and the race ends with the second. */
const ROWS_TO_DROP = 40;
const ROWS_TO_DECIDE = 1000;
/** In standard errors: a candidate that is this far behind is dropped. */
const CLEARLY_WORSE = 2;
/** All columns must win by this many standard errors, given rows enough for the selection to have been a fair test. */
const FALLBACK = { lead: 1, rows: 200 };

/** What a search needs of the fits. Each fit is made once, however often it is asked for. */
export interface Fitting {
  crossValidate(candidate: Candidate, folds: readonly Fold[]): Promise<FoldLogits[]>;
  /** Says that this candidate will most likely be fitted on all rows, so that a free thread can begin. */
  expectWinner(candidate: Candidate): void;
}

const leaderOf = (results: readonly RaceResult[]): RaceResult => results[argmax(results.map(({ loss }) => -loss))];

/** By how many standard errors the first has the greater loss, on the same rows. */
function deficit(result: RaceResult, other: RaceResult): number {
  const gaps = result.losses.map((loss, part) => loss - other.losses[part]);
  return sum(gaps) / (standardDeviation(gaps) * Math.sqrt(gaps.length)) || 0;
}

/** Those that stay in the race, after `rows` held-out rows of the `end` that it will take. */
function survivors(results: readonly RaceResult[], rows: number, end: number): RaceResult[] {
  if (rows < Math.min(ROWS_TO_DROP, end)) return [...results];
  const bestSelected = leaderOf(results.filter(({ candidate }) => !candidate.isFallback));
  const lead = rows === end && end >= FALLBACK.rows ? FALLBACK.lead : 0;
  const running = results.filter(
    (result) => !result.candidate.isFallback || rows < end / 3 || deficit(result, bestSelected) < -lead,
  );
  const leader = leaderOf(running);
  return running.filter((result) => deficit(result, leader) < CLEARLY_WORSE || (result === bestSelected && rows < end));
}

/** The folds of each round, each with those before it. Those that train on most rows are most like the final fit. */
function rounds(folds: readonly Fold[]): Fold[][] {
  const ordered = folds.toSorted((first, second) => second.rows.length - first.rows.length);
  const all = ordered.map((_, last) => folds.filter((fold) => ordered.indexOf(fold) <= last));
  const deciding = all.findIndex((round) => heldOutCount(round) >= ROWS_TO_DECIDE);
  return deciding < 0 ? all : all.slice(0, deciding + 1);
}

/** Races the candidates, then tries shorter fits of the best while it overfits. `raceOn` scores fits on some of the folds. */
export async function search(
  candidates: readonly Candidate[],
  folds: readonly Fold[],
  fitting: Fitting,
  raceOn: (folds: Fold[]) => Race,
): Promise<Candidate> {
  const validate = async (running: readonly Candidate[], round: Fold[], isWinner = false): Promise<RaceResult[]> => {
    const fits = Promise.all(running.map((candidate) => fitting.crossValidate(candidate, round)));
    if (isWinner) fitting.expectWinner(running[0]);
    const race = raceOn(round);
    return (await fits).map((logits, index) => race.score(running[index], logits));
  };

  const isSole = candidates.length === 1;
  const race = isSole ? [[...folds]] : rounds(folds);
  const deciding = race[race.length - 1];
  let running = candidates;
  for (const round of race.slice(0, -1)) {
    if (running.length === 1) break;
    const results = await validate(running, round);
    running = survivors(results, heldOutCount(round), heldOutCount(deciding)).map(({ candidate }) => candidate);
  }
  const results = await validate(running, deciding, isSole);
  const finishers = survivors(results, heldOutCount(deciding), heldOutCount(deciding));

  // A loss that is least in the first half of a fit has risen again by its end.
  let best = leaderOf(finishers);
  for (let times = 0; times < MAX_SHORTENINGS && best.point <= VALIDATION_POINTS / 2; times++) {
    [best] = await validate([shortened(best.candidate, best.point)], deciding);
    finishers.push(best);
  }
  return finishers[argmax(finishers.map(({ lastLoss }) => -lastLoss))].candidate;
}
