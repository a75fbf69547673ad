// The one way from scores to an answer, for the engine and for training's own figures. docs/trust.md states the rules.
// It allocates nothing for a state with no doubt, as it runs on every frame of a game.
import { argmax, sigmoid, softmax } from "../base/statistics.js";
import type { AbstainReason } from "../schema/answer.js";
import { maskLogits } from "../schema/legal.js";
import type { Exit, Familiarity, Signals } from "./policy.js";
import type { BoundQuestion, Findings, Scores, Substitution } from "./scores.js";
import { mostTelling, tryKnownValues } from "./trials.js";

const LOW_CONFIDENCE: AbstainReason = Object.freeze({ code: "low_confidence" });
const OUT_OF_SCOPE: AbstainReason = Object.freeze({ code: "out_of_scope" });
const UNKNOWN_QUESTION: AbstainReason = Object.freeze({ code: "unknown_question" });

/** The certainty of an answer that abstains at any threshold. */
export const STOPPED = -1;

const unfamiliar = ({ text }: Findings): AbstainReason => ({ code: "unfamiliar_text", ...(text && { input: text }) });

function mixLogits(scores: Scores, bound: BoundQuestion, { mix }: Exit, into: Float64Array): Float64Array {
  for (let option = 0; option < into.length; option++) into[option] = 0;
  for (let term = 0; term < mix.length; term++) scores.addLogits(into, bound, mix[term][0], mix[term][1]);
  return into;
}

/** The question's probabilities for the state that was read last, at the exit that answered it. */
export function rescore(scores: Scores, bound: BoundQuestion): Float64Array {
  const exit = bound.policy.exits[bound.exit];
  const probabilities = mixLogits(scores, bound, exit, new Float64Array(bound.probabilities.length));
  softmax(maskLogits(probabilities, bound.legal), exit.temperature);
  return probabilities;
}

function measure(scores: Scores, bound: BoundQuestion, exit: Exit, logits: Float64Array): void {
  const top = argmax(logits);
  let [total, next] = [0, logits.length > 1 ? -Infinity : logits[0]];
  for (let option = 0; option < logits.length; option++) {
    if (option === top) continue;
    total += logits[option];
    if (logits[option] > next) next = logits[option];
  }
  scores.measure(bound, exit, top);
  bound.signals.top_logit = (logits[top] - total / (logits.length - 1 || 1)) / exit.temperature;
  bound.signals.margin = (logits[top] - next) / exit.temperature;
}

export function familiarityScore({ weights }: Familiarity, signals: Signals): number {
  let score = 0;
  for (let index = 0; index < weights.length; index++) score += weights[index][1] * signals[weights[index][0]];
  return score;
}

/** The chance that the state is on a known subject, or `STOPPED` where it is plainly not. */
function familiarityAt(
  scores: Scores,
  bound: BoundQuestion,
  exit: Exit,
  found: Findings,
  logits: Float64Array,
): number {
  const { familiarity } = exit;
  if (found.isGibberish && !exit.encoder) return STOPPED;
  if (!familiarity || found.text === undefined) return 1;
  measure(scores, bound, exit, logits);
  const score = familiarityScore(familiarity, bound.signals);
  if (score < (familiarity.from ?? -Infinity)) return STOPPED;
  return familiarity.bias === undefined ? 1 : sigmoid(score + familiarity.bias);
}

const thresholdOf = ({ policy, match }: BoundQuestion, option: number): number =>
  policy.abstain_below[match.options[option]];

/** Goes on to the first exit that is sure enough, and sets the probabilities there. Returns the state's familiarity. */
function findExit(scores: Scores, bound: BoundQuestion, found: Findings): number {
  const { probabilities } = bound;
  const { exits, exit_threshold } = bound.policy;
  const skipsLast = exits.length > 1 && exits[exits.length - 1].encoder && found.text === undefined;
  const last = exits.length - (skipsLast ? 2 : 1);
  for (bound.exit = exit_threshold < 1 ? 0 : last; ; bound.exit++) {
    const exit = exits[bound.exit];
    const familiarity = familiarityAt(scores, bound, exit, found, mixLogits(scores, bound, exit, probabilities));
    const top = softmax(maskLogits(probabilities, bound.legal), exit.temperature);
    if (bound.exit === last || exit_threshold === 0) return familiarity;
    if (top < exit_threshold) continue;
    if (!exits[bound.exit + 1].encoder || top * familiarity >= thresholdOf(bound, argmax(probabilities)))
      return familiarity;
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
  bound.certainty = answers.add(top).size > 1 ? STOPPED : Math.min(mean[top], probabilities[top]) * familiarity;
  const isSure = bound.certainty !== STOPPED && mean[top] >= thresholdOf(bound, top);
  return isSure ? undefined : mostTelling(doubts, retry, top).reason;
}

function stop(bound: BoundQuestion, reason: AbstainReason): AbstainReason {
  bound.certainty = STOPPED;
  return reason;
}

/** Sets the probabilities and the certainty, and returns why the answer abstains. */
function answer(scores: Scores, bound: BoundQuestion): AbstainReason | undefined {
  const { probabilities, policy } = bound;
  const found = scores.inspect(bound);
  const fault = bound.guessed ? UNKNOWN_QUESTION : found.fault;
  bound.applies = found.applies;
  if (found.blank) {
    bound.exit = 0;
    softmax(maskLogits(probabilities.fill(0), bound.legal), 1);
    return stop(bound, fault ?? (found.isGibberish ? unfamiliar(found) : found.blank));
  }
  const familiarity = findExit(scores, bound, found);
  if (fault || familiarity === STOPPED) return stop(bound, fault ?? unfamiliar(found));

  const culprit = found.doubts.length > 0 ? hangsOn(scores, bound, found, familiarity) : undefined;
  const top = argmax(probabilities);
  if (found.doubts.length === 0) bound.certainty = probabilities[top] * familiarity;
  const gate = bound.match.options[top] === policy.out_of_scope ? OUT_OF_SCOPE : found.sparse;
  if (gate) return stop(bound, culprit ?? gate);
  if (bound.certainty >= thresholdOf(bound, top)) return undefined;
  return culprit ?? (probabilities[top] < thresholdOf(bound, top) ? LOW_CONFIDENCE : unfamiliar(found));
}

/** Answers each question about the state, in its `BoundQuestion`. */
export function decide(scores: Scores, state: unknown, questions: readonly BoundQuestion[]): void {
  scores.read(state);
  for (let index = 0; index < questions.length; index++) questions[index].abstain = answer(scores, questions[index]);
}
