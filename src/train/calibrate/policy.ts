// Fits each question's policy on out-of-fold scores, a part at a time. Whatever it needs to know of the policy so far, it
// learns by running `decide` under it.

import { groupBy } from "../../base/collections.js";
import { yieldToEventLoop } from "../../base/pool.js";
import { maxOf, sum } from "../../base/statistics.js";
import { type ScoredAnswer, scoreAnswer } from "../../eval/scored-answer.js";
import { familiarityScore } from "../../models/decide.js";
import type { TrainedQuestion } from "../../models/definition.js";
import { type Exit, NEVER, type Policy, type Signals } from "../../models/policy.js";
import type { BoundQuestion } from "../../models/scores.js";
import { type ExitPlan, fitExits, predict } from "./exits.js";
import { areSubjects, chooseFloor, type FloorRule, fitFamiliarity, USUAL_FLOOR } from "./familiarity.js";
import { FEW_LABELS } from "./label-guards.js";
import { fitOpenExits, type OpenSamples, setOpenThresholds } from "./open-choice.js";
import { decideAll, type Sample, type SampleLabel, thinned } from "./samples.js";
import { defaultOption, fitLevels } from "./text-gates.js";
import { type Goal, outcomeOf, setThresholds } from "./thresholds.js";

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
  /** By question, for each open choice. */
  open: ReadonlyMap<number, OpenSamples>;
  /** What each of a question's answers to `known` is worth as evidence. */
  weigh(answers: readonly ScoredAnswer[], question: number): Pick<Goal, "weight" | "margin">;
}

/** An answer, with its exit, and its signals if it has a text that they could be measured on. */
interface Measured extends ScoredAnswer {
  exit: number;
  signals: Signals | undefined;
}

/** One question's answers to each kind of sample. */
type Answers = Record<"known" | "leftOut" | "background", Measured[]>;

/** A few weights need no more than this to be fitted well. */
const ENOUGH = { logits: 150_000, minRows: 300, rows: 1000 };
/** Texts of several parts are usual from this share of the rows. */
const USUAL_PARTS = 0.05;
const EXIT_THRESHOLDS = [0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99];
/** Where true pairs are rare, a chance of 1% may be that of the best candidate. */
const RANKING_THRESHOLDS = [...EXIT_THRESHOLDS, 0.995, 0.999];
/** The accuracy that leaving before the encoder may cost. */
const MAX_LOSS = 0.004;

/** What the exit before an encoder takes for another subject only goes on, so it can be strict: most of all with few rows. */
const strictFloor = (rows: number): FloorRule => ({
  maxLost: Math.min(0.25, 0.015 + 70 / rows),
  exchangeRate: 0.4,
  unlikeness: 1.5,
  minStopped: 0,
});

function scored(bound: BoundQuestion, label: SampleLabel, { origin }: Sample): ScoredAnswer {
  const { target, options, isUntaught } = label;
  return Object.assign(scoreAnswer(bound, options ? String(label.subject) : target), { origin, isUntaught });
}

const measured = (bound: BoundQuestion, label: SampleLabel, sample: Sample): Measured =>
  Object.assign(scored(bound, label, sample), {
    exit: bound.exit,
    signals: bound.signals.top_logit > 0 ? { ...bound.signals } : undefined,
  });

function measureAll(outOfFold: OutOfFold, policies: readonly Policy[]): Answers[] {
  const measure = (samples: readonly Sample[]) => decideAll(outOfFold.questions, policies, samples, measured);
  const [known, leftOut, background] = [outOfFold.known, outOfFold.leftOut, outOfFold.background].map(measure);
  return policies.map((_, index) => ({ known: known[index], leftOut: leftOut[index], background: background[index] }));
}

const signalsOf = (answers: readonly Measured[]): Signals[] => answers.flatMap(({ signals }) => signals ?? []);

