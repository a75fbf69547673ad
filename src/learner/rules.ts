// When to train, and whether a candidate is promoted. It is all plain data, so that a trial outlives a restart.
import { show } from "../base/errors.js";
import { count, percent } from "../base/format.js";
import { clamp, mean, rateInterval, sum, Z_ONE_SIDED_95 } from "../base/statistics.js";

/** How much there is to learn from. Lines count from the latest drift. */
export interface Amount {
  lines: number;
  corrections: number;
}

/** A training is due when the log has grown by this share, within these numbers of lines. */
const GROWTH = { share: 0.25, min: 200, max: 5000 };
const LINES_A_CORRECTION = 20;
/** Even one correction is learned after this long. Each training costs a trial's audits, where there is an upstream. */
const CORRECTION_WAIT_MS = { withUpstream: 600_000, alone: 30_000 };

const sizeOf = ({ lines, corrections }: Amount): number => lines + LINES_A_CORRECTION * corrections;

/** What is still wanted before the next training: either amount will do. It is nothing once one is due. */
export function stillWanted(now: Amount, trained: Amount, sinceMs: number, hasUpstream: boolean): Amount | undefined {
  const lines = Math.ceil(
    clamp(GROWTH.share * sizeOf(trained), GROWTH.min, GROWTH.max) + sizeOf(trained) - sizeOf(now),
  );
  const hasWaited = sinceMs >= CORRECTION_WAIT_MS[hasUpstream ? "withUpstream" : "alone"];
  if (lines <= 0 || (hasWaited && sizeOf(trained) > 0 && now.corrections > trained.corrections)) return undefined;
  return { lines, corrections: Math.ceil(lines / LINES_A_CORRECTION) };
}

/** Answers beside the upstream's, each weighted by the number of requests that it stands for. */
interface Tally {
  weight: number;
  squares: number;
  agreed: number;
}

export interface Trial {
  lines: number;
  /** The weight of all requests, and of those that the candidate would answer. */
  requests: number;
  covered: number;
  questions: (Tally & { id: string })[];
  inUse: Tally;
  /** The candidate's right answers less those of the model in use, and the variance of that sum. */
  gain: number;
  variance: number;
}

/** The answers that a model would give to one request. It is empty where it would forward. */
export type Agreements = readonly { id: string; agreed: boolean }[];

export interface Ruling {
  promoted: boolean;
  reason: string;
}

const noTally = (): Tally => ({ weight: 0, squares: 0, agreed: 0 });

export function newTrial(): Trial {
  return { lines: 0, requests: 0, covered: 0, questions: [], inUse: noTally(), gain: 0, variance: 0 };
}

export function record(trial: Trial, weight: number, candidate: Agreements, inUse: Agreements): void {
  const add = (tally: Tally, agreed: boolean): void => {
    tally.weight += weight;
    tally.squares += weight ** 2;
    tally.agreed += agreed ? weight : 0;
  };
  for (const { id, agreed } of candidate) {
    if (!trial.questions.some((own) => own.id === id)) trial.questions.push({ id, ...noTally() });
    add(trial.questions.find((own) => own.id === id) as Tally, agreed);
  }
  for (const { agreed } of inUse) add(trial.inUse, agreed);
  const [after, before] = [candidate, inUse].map((own) => mean(own.map(({ agreed }) => Number(agreed))));
  trial.lines++;
  trial.requests += weight;
  trial.covered += candidate.length > 0 ? weight : 0;
  trial.gain += weight * (after - before);
  trial.variance += (weight * (after - before)) ** 2;
}

/** The agreement, with its interval at Kish's effective sample size. */
function estimate({ weight, squares, agreed }: Tally, z: number) {
  const [size, share] = weight > 0 ? [weight ** 2 / squares, agreed / weight] : [0, 0];
  const [low, high] = rateInterval(share * size, size, z);
  return { size, share, low, high };
}

/** A trial is looked at after every line, so to end one early takes stronger evidence. */
const Z_EARLY = 2.6;
const MANY_QUESTIONS = 4;
/** To be promoted early, a candidate must be shown to make under this many times the mistakes that the target allows. */
const MISTAKE_SLACK = 1.5;
/** A trial's shortest and usual length, in the mistakes that the target allows in it. */
const MISTAKES = { min: 3, usual: 25 };
const MIN_LINES = { early: 100, usual: 500 };

const enoughFor = (target: number): number => Math.round(MISTAKES.min / (1 - target));

