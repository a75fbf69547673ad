// The policy of an open choice: the weights of its options' likeness and of their rows, and thresholds that hold for new
// options by themselves.
import { clamp } from "../../base/statistics.js";
import type { ScoredAnswer } from "../../eval/scored-answer.js";
import type { TrainedQuestion } from "../../models/definition.js";
import { ofKnown } from "../../models/open-choice.js";
import { type Exit, NONE_HEAD, type Policy } from "../../models/policy.js";
import { chooseTarget } from "../../models/thresholds.js";
import { type ExitPlan, fitExits, predict } from "./exits.js";
import { MAX_UNKNOWN_SHARE } from "./goals.js";
import type { Prior } from "./log-linear.js";
import { type Sample, thinned } from "./samples.js";
import { type Goal, setThresholds } from "./thresholds.js";

export interface OpenSamples {
  /** Held-out requests in which some wrong options pass for new. */
  mixed: Sample[];
  /** Requests whose right option is new to their model, or is missing. */
  fresh: Sample[];
}

const ENOUGH = { logits: 50_000, minRows: 400 };
/** Beside those for new options. Fewer raise the odds of a new option that is offered, as someone added it for a reason. */
const MIXED_SHARE = 0.4;
/** Rows of one new option share its description's luck, so each counts as this much evidence. */
const NEW_ROW_WEIGHT = 0.5;

const LIKENESS: Record<string, Prior> = {
  words: { mean: 4, deviation: 4, min: 0 },
  grams: { mean: 8, deviation: 4, min: 0 },
  known: { mean: 0, deviation: 2 },
  [ofKnown("grams")]: { mean: 0, deviation: 4 },
  [NONE_HEAD]: { mean: 0, deviation: 5 },
  rivals: { mean: 1, deviation: 1e-3 },
};
const MEANING: Record<string, Prior> = {
  meaning: { mean: 15, deviation: 8, min: 0 },
  [ofKnown("meaning")]: { mean: 0, deviation: 8 },
};

/** An open choice's exit, from a closed one's. */
function planFor({ heads, encoder }: ExitPlan): ExitPlan {
  const ofRows = heads
    .filter((head) => head !== "names")
    .map((head, _, { length }) => [ofKnown(head), { mean: 1 / length, deviation: 1, min: 0 }] as const);
  const all = [...Object.entries({ ...LIKENESS, ...(encoder && MEANING) }), ...ofRows];
  return { heads: all.map(([head]) => head), priors: all.map(([, prior]) => prior), encoder };
}

export function fitOpenExits(
  questions: readonly TrainedQuestion[],
  question: number,
  closed: readonly ExitPlan[],
  { mixed, fresh }: OpenSamples,
): Exit[] {
  const plans = closed.slice(closed[closed.length - 1].encoder ? -2 : -1).map(planFor);
  const heads = [...new Set(plans.flatMap((plan) => plan.heads))];
  const enough = Math.max(ENOUGH.minRows, Math.ceil(ENOUGH.logits / (mixed[0]?.labels[0].target.length ?? 1) / 2));
  const share = questions[question].open?.listed_only ? 1 : MIXED_SHARE;
  const samples = [...thinned(mixed, () => Math.ceil(enough * share)), ...thinned(fresh, () => enough)];
  return fitExits(plans, heads, [predict(questions, samples, heads)[question]], [""])[0];
}

/**
 * Requests with a new option have the last threshold, and the others share one. Where no option can be added, those without rows
 * take only their share of the traffic, and each option has a threshold as in a closed choice.
 */
export function setOpenThresholds(
  policy: Policy,
  known: readonly ScoredAnswer[],
  fresh: readonly ScoredAnswer[],
  goal: Goal,
): void {
  const last = policy.abstain_below.length - 1;
  if (policy.open?.listed_only) {
    const unknownShare = clamp(policy.open.untaught.length / last, goal.unknownShare, MAX_UNKNOWN_SHARE);
    setThresholds(policy, known, fresh, { ...goal, unknownShare, isDefaultShare: false });
    return;
  }
  const [usual, ofNew] = [known, fresh].map((answers) => {
    const single: Policy = { ...policy, out_of_scope: undefined, abstain_below: [0] };
    const evidence = answers === fresh && { weight: NEW_ROW_WEIGHT, margin: undefined };
    setThresholds(
      single,
      answers.map((answer) => ({ ...answer, answer: 0, label: 0 })),
      [],
      { ...goal, ...evidence },
    );
    return single.target_curve ?? [];
  });
  policy.target_curve = usual.map((point, index) => ({
    ...point,
    abstain_below: policy.abstain_below.map((_, option) =>
      option === last ? Math.max(point.abstain_below[0], ofNew[index].abstain_below[0]) : point.abstain_below[0],
    ),
    shortlist_from: [point, ofNew[index]].flatMap(({ shortlist_from = [0] }) => shortlist_from),
  }));
  chooseTarget(policy, goal.accuracy);
}
