import { groupBy, ranked } from "../base/collections.js";
import { listNames, show } from "../base/errors.js";
import { percent } from "../base/format.js";
import { option } from "../base/option-names.js";
import { type Interval, mean, range, rateInterval, sum, tally } from "../base/statistics.js";
import { type LearnedQuestion, optionNames, uniqueIds } from "../models/catalog.js";
import type { QuestionType } from "../schema/question.js";
import { type LabelScores, labelScores, shareOf, type TagTotals, tagTotals } from "./label-scores.js";
import { areSoft, mostConfidentFirst, type ScoredAnswer } from "./scored-answer.js";

/** Every figure but the two of answering counts all rows, abstained on or not. */
export interface QuestionScores {
  type: QuestionType;
  rows: number;
  /** Whether the labels are probabilities. Accuracy then means agreeing with the likeliest, even in a near tie. */
  soft_targets: boolean;
  accuracy: number;
  accuracy_ci95: Interval;
  /** The accuracy of always answering the commonest label. */
  majority_baseline: number;
  majority_label: string;
  macro_f1: number;
  /** The expected calibration error of the top probability, in 15 equal bins. */
  ece: number;
  /** The mean cross-entropy, in nats. Rows whose label the model never saw are left out; null if all are. */
  log_loss: number | null;
  /** For two options: the area under the ROC curve. Null if the rows have only one of them. */
  auc?: number | null;
  coverage: number;
  /** Null if it answered no row. */
  answered_accuracy: number | null;
  /** With a veto: the answers that it changed. Every figure is of the answers after it. */
  vetoes?: number;
  /** For a score: the mean distance, in levels, from the expected level to the label. */
  mean_error?: number;
  /** Rows whose label the model never saw. Each is a miss. */
  unseen_labels: number;
  /** For a question that is asked for each item: the share of the requests in which no item was abstained on. */
  request_coverage?: number;
  /** For an open choice: the same for the rows whose right option it has learned, and for those where that is new. */
  options?: { known: OptionScores; new: OptionScores };
  labels: LabelScores[];
  /** For a noul: which of `labels` is true. */
  true_label?: string;
  /** The options that some rows have as their label, and that no row was answered with. */
  never_answered: string[];
  confusions: { label: string; answer: string; rows: number }[];
  reliability: { probability: number; accuracy: number; rows: number }[];
  /** The accuracy of the surest rows, down to each probability. */
  coverage_curve: { coverage: number; accuracy: number; probability: number }[];
  /** The rows where the model is surest that the label is wrong. */
  suspects: {
    place: string;
    text: string;
    label: string;
    answer: string;
    probability: number;
    label_probability: number;
  }[];
}

export type OptionScores = Pick<QuestionScores, "rows" | "accuracy" | "coverage" | "answered_accuracy">;

export interface Evaluation {
  rows: number;
  /** By id. Where two share an id, by `source/id`. */
  questions: Record<string, QuestionScores>;
  /** By column of tags, if the model has any. */
  tags?: Record<string, TagTotals>;
  /** Set where the labels are another model's. Each accuracy is then agreement with that model. */
  model_labelled?: true;
  warnings: string[];
}

export const AGREEMENT_NOTE =
  "The labels are a model's, so these figures are agreement with it, which may be wrong too.";

const BINS = 15;
const CURVE_POINTS = 100;
const MAX_CONFUSIONS = 20;
const MAX_SUSPECTS = 30;
const FEW_ROWS = 100;

/** With two options: the chance that a row of the second gets it a higher probability than a row of the first does. */
function areaUnderRoc(scoredAnswers: readonly ScoredAnswer[]): number | null {
  const known = scoredAnswers.filter(({ label }) => typeof label === "number");
  const byScore = groupBy(known, ({ answer, probability }) => (answer === 1 ? probability : -probability));
  let negatives = 0;
  let wins = 0;
  for (const [, tied] of [...byScore].sort(([first], [second]) => first - second)) {
    const positives = tied.filter(({ label }) => label === 1).length;
    wins += positives * (negatives + (tied.length - positives) / 2);
    negatives += tied.length - positives;
  }
  const pairs = negatives * (known.length - negatives);
  return pairs === 0 ? null : wins / pairs;
}

