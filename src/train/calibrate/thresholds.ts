// From held-out answers alone to thresholds that keep a promise on new rows. docs/trust.md states the rules.
import { getOrCreate, groupBy } from "../../base/collections.js";
import { range } from "../../base/statistics.js";
import { areSoft, type ScoredAnswer, STOPPED } from "../../eval/scored-answer.js";
import { NEVER, type Policy, type TargetPoint } from "../../models/policy.js";
import { chooseTarget } from "../../models/thresholds.js";
import { accuracyThreshold, answeredUnder, assures, type Margin, mistakesIn } from "./accuracy.js";
import { guardLabels, precisionThreshold, recallThreshold } from "./label-guards.js";
import { RiskCurve } from "./risk-curve.js";

/** What a question's answers have to achieve. */
export interface Goal {
  /** The share of the given answers that must be right. At 0, only `recalls` make it abstain. */
  accuracy: number;
  /** By option: the share of its rows that must be answered with it or abstained on. */
  recalls: Map<number, number>;
  /** The share of the traffic, on subjects that training never had, with which that must hold. */
  unknownShare: number;
  /** Whether that share was not asked for. It then follows the target, and is dropped if the labels are no subjects. */
  isDefaultShare?: boolean;
  /** What a held-out row is worth as evidence, where rows are not independent. */
  weight?: number;
  margin?: Margin;
}

/** The targets that a model file keeps thresholds for, besides its own. */
const TARGETS = [0, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.92, 0.93, 0.94, 0.95, 0.96, 0.97, 0.98, 0.99, 0.995, 0.999];
/** From this target up, an answer that is more likely wrong than right always abstains. */
const HIGH_TARGET = 0.8;
/** How far the accuracy of one option's answers may fall under the target. */
const OPTION_SLACK = 0.02;

/** How often a shortlist holds the label, where the thresholds are off. */
const DEFAULT_SHORTLIST = 0.95;
/**
 * One label passes for another far more often than the next does, so those left out may be a lucky sample. Their rows count this
 * much more with up to so many labels, and less with more. It trades coverage against answers on neighbouring subjects.
 */
const LABEL_MARGIN = { share: 0.4, labels: 10 };

/** Half of this answers 2 points more, and misses the target several times as often where one message in twenty is a stranger. */
const UNKNOWN_SHARE = 0.05;

const rounded = (share: number): number => Number(share.toFixed(4));

/** Strangers that outnumber the allowed mistakes could only be stopped together with most other messages. */
export const defaultUnknownShare = (accuracy: number): number => Math.min(UNKNOWN_SHARE, rounded(1 - accuracy));

const surestFirst = (answers: readonly ScoredAnswer[]): ScoredAnswer[] =>
  answers.toSorted((first, second) => second.certainty - first.certainty);

/** What thresholds give on these answers. */
export function outcomeOf(
  answers: readonly ScoredAnswer[],
  thresholds: readonly number[],
): Pick<TargetPoint, "coverage" | "answered_accuracy"> {
  const answered = answeredUnder(answers, thresholds);
  return {
    coverage: rounded(answered.length / Math.max(1, answers.length)),
    answered_accuracy: answered.length > 0 ? rounded(1 - mistakesIn(answered) / answered.length) : null,
  };
}

/**
 * As many of the strangers as make up `share` of the traffic beside the `known` rows, at even steps of their certainty.
 * Those of `known` whose label their model never had are part of that share.
 */
export function strangersAmong(
  strangers: readonly ScoredAnswer[],
  known: readonly ScoredAnswer[],
  share: number,
): ScoredAnswer[] {
  if (strangers.length === 0) return [];
  const sorted = surestFirst(strangers);
  const labels = new Set(strangers.map(({ label }) => label));
  const margin = 1 + LABEL_MARGIN.share * Math.min(1, LABEL_MARGIN.labels / labels.size);
  const untaught = known.filter(({ isUntaught }) => isUntaught).length;
  const count = Math.max(0, Math.round((margin * (share * known.length - untaught)) / (1 - share)));
  return range(count).map((index) => sorted[Math.floor(((index + 0.5) * sorted.length) / count)]);
}

/** One question's held-out answers, and the thresholds that they give for any goal. */
export class ThresholdFinder {
  readonly #answers: ScoredAnswer[];
  /** The same together with the strangers, for the target as a whole. */
  readonly #traffic: ScoredAnswer[];
  readonly #curve: RiskCurve;
  /** The same with near ties as right: where a teacher was torn, its second choice harms no label. */
  readonly #lenient: { answers: ScoredAnswer[]; curve: RiskCurve; byAnswer: Map<number, ScoredAnswer[]> };
  readonly #soft: boolean;

  /** Those that abstain at any threshold. They count only among their label's rows. */
  readonly #withheld: ScoredAnswer[];

  constructor(
    all: readonly ScoredAnswer[],
    private readonly options: number,
    private readonly outOfScope?: number,
    weight = 1,
    strangers: readonly ScoredAnswer[] = [],
  ) {
    const heldOut = all.filter(({ certainty }) => certainty !== STOPPED);
    this.#withheld = all.filter(({ certainty }) => certainty === STOPPED).map((row) => ({ ...row, correct: true }));
    this.#answers = surestFirst(heldOut);
    this.#traffic = surestFirst(this.#answers.concat(strangers.filter(({ certainty }) => certainty !== STOPPED)));
    this.#curve = new RiskCurve(this.#traffic, weight);
    this.#soft = areSoft(heldOut);
    const answers = this.#answers.map((row) => (row.nearTie ? { ...row, correct: true } : row));
    const curve =
      strangers.length > 0 || heldOut.some(({ nearTie }) => nearTie) ? new RiskCurve(answers, weight) : this.#curve;
    this.#lenient = { answers, curve, byAnswer: groupBy(answers, ({ answer }) => answer) };
  }

