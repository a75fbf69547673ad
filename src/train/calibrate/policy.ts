// Fits each question's policy on out-of-fold scores, a part at a time. Whatever it needs to know of the policy so far, it
// learns by running `decide` under it.
import { yieldToEventLoop } from "../../base/pool.js";
import { sum } from "../../base/statistics.js";
import { type ScoredAnswer, scoreAnswer } from "../../eval/scored-answer.js";
import { familiarityScore } from "../../models/decide.js";
import type { TrainedQuestion } from "../../models/definition.js";
import type { Policy, Signals } from "../../models/policy.js";
import type { BoundQuestion } from "../../models/scores.js";
import { type ExitPlan, fitExits, predict } from "./exits.js";
import { chooseFloor, type FloorRule, fitFamiliarity, USUAL_FLOOR } from "./familiarity.js";
import { decideAll, type Sample, type SampleLabel, thinned } from "./samples.js";
import { type Goal, outcomeOf, setThresholds, strangersAmong, ThresholdFinder } from "./thresholds.js";

export interface OutOfFold<Known extends Sample = Sample> {
  /** As a fold's model has them. */
  questions: readonly TrainedQuestion[];
  exits: readonly ExitPlan[];
  /** Questions with one name here share their temperatures. */
  groups: readonly string[];
  /** Held-out rows, rows of labels that their model was not fitted on, and texts on general subjects. */
  known: readonly Known[];
  leftOut: readonly Sample[];
  background: readonly Sample[];
  /** What each of a question's answers to `known` is worth as evidence. */
  weigh(answers: readonly ScoredAnswer[], question: number): number;
}

/** An answer, with its signals if it has a text that they could be measured on. */
interface Measured extends ScoredAnswer {
  signals: Signals | undefined;
}

/** A few weights need no more than this to be fitted well. */
const ENOUGH = { logits: 150_000, minRows: 300, rows: 2000 };
const EXIT_THRESHOLDS = [0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99];
/** The accuracy that leaving before the encoder may cost. */
const MAX_LOSS = 0.004;

/** What the exit before an encoder takes for another subject only goes on, so it can be strict: most of all with few rows. */
const strictFloor = (rows: number): FloorRule => ({
  maxLost: Math.min(0.25, 0.015 + 70 / rows),
  exchangeRate: 0.4,
  unlikeness: 1.5,
  minStopped: 0,
});

function scored(bound: BoundQuestion, { target, options }: SampleLabel, { origin }: Sample): ScoredAnswer {
  const answer = scoreAnswer(bound, options ? "" : target);
  answer.origin = origin;
  return options ? { ...answer, answer: options[answer.answer] } : answer;
}

function measured(bound: BoundQuestion, label: SampleLabel, sample: Sample): Measured {
  const signals = bound.signals.top_logit > 0 ? { ...bound.signals } : undefined;
  bound.signals.top_logit = 0;
  return { ...scored(bound, label, sample), signals };
}

/** Gives one exit of each question its model of familiarity, and the floor under which it abstains. */
function fitExitFamiliarity(few: OutOfFold, policies: readonly Policy[], goals: readonly Goal[], index: number): void {
  const { questions } = few;
  const alone = policies.map((policy) => ({ ...policy, exits: [policy.exits[index]] }));
  const measureAll = () =>
    [few.known, few.leftOut, few.background].map((own) => decideAll(questions, alone, own, measured));
  for (const { exits } of alone) exits[0].familiarity = { weights: [] };
  const unweighted = measureAll();
  for (const [question, { exits }] of alone.entries()) {
    const [known, leftOut, background] = unweighted.map((own) => own[question].flatMap(({ signals }) => signals ?? []));
    exits[0].familiarity = fitFamiliarity(known, leftOut, background, goals[question].unknownShare);
  }

  const [known, leftOut, background] = few.leftOut.length > 0 ? measureAll() : unweighted;
  for (const [question, { exits, out_of_scope, abstain_below }] of alone.entries()) {
    const { familiarity } = exits[0];
    if (!familiarity) continue;
    // Only what the thresholds would let through needs stopping.
    const strangers = strangersAmong(leftOut[question], known[question].length, goals[question].unknownShare);
    const finder = new ThresholdFinder(known[question], abstain_below.length, out_of_scope, 1, strangers);
    const isFirst = few.exits[index + 1]?.encoder;
    const thresholds = isFirst
      ? abstain_below.map(() => EXIT_THRESHOLDS[0])
      : finder.find(goals[question]).abstain_below;
    const scoresOf = (answers: readonly Measured[]): number[] =>
      answers.flatMap(({ signals, certainty, answer }) =>
        signals && certainty >= thresholds[answer] ? familiarityScore(familiarity, signals) : [],
      );
    const rule = isFirst ? strictFloor(known[question].length) : USUAL_FLOOR;
    familiarity.from = chooseFloor(
      scoresOf(known[question]),
      scoresOf(background[question]),
      background[question].length,
      rule,
    );
    if (familiarity.from === undefined && familiarity.bias === undefined) exits[0].familiarity = undefined;
  }
}