function coverageCurve(scoredAnswers: readonly ScoredAnswer[]): QuestionScores["coverage_curve"] {
  const sorted = mostConfidentFirst(scoredAnswers);
  const marks = new Set(range(CURVE_POINTS).map((point) => Math.ceil(((point + 1) * sorted.length) / CURVE_POINTS)));
  let hits = 0;
  return sorted.flatMap(({ correct, probability }, index) => {
    hits += Number(correct);
    return marks.has(index + 1)
      ? [{ coverage: (index + 1) / sorted.length, accuracy: hits / (index + 1), probability }]
      : [];
  });
}

function requestCoverage(scoredAnswers: readonly ScoredAnswer[]): number {
  const requests = groupBy(scoredAnswers, (answer) => answer.origin?.().location ?? answer);
  return mean(Array.from(requests.values(), (own) => Number(own.every(({ abstain }) => !abstain))));
}

export function optionScores(scoredAnswers: readonly ScoredAnswer[]): OptionScores {
  const answered = scoredAnswers.filter(({ abstain }) => !abstain);
  return {
    rows: scoredAnswers.length,
    accuracy: shareOf(scoredAnswers, ({ correct }) => correct),
    coverage: shareOf(scoredAnswers, ({ abstain }) => !abstain),
    answered_accuracy: answered.length > 0 ? shareOf(answered, ({ correct }) => correct) : null,
  };
}

export function scoreQuestion(question: LearnedQuestion, scoredAnswers: readonly ScoredAnswer[]): QuestionScores {
  const names = optionNames(question);
  const nameOf = (label: number | string): string =>
    typeof label === "number" ? (names[label] ?? "(new options)") : label;
  const rows = scoredAnswers.length;
  const wrong = scoredAnswers.filter(({ correct }) => !correct);
  const byKind = groupBy(scoredAnswers, ({ isNew }) => isNew);
  const labels = labelScores(scoredAnswers, nameOf);
  const majority = labels.reduce((largest, label) => (label.rows > largest.rows ? label : largest));
  const reliability = [
    ...groupBy(scoredAnswers, ({ probability }) => Math.min(BINS - 1, Math.floor(BINS * probability))).values(),
  ]
    .map((bin) => ({
      probability: mean(bin.map((row) => row.probability)),
      accuracy: mean(bin.map((row) => row.credit)),
      rows: bin.length,
    }))
    .sort((first, second) => first.probability - second.probability);
  const pairs = new Map<string, number>();
  for (const { label, answer } of wrong) tally(pairs, JSON.stringify([nameOf(label), nameOf(answer)]));
  const losses = scoredAnswers.flatMap(({ logLoss }) => logLoss ?? []);
  const doubt = (row: ScoredAnswer): number => row.probability - row.labelProbability;
  return {
    type: question.type,
    ...optionScores(scoredAnswers),
    soft_targets: areSoft(scoredAnswers),
    accuracy_ci95: rateInterval(rows - wrong.length, rows),
    majority_baseline: majority.rows / rows,
    majority_label: majority.label,
    macro_f1: mean(labels.map(({ f1 }) => f1)),
    ece: sum(reliability.map((bin) => bin.rows * Math.abs(bin.accuracy - bin.probability))) / rows,
    log_loss: losses.length > 0 ? mean(losses) : null,
    ...(names.length === 2 && { auc: areaUnderRoc(scoredAnswers) }),
    ...(question.type === "score" && { mean_error: mean(scoredAnswers.flatMap(({ levelError }) => levelError ?? [])) }),
    unseen_labels: wrong.filter(({ label }) => typeof label === "string").length,
    ...(question.item && { request_coverage: requestCoverage(scoredAnswers) }),
    ...(question.open && {
      options: { known: optionScores(byKind.get(false) ?? []), new: optionScores(byKind.get(true) ?? []) },
    }),
    labels,
    ...(question.type === "noul" && { true_label: names[1] }),
    never_answered: labels
      .filter(({ label, rows, answered }) => rows > 0 && answered === 0 && names.includes(label))
      .map(({ label }) => label),
    confusions: ranked(pairs)
      .slice(0, MAX_CONFUSIONS)
      .map((pair) => {
        const [label, answer] = JSON.parse(pair);
        return { label, answer, rows: pairs.get(pair) as number };
      }),
    reliability,
    coverage_curve: coverageCurve(scoredAnswers),
    suspects: wrong
      .sort((first, second) => doubt(second) - doubt(first))
      .slice(0, MAX_SUSPECTS)
      .map((row) => ({
        place: row.origin?.().location ?? "",
        text: row.origin?.().text ?? "",
        label: nameOf(row.label),
        answer: nameOf(row.answer),
        probability: row.probability,
        label_probability: row.labelProbability,
      })),
  };
}