  #forRecalls({ recalls }: Goal): number[] {
    const answers = this.#answers.concat(this.#withheld.map((row) => ({ ...row, answer: Number(row.label) })));
    const needed = [...recalls].map(([label, recall]) => [label, recallThreshold(answers, label, recall)]);
    return range(this.options).map((option) =>
      Math.max(
        option === this.outOfScope ? NEVER : 0,
        ...needed.filter(([label]) => label !== option).map(([, threshold]) => threshold),
      ),
    );
  }

  #forAccuracy(goal: Goal): { thresholds: number[]; assured: boolean } {
    const target = goal.accuracy;
    const { answers, curve, byAnswer } = this.#lenient;
    // Easy rows may leave room in the average for answers that are more likely wrong than right. Nobody wants those.
    const floor = target >= HIGH_TARGET && !this.#soft ? 0.5 : 0;
    const overall = accuracyThreshold(this.#traffic, this.#curve, target, goal.margin);
    const precise = this.#forRecalls(goal).map((forRecalls, option) => {
      const min = Math.max(forRecalls, floor, overall);
      return precisionThreshold(byAnswer.get(option) ?? [], curve, min, target - OPTION_SLACK, this.options);
    });
    const thresholds = guardLabels(answers.concat(this.#withheld), precise, new Set(goal.recalls.keys()));

    // A guard may have taken away the very answers that held the average up.
    const left = answeredUnder(this.#traffic, thresholds);
    const assured = assures(curve.weight * (left.length - mistakesIn(left)), curve.weight * left.length, target);
    const min = accuracyThreshold(left, this.#curve, target, goal.margin);
    const holds = assured || min <= (left.at(-1)?.certainty ?? 0);
    return { thresholds: holds ? thresholds : thresholds.map((own) => Math.max(own, min)), assured };
  }

  find(goal: Goal): TargetPoint {
    const { thresholds, assured } =
      goal.accuracy > 0 ? this.#forAccuracy(goal) : { thresholds: this.#forRecalls(goal), assured: false };
    return {
      target_accuracy: goal.accuracy,
      assured,
      ...outcomeOf(this.#answers.concat(this.#withheld), thresholds),
      abstain_below: thresholds.map((threshold) => (threshold > 1 ? NEVER : threshold)),
    };
  }
}

/** Gives a question the thresholds of its goal, and those of the usual other targets. */
export function setThresholds(
  policy: Policy,
  heldOut: readonly ScoredAnswer[],
  leftOut: readonly ScoredAnswer[],
  goal: Goal,
): void {
  const finders = new Map<number, ThresholdFinder>();
  const targets = [...new Set([...TARGETS, goal.accuracy])].sort((first, second) => first - second);
  policy.target_curve = targets.map((accuracy) => {
    const follows = goal.isDefaultShare && goal.unknownShare > 0;
    const strangers = strangersAmong(leftOut, heldOut, follows ? defaultUnknownShare(accuracy) : goal.unknownShare);
    const start = () =>
      new ThresholdFinder(heldOut, policy.abstain_below.length, policy.out_of_scope, goal.weight, strangers);
    return getOrCreate(finders, strangers.length, start).find({ ...goal, accuracy });
  });
  const ofLabels = Float64Array.from(heldOut, ({ labelProbability }) => labelProbability).sort();
  for (const point of policy.target_curve) {
    // Conformal prediction: as many held-out labels may lie under the cut-off as the target allows, less a standard error.
    const allowed = (1 - (point.target_accuracy || DEFAULT_SHORTLIST)) * (ofLabels.length + 1);
    point.shortlist_from = [
      Number((0.99 * (ofLabels[Math.floor(allowed - Math.sqrt(allowed)) - 1] ?? 0)).toPrecision(3)),
    ];
  }
  chooseTarget(policy, goal.accuracy);
}

export interface Target {
  /** 0 where only a recall was asked for. */
  target_accuracy: number;
  /** Whether the count of held-out mistakes shows the target to hold. Otherwise it is estimated. */
  assured: boolean;
  /** The share of messages on unknown subjects that the target allows for. 0 where it cannot allow for any. */
  unknown_share: number;
  /** The share of the held-out rows that it would also answer, were that share 0. */
  unknown_share_cost: number;
  /** What `Engine.load` can choose from, lowest target first. */
  curve: TargetPoint[];
}

/** About what would be answered if every message were on a known subject. */
function coverageOfKnown(policy: Policy, heldOut: readonly ScoredAnswer[], goal: Goal): number {
  const trusting = heldOut.map((row) => (row.certainty === STOPPED ? row : { ...row, certainty: row.probability }));
  const finder = new ThresholdFinder(trusting, policy.abstain_below.length, policy.out_of_scope, goal.weight);
  return finder.find(goal).coverage;
}

export function targetOf(policy: Policy, heldOut: readonly ScoredAnswer[], goal: Goal): Target {
  const { target_accuracy = 0, target_curve: curve = [], exits } = policy;
  const { assured = false, coverage = 0 } = curve.find((point) => point.target_accuracy === target_accuracy) ?? {};
  const allows = target_accuracy > 0 && exits.some(({ familiarity }) => familiarity?.bias !== undefined);
  const cost = allows ? rounded(Math.max(0, coverageOfKnown(policy, heldOut, goal) - coverage)) : 0;
  return { target_accuracy, assured, unknown_share: allows ? goal.unknownShare : 0, unknown_share_cost: cost, curve };
}