/** The lowest τ from which leaving before the encoder costs little accuracy, or else the highest. */
function fitExitThresholds({ questions, known }: OutOfFold, policies: readonly Policy[]): void {
  const [early, late] = [0, 1].map((exit_threshold) => {
    const forced = policies.map((policy) => ({ ...policy, exit_threshold }));
    return decideAll(questions, forced, known, scored);
  });
  for (const [question, policy] of policies.entries()) {
    const costsLittle = (threshold: number): boolean => {
      const gaps = early[question].map(({ probability, abstain, correct }, index) =>
        probability >= threshold && !abstain ? Number(late[question][index].correct) - Number(correct) : 0,
      );
      // With a standard error, and one more change than these rows show.
      return Math.max(0, sum(gaps)) + Math.sqrt(1 + sum(gaps.map(Math.abs))) <= MAX_LOSS * gaps.length;
    };
    const lowest = EXIT_THRESHOLDS.findLastIndex((candidate) => !costsLittle(candidate)) + 1;
    policy.exit_threshold = EXIT_THRESHOLDS[Math.min(lowest, EXIT_THRESHOLDS.length - 1)];
  }
}

/** The answers under the finished policies. One that was sure enough for its threshold would be the same again. */
function answerAgain(
  { questions, known }: OutOfFold,
  policies: readonly Policy[],
  first: readonly ScoredAnswer[][],
): ScoredAnswer[][] {
  const stands = ({ certainty, answer }: ScoredAnswer, question: number): boolean =>
    certainty >= policies[question].abstain_below[answer];
  const next = questions.map(() => 0);
  const unsure = known.flatMap((sample) => {
    const labels = sample.labels.filter(({ question }) => !stands(first[question][next[question]++], question));
    return labels.length > 0 ? { ...sample, labels } : [];
  });
  return decideAll(questions, policies, unsure, scored).map((again, question) => {
    again.reverse();
    const answers = first[question].map((own) => (stands(own, question) ? own : (again.pop() as ScoredAnswer)));
    for (const point of policies[question].target_curve ?? [])
      Object.assign(point, outcomeOf(answers, point.abstain_below));
    return answers;
  });
}

/** The policies, and by question the answers that they give on the held-out rows. */
export async function fitPolicies(
  outOfFold: OutOfFold,
  goals: readonly Goal[],
  signal?: AbortSignal,
): Promise<{ policies: Policy[]; answers: ScoredAnswer[][] }> {
  const { questions, exits: plans, groups, known, leftOut, background } = outOfFold;
  const heads = [...new Set(plans.flatMap((plan) => plan.heads))];
  const enough = (question: number) =>
    Math.max(ENOUGH.minRows, Math.ceil(ENOUGH.logits / questions[question].options.length));
  const exits = fitExits(plans, heads, predict(questions, thinned(known, enough), heads), groups);
  const policies = questions.map(
    ({ options, out_of_scope, required }, question): Policy => ({
      ...{ out_of_scope, required, exits: exits[question] },
      ...{ exit_threshold: 1, abstain_below: options.map(() => 0) },
    }),
  );
  const hasEncoder = plans.length > 1 && plans[plans.length - 1].encoder;
  if (background.length > 0) {
    const few = { ...outOfFold, known: thinned(known, () => ENOUGH.rows) };
    for (const index of plans.keys()) {
      await yieldToEventLoop(signal);
      if (hasEncoder || index === plans.length - 1) fitExitFamiliarity(few, policies, goals, index);
    }
    // A network's early exits have no model of their own, as only an option of `load` can choose them.
    if (!hasEncoder)
      for (const own of exits) for (const exit of own) exit.familiarity = own[own.length - 1].familiarity;
  }
  if (hasEncoder) fitExitThresholds(outOfFold, policies);

  await yieldToEventLoop(signal);
  const [answers, strangers] = [known, leftOut].map((samples) => decideAll(questions, policies, samples, scored));
  for (const [question, policy] of policies.entries()) {
    goals[question].weight = outOfFold.weigh(answers[question], question);
    setThresholds(policy, answers[question], strangers[question], goals[question]);
  }
  return { policies, answers: answerAgain(outOfFold, policies, answers) };
}