/** Sets the floor of an exit's familiarity from the answers that `passes` lets through, as only those need stopping. */
function setFloor(
  exit: Exit,
  { known, background }: Answers,
  passes: (answer: Measured) => boolean,
  rule: FloorRule,
): void {
  const { familiarity } = exit;
  if (!familiarity) return;
  const [own, others] = [known, background].map((answers) =>
    signalsOf(answers.filter(passes)).map((signals) => familiarityScore(familiarity, signals)),
  );
  familiarity.from = chooseFloor(own, others, background.length, rule);
  if (familiarity.from === undefined && familiarity.bias === undefined) exit.familiarity = undefined;
}

/** Fits the familiarity of the last exit, and of the one before an encoder. */
function fitFamiliarities(outOfFold: OutOfFold, policies: readonly Policy[], goals: readonly Goal[]): void {
  const few = {
    ...outOfFold,
    known: thinned(outOfFold.known, (question) => (outOfFold.open.has(question) ? 0 : ENOUGH.rows)),
  };
  for (const index of few.exits.keys()) {
    const precedesEncoder = few.exits[index + 1]?.encoder;
    if (index < few.exits.length - 1 && !precedesEncoder) continue;
    const alone = policies.map((policy) => ({ ...policy, exits: [policy.exits[index] ?? policy.exits[0]] }));
    for (const [question, answers] of measureAll(few, alone).entries()) {
      const [exit] = alone[question].exits;
      if (outOfFold.open.has(question)) continue;
      const [known, leftOut, background] = [answers.known, answers.leftOut, answers.background].map(signalsOf);
      const goal = goals[question];
      const mayBeTones = goal.isDefaultShare && few.questions[question].options.length <= FEW_LABELS;
      if (mayBeTones && !areSubjects(known, leftOut)) goal.unknownShare = 0;
      exit.familiarity = fitFamiliarity(known, goal.unknownShare > 0 ? leftOut : [], background, goal.unknownShare);
      if (precedesEncoder)
        setFloor(exit, answers, ({ probability }) => probability >= EXIT_THRESHOLDS[0], strictFloor(known.length));
    }
  }
}

/** Lets the signals of negation and of parts be measured, at levels that stop nothing yet. */
function openTextGates({ known, exits, questions }: OutOfFold, policies: readonly Policy[]): void {
  const sample = exits[exits.length - 1].encoder ? thinned(known, () => ENOUGH.minRows) : [];
  const withParts = sample.filter(({ scores, state }) => {
    scores.read(state);
    return scores.parts();
  });
  for (const [question, policy] of policies.entries()) {
    policy.default_option = policy.open ? undefined : defaultOption(known, question);
    policy.mixed_from = NEVER;
    if (questions[question].labels?.tag !== undefined) policy.is_tag = true;
    if (withParts.length > USUAL_PARTS * sample.length) policy.has_parts = true;
  }
}

/** Sets the gates that stop an answer whatever its threshold, each at a small cost in the answers that pass those. */
function closeTextGates(policy: Policy, answers: Answers): void {
  const { exits, abstain_below } = policy;
  const last = exits[exits.length - 1];
  const passes = ({ certainty, answer }: Measured): boolean => certainty >= abstain_below[answer];
  const right = answers.known.filter((answer) => answer.correct && passes(answer));
  Object.assign(policy, fitLevels(signalsOf(right), policy));
  setFloor(last, answers, (answer) => passes(answer) && exits[answer.exit] === last, USUAL_FLOOR);
  // Only an option of `load` can choose a network's early exits.
  if (!last.encoder) for (const exit of exits) exit.familiarity = last.familiarity;
}

