// The one way from scores to an answer, for the engine and for training's own figures. docs/trust.md states the rules.
// It allocates nothing for a state with no doubt, as it runs on every frame of a game.

import { argmax, logSumExp, range, sigmoid, softmax } from "../base/statistics.js";
import type { AbstainReason } from "../schema/answer.js";
import { maskLogits } from "../schema/legal.js";
import { NEW } from "./catalog.js";
import { weighParts } from "./mixed-text.js";
import { type Exit, type Familiarity, NONE_HEAD, type Signals } from "./policy.js";
import type { BoundQuestion, Findings, Scores, Substitution } from "./scores.js";
import { mostTelling, tryKnownValues } from "./trials.js";

const LOW_CONFIDENCE: AbstainReason = Object.freeze({ code: "low_confidence" });
const OUT_OF_SCOPE: AbstainReason = Object.freeze({ code: "out_of_scope" });
const NOT_OFFERED: AbstainReason = Object.freeze({ code: "not_offered" });
const UNKNOWN_QUESTION: AbstainReason = Object.freeze({ code: "unknown_question" });

const about = (code: AbstainReason["code"], { text }: Findings): AbstainReason => ({
  code,
  ...(text && { input: text }),
});

function mixLogits(scores: Scores, bound: BoundQuestion, { mix }: Exit, into: Float64Array): Float64Array {
  for (let option = 0; option < into.length; option++) into[option] = 0;
  for (let term = 0; term < mix.length; term++) scores.addLogits(into, bound, mix[term][0], mix[term][1]);
  return into;
}

/** The question's probabilities for the state that was read last, by default at the exit that answered it. */
export function rescore(scores: Scores, bound: BoundQuestion, at = bound.exit): Float64Array {
  const exit = bound.policy.exits[at];
  const probabilities = mixLogits(scores, bound, exit, new Float64Array(bound.probabilities.length));
  softmax(maskLogits(probabilities, bound.legal), exit.temperature);
  return probabilities;
}

function measure(scores: Scores, bound: BoundQuestion, exit: Exit, logits: Float64Array): void {
  let top = 0;
  let best = logits[0];
  let next = logits.length > 1 ? -Infinity : best;
  let total = best;
  for (let option = 1; option < logits.length; option++) {
    const logit = logits[option];
    total += logit;
    if (logit <= next) continue;
    next = Math.min(logit, best);
    if (logit > best) top = option;
    best = logits[top];
  }
  scores.measure(bound, exit, top);
  bound.signals.top_logit = (best - (total - best) / (logits.length - 1 || 1)) / exit.temperature;
  bound.signals.margin = (best - next) / exit.temperature;
}

export function familiarityScore({ weights }: Familiarity, signals: Signals): number {
  let score = 0;
  for (let index = 0; index < weights.length; index++) score += weights[index][1] * signals[weights[index][0]];
  return score;
}

/** Where the caller gives an open choice no "none of these": the chance that it would not be the answer. */
function chanceOffered({ mix }: Exit, logits: Float64Array): number {
  const none = mix.find(([head]) => head === NONE_HEAD)?.[1] ?? -Infinity;
  return sigmoid(logSumExp(logits) - none - Math.log(logits.length));
}

/** The chance that the state is on a known subject. It is 0 where it plainly is not. */
function familiarityAt(
  scores: Scores,
  bound: BoundQuestion,
  exit: Exit,
  found: Findings,
  logits: Float64Array,
): number {
  const { familiarity } = exit;
  if (found.isGibberish && !exit.encoder) return 0;
  if (found.text === undefined) return 1;
  measure(scores, bound, exit, logits);
  if (!familiarity) return bound.policy.open && bound.match.none === undefined ? chanceOffered(exit, logits) : 1;
  const score = familiarityScore(familiarity, bound.signals);
  if (score < (familiarity.from ?? -Infinity)) return 0;
  return familiarity.bias === undefined ? 1 : sigmoid(score + familiarity.bias);
}

const thresholdOf = ({ policy: { abstain_below }, match, hasNew }: BoundQuestion, option: number): number =>
  abstain_below[hasNew || match.options[option] === NEW ? abstain_below.length - 1 : match.options[option]];

/** What an exit makes of the state, besides its probabilities. Each answer writes over it. */
const reached = { familiarity: 1, isOffered: true };

/** Goes on to the first exit that is sure enough, and sets the probabilities there. */
function findExit(scores: Scores, bound: BoundQuestion, found: Findings): typeof reached {
  const { probabilities, legal } = bound;
  const { exits, exit_threshold, legal_only } = bound.policy;
  const skipsLast = exits.length > 1 && exits[exits.length - 1].encoder && found.text === undefined;
  const last = exits.length - (skipsLast ? 2 : 1);
  for (bound.exit = exit_threshold < 1 ? 0 : last; ; bound.exit++) {
    const exit = exits[bound.exit];
    const logits = mixLogits(scores, bound, exit, probabilities);
    reached.isOffered = !legal || legal_only || legal[argmax(logits)] !== 0;
    reached.familiarity = familiarityAt(scores, bound, exit, found, logits);
    const top = softmax(maskLogits(logits, legal), exit.temperature);
    if (bound.exit === last || exit_threshold === 0) return reached;
    if (top < exit_threshold || !reached.isOffered) continue;
    if (!exits[bound.exit + 1].encoder) return reached;
    if (reached.familiarity > 0 && top * reached.familiarity >= thresholdOf(bound, argmax(probabilities)))
      return reached;
  }
}