export const trialLength = (target: number): number =>
  Math.max(MIN_LINES.usual, Math.round(MISTAKES.usual / (1 - target)));

/** Nothing while the trial must go on. One that has too few answers goes on until the next training `isDue`. */
export function judge(trial: Trial, target: number, isDue: boolean): Ruling | undefined {
  const { lines, questions, gain, variance } = trial;
  const total = (key: keyof Tally): number => sum(questions.map((tally) => tally[key]));
  const all = { weight: total("weight"), squares: total("squares"), agreed: total("agreed") };
  const [{ size, share, high }, enough] = [estimate(all, Z_ONE_SIDED_95), enoughFor(target)];
  // A close call gets twice as long, unless the answers are so few that a newer model is the better hope.
  const isClose = size >= enough / 2 && (size < 2 * enough || (share < target && high >= target));
  const isOver = lines >= trialLength(target) * (isClose ? 2 : 1);
  const z = isOver ? Z_ONE_SIDED_95 : Z_EARLY;
  const rule = (promoted: boolean, finding: string): Ruling => ({
    promoted,
    reason: `Of ${count(Math.round(trial.requests))} later requests it would answer ${percent(trial.covered / trial.requests)}. ${finding}`,
  });
  const agreement = (own: number): string => `${percent(own)} of its answers, and the target is ${percent(target)}.`;
  if (lines < MIN_LINES.early) return undefined;

  // Among many questions, one would fall short by luck.
  const failing = questions.find(
    (tally) => estimate(tally, questions.length > MANY_QUESTIONS ? Z_EARLY : z).high < target,
  );
  if (failing)
    return rule(false, `On ${show(failing.id)} the upstream agreed with ${agreement(estimate(failing, z).share)}`);
  // A model in use that misses the target answers more than it should, and sets no standard.
  const isRival = estimate(trial.inUse, Z_ONE_SIDED_95).high >= target;
  if (isRival && gain < -z * Math.sqrt(variance))
    return rule(false, `The model in use gave the right answer to ${percent(-gain / trial.requests)} more of them.`);
  if (size < enough) return isOver && isDue ? rule(false, "That is too few to judge by.") : undefined;
  const isShown = (tally: Tally): boolean => {
    const own = estimate(tally, Z_ONE_SIDED_95);
    return own.size < enough || (own.share >= target && 1 - own.low <= MISTAKE_SLACK * (1 - target));
  };
  if (!isOver && !([all, ...questions].every(isShown) && (gain >= 0 || !isRival))) return undefined;
  return rule(share >= target, `The upstream agreed with ${agreement(share)}`);
}

/** Of the rows that training held out, over all questions. */
export interface HeldOut {
  answers: number;
  coverage: number;
  accuracy: number;
}

/**
 * Feedback is mostly mistakes, and no fair test. So with no upstream the held-out rows decide, and as they grow harder,
 * only a model that lost half of its coverage counts as worse.
 */
export function judgeHeldOut(
  own: HeldOut,
  inUse: HeldOut | undefined,
  target: number,
  isAlone: boolean,
): Ruling | undefined {
  if (own.coverage === 0)
    return { promoted: false, reason: "To meet the target, it would abstain on every held-out row." };
  if (!isAlone) return undefined;
  if (own.answers < enoughFor(target))
    return {
      promoted: false,
      reason: `It gave ${count(own.answers)} answers on held-out feedback, too few to judge by.`,
    };
  const isWorse = own.coverage < (inUse?.coverage ?? 0) / 2;
  return {
    promoted: own.accuracy >= target && !isWorse,
    reason: `It answered ${percent(own.coverage)} of the held-out feedback${isWorse ? ", under half as much as the model in use" : ""}. It was right in ${percent(own.accuracy)}, and the target is ${percent(target)}.`,
  };
}

/** A question's answers changed at `since`. Until `until`, all of its requests were forwarded. */
export interface Drift {
  id: string;
  since: string;
  until?: string;
}

/** A line of the log as a training that began at `cut` should read it, if at all. */
export function lineSince(line: string, drifts: readonly Drift[], cut: string): string | undefined {
  const { time, questions } = JSON.parse(line);
  const own = drifts.filter(({ id }) => Object.hasOwn(questions, id));
  if (time >= cut || own.some(({ since }) => time < since)) return undefined;
  // Those are a fair sample, whatever the old model made of each.
  const isFair = own.some(({ until }) => until === undefined || time < until);
  return isFair ? line.replace(/"reason":"\w+"/, (reason) => reason.replace(/abstained|drifted/, "shadow")) : line;
}