/** The lowest τ from which leaving before the encoder costs little, or else the highest. */
function fitExitThresholds({ questions, known, exits }: OutOfFold, policies: readonly Policy[]): void {
  const { ranks } = exits[1];
  const loss = ({ logLoss = 0, correct }: ScoredAnswer): number => (ranks ? logLoss : Number(!correct));
  const candidates = ranks ? RANKING_THRESHOLDS : EXIT_THRESHOLDS;
  const [early, late] = [0, 1].map((exit_threshold) => {
    const forced = policies.map((policy) => ({ ...policy, exit_threshold }));
    return decideAll(questions, forced, known, scored);
  });
  for (const [question, policy] of policies.entries()) {
    // In an order, the few true pairs count as much as all the others.
    const byLabel = groupBy(early[question], ({ label }) => label);
    const evenShare = early[question].length / byLabel.size;
    const weights = early[question].map(({ label }) => (ranks ? evenShare / (byLabel.get(label)?.length ?? 1) : 1));
    const costsLittle = (threshold: number): boolean => {
      const gaps = early[question].map((own, index) =>
        own.probability >= threshold && !own.abstain ? loss(own) - loss(late[question][index]) : 0,
      );
      const cost = sum(gaps.map((gap, index) => gap * weights[index]));
      // With a standard error, and one more change than these rows show.
      const variance = maxOf(weights) ** 2 + sum(gaps.map((gap, index) => Math.abs(gap) * weights[index] ** 2));
      return Math.max(0, cost) + Math.sqrt(variance) <= MAX_LOSS * gaps.length;
    };
    const lowest = candidates.findLastIndex((candidate) => !costsLittle(candidate)) + 1;
    policy.exit_threshold = candidates[Math.min(lowest, candidates.length - 1)];
  }
}

export interface FittedPolicies {
  policies: Policy[];
  /** By question: the answers that they give on the held-out rows, and an open choice's on requests for new options. */
  answers: ScoredAnswer[][];
  fresh: Map<number, ScoredAnswer[]>;
}

export async function fitPolicies(
  outOfFold: OutOfFold,
  goals: readonly Goal[],
  signal?: AbortSignal,
): Promise<FittedPolicies> {
  const { questions, exits: plans, groups, known, open } = outOfFold;
  const heads = [...new Set(plans.flatMap((plan) => plan.heads))];
  const enough = (question: number) =>
    open.has(question) ? 0 : Math.max(ENOUGH.minRows, Math.ceil(ENOUGH.logits / questions[question].options.length));
  const exits = fitExits(plans, heads, predict(questions, thinned(known, enough), heads), groups);
  for (const [question, samples] of open) exits[question] = fitOpenExits(questions, question, plans, samples);
  const policies = questions.map(
    ({ abstain_below, out_of_scope, required, open }, question): Policy => ({
      ...{ out_of_scope, required, open, exits: exits[question] },
      ...{ exit_threshold: 1, abstain_below: abstain_below.map(() => 0) },
    }),
  );
  const fresh = [...open.values()].flatMap((samples) => samples.fresh);
  const answerFresh = (): FittedPolicies["fresh"] =>
    new Map([...decideAll(questions, policies, fresh, scored).entries()].filter(([question]) => open.has(question)));
  const readsText = outOfFold.background.length > 0;
  await yieldToEventLoop(signal);
  if (readsText) fitFamiliarities(outOfFold, policies, goals);
  if (plans[1]?.encoder) fitExitThresholds({ ...outOfFold, known: known.concat(fresh) }, policies);
  if (readsText) openTextGates(outOfFold, policies);

  await yieldToEventLoop(signal);
  const ofNew = answerFresh();
  for (const [question, answers] of measureAll(outOfFold, policies).entries()) {
    Object.assign(goals[question], outOfFold.weigh(answers.known, question));
    const calibrate = open.has(question) ? setOpenThresholds : setThresholds;
    calibrate(policies[question], answers.known, ofNew.get(question) ?? answers.leftOut, goals[question]);
    if (readsText) closeTextGates(policies[question], answers);
  }

  await yieldToEventLoop(signal);
  const answers = decideAll(questions, policies, known, scored);
  for (const [question, { target_curve = [] }] of policies.entries())
    for (const point of target_curve) Object.assign(point, outcomeOf(answers[question], point.abstain_below));
  return { policies, answers, fresh: answerFresh() };
}