/** The doubtful value that the answer hangs on: with some known value in its place, it would be another, or unsure. */
function hangsOn(
  scores: Scores,
  bound: BoundQuestion,
  { doubts }: Findings,
  familiarity: number,
): AbstainReason | undefined {
  const { probabilities } = bound;
  const retry = (substitutions: readonly Substitution[]): Float64Array => {
    let tried = probabilities;
    scores.substitute(substitutions, () => {
      tried = rescore(scores, bound);
    });
    return tried;
  };
  const { mean, answers } = tryKnownValues(doubts, retry);
  // The model never learned what this gap means, so the mean over the known values answers. Format 1 keeps the gap's.
  if (bound.policy.required && doubts.some(({ reason }) => reason.code !== "out_of_range")) probabilities.set(mean);
  const top = argmax(probabilities);
  bound.certainty = Math.min(mean[top], probabilities[top]) * familiarity;
  bound.isStopped = answers.add(top).size > 1;
  const isSure = !bound.isStopped && mean[top] >= thresholdOf(bound, top);
  return isSure ? undefined : mostTelling(doubts, retry, top).reason;
}

function stop(bound: BoundQuestion, reason: AbstainReason): AbstainReason {
  bound.isStopped = true;
  return reason;
}

/** The answer where there is nothing to score. */
export function withhold(bound: BoundQuestion, reason: AbstainReason): AbstainReason {
  softmax(maskLogits(bound.probabilities.fill(0), bound.legal), 1);
  Object.assign(bound, { exit: 0, certainty: 0, abstain: reason });
  return stop(bound, reason);
}

/** Sets the probabilities and the certainty, and returns why the answer abstains. */
function answer(scores: Scores, bound: BoundQuestion): AbstainReason | undefined {
  const { probabilities, policy, signals } = bound;
  const found = scores.inspect(bound);
  const fault = bound.guessed ? UNKNOWN_QUESTION : found.fault;
  bound.applies = found.applies;
  bound.certainty = 0;
  bound.isStopped = false;
  signals.top_logit = 0;
  signals.negated = 0;
  signals.dissent = 0;
  if (found.blank) return withhold(bound, fault ?? (found.isGibberish ? about("unfamiliar_text", found) : found.blank));
  const { familiarity, isOffered } = findExit(scores, bound, found);
  if (fault || familiarity === 0) return stop(bound, fault ?? about("unfamiliar_text", found));

  const culprit = found.doubts.length > 0 ? hangsOn(scores, bound, found, familiarity) : undefined;
  const top = argmax(probabilities);
  if (found.doubts.length === 0) bound.certainty = probabilities[top] * familiarity;
  const gate = bound.match.options[top] === policy.out_of_scope ? OUT_OF_SCOPE : isOffered ? found.sparse : NOT_OFFERED;
  if (gate || culprit) return gate ? stop(bound, culprit ?? gate) : culprit;
  bound.isStopped = signals.negated >= (policy.negated_from ?? Infinity);
  const threshold = thresholdOf(bound, top);
  if (probabilities[top] < threshold) return LOW_CONFIDENCE;
  if (bound.certainty < threshold) return policy.open ? NOT_OFFERED : about("unfamiliar_text", found);
  return bound.isStopped ? about("negated", found) : undefined;
}

function answerWhole(scores: Scores, state: unknown, questions: readonly BoundQuestion[]): void {
  scores.read(state);
  for (let index = 0; index < questions.length; index++) questions[index].abstain = answer(scores, questions[index]);
}

/** Answers each question about the state, in its `BoundQuestion`. */
export function decide(scores: Scores, state: unknown, questions: readonly BoundQuestion[]): void {
  answerWhole(scores, state, questions);
  const parts = scores.parts();
  if (parts) weighParts(answerWhole.bind(undefined, scores), parts, questions);
}

/** For a model that no held-out rows gave a cut-off: the options that are left off hold at most this much probability. */
const LEFT_OFF = 0.05;
/** A model that meets its target with one option would otherwise list no second, however close. */
const ALWAYS_LISTED = 0.1;

/** The asked options that hold the right one as often as the target says, the likeliest first. */
export function shortlistOf({ policy, hasNew }: BoundQuestion, probabilities: ArrayLike<number>): number[] {
  const cutoff = Math.min(policy.shortlist_from?.[Number(hasNew)] || LEFT_OFF / probabilities.length, ALWAYS_LISTED);
  const top = argmax(probabilities);
  return range(probabilities.length)
    .filter((option) => option === top || probabilities[option] >= cutoff)
    .sort((first, second) => probabilities[second] - probabilities[first]);
}