const noCoverage = (): string =>
  `coverage is 0: the model abstains on every row. It needs more or better rows, or a lower ${option("targetAccuracy")}.`;

/** Each gives its text for one question, and a shorter one for several, as with a column of tags. */
interface Concern {
  fails(scores: QuestionScores): boolean;
  one(scores: QuestionScores): string;
  several: string;
  /** Whether training's advice on low coverage says it better. */
  inAdvice?: boolean;
}

const CONCERNS: Concern[] = [
  {
    // Near ties in soft targets cost accuracy and do no harm, so there it must also fail to find the rarer labels.
    fails: ({ accuracy_ci95, majority_baseline, soft_targets, macro_f1 }) =>
      accuracy_ci95[0] <= majority_baseline && majority_baseline < 1 && !(soft_targets && macro_f1 > 2 / 3),
    one: ({ accuracy, majority_label, majority_baseline }) =>
      `the model is no better than the majority baseline, as far as these rows can show: ${percent(accuracy)} against ${percent(majority_baseline)} for always answering ${show(majority_label)}. Do not rely on it. Check the labels, or add rows or inputs that tell them apart.`,
    several:
      "the model is no better than the majority baseline, as far as these rows can show. Do not rely on it there.",
  },
  {
    fails: ({ rows }) => rows < FEW_ROWS,
    one: ({ rows, accuracy_ci95 }) =>
      `${rows} different rows are too few to judge by: the accuracy could be anywhere from ${accuracy_ci95.map(percent).join(" to ")}.`,
    several: `under ${FEW_ROWS} different rows are too few to judge by.`,
    inAdvice: true,
  },
  {
    fails: ({ coverage }) => coverage === 0,
    one: noCoverage,
    get several() {
      return noCoverage();
    },
    inAdvice: true,
  },
  {
    fails: ({ unseen_labels }) => unseen_labels > 0,
    one: ({ unseen_labels }) => `${unseen_labels} rows have a label that the model never saw. They count as misses.`,
    several: "some rows have a label that the model never saw. They count as misses.",
  },
];

/** `advised` are the questions that get training's advice on low coverage. */
export function scoreWarnings(questions: Evaluation["questions"], advised: readonly string[] = []): string[] {
  return CONCERNS.flatMap(({ fails, one, several, inAdvice }) => {
    const failing = Object.keys(questions).filter((id) => fails(questions[id]) && !(inAdvice && advised.includes(id)));
    return failing.length > 2
      ? [`${listNames(failing, 8)}: ${several}`]
      : failing.map((id) => `${id}: ${one(questions[id])}`);
  });
}

/** A question with no scored rows is left out. */
export function summarizeScored(
  questions: readonly LearnedQuestion[],
  scoredAnswers: readonly (readonly ScoredAnswer[])[],
  rows: number,
): Evaluation {
  const ids = uniqueIds(questions);
  const scored = range(questions.length).filter((index) => scoredAnswers[index].length > 0);
  const scores = Object.fromEntries(
    scored.map((index) => [ids[index], scoreQuestion(questions[index], scoredAnswers[index])]),
  );
  const tagged = scored.filter((index) => questions[index].labels?.tag !== undefined);
  const tags = Array.from(
    groupBy(tagged, (index) => questions[index].labels?.column),
    ([column, members]) => [column, tagTotals(members.map((index) => scoredAnswers[index]))],
  );
  return {
    rows,
    questions: scores,
    ...(tags.length > 0 && { tags: Object.fromEntries(tags) }),
    warnings: scoreWarnings(scores),
  };
}
