import { groupBy } from "../../base/collections.js";
import { listNames } from "../../base/errors.js";
import { count, percent } from "../../base/format.js";
import { type LabelScores, rareLabels } from "../../eval/label-scores.js";
import { AGREEMENT_NOTE, type Evaluation, type OptionScores } from "../../eval/metrics.js";
import { printable } from "../../node/streams.js";
import type { RecordsSummary } from "../../train/supervised/summary.js";
import { formatRecords, formatTable, interval } from "./output.js";

const MAX_LABELS_SHOWN = 30;
/** A label that is not rare is shown too if fewer of its rows are caught. */
const WELL_CAUGHT = 0.75;

const share = (value: number | null): string => (value === null ? "-" : percent(value));

const wordsFor = ({ model_labelled }: Evaluation) =>
  model_labelled
    ? { accuracy: "agreement", answered: "agrees when answering" }
    : { accuracy: "accuracy", answered: "right when answering" };

function questionsTable(evaluation: Evaluation): string {
  const [{ questions }, words] = [evaluation, wordsFor(evaluation)];
  const hasAuc = Object.values(questions).some(({ auc }) => auc !== undefined);
  const hasVeto = Object.values(questions).some(({ vetoes }) => vetoes !== undefined);
  const hasScores = Object.values(questions).some(({ type }) => type === "score");
  const rows = Object.entries(questions).map(([id, scores]) => ({
    question: id,
    rows: count(scores.rows),
    [words.accuracy]: percent(scores.accuracy),
    "95% interval": interval(scores.accuracy_ci95),
    majority: percent(scores.majority_baseline),
    "macro F1": scores.macro_f1.toFixed(3),
    "calibration error": scores.ece.toFixed(3),
    "log loss": scores.log_loss?.toFixed(3) ?? "-",
    ...(hasAuc && { AUC: scores.auc?.toFixed(3) ?? "-" }),
    coverage: percent(scores.coverage),
    [words.answered]: share(scores.answered_accuracy),
    ...(hasVeto && { vetoes: count(scores.vetoes ?? 0) }),
    ...(hasScores && { "mean error": scores.mean_error?.toFixed(2) ?? "" }),
  }));
  return formatRecords(rows, 1);
}

/** The labels that an average hides, and the totals of each column of tags. */
function labelsTable(evaluation: Evaluation): string {
  const { questions, tags = {} } = evaluation;
  const labelRow = (label: string, scores: Omit<LabelScores, "label">) => ({
    label,
    rows: count(scores.rows),
    recall: percent(scores.recall),
    precision: percent(scores.precision),
    found: percent(scores.answered_recall),
    "given another answer": percent(1 - scores.caught),
    [wordsFor(evaluation).answered]:
      scores.answered_precision === null ? "never answered" : percent(scores.answered_precision),
  });
  const labels = Object.entries(questions).flatMap(([id, scores]) => {
    const rare = new Set(rareLabels(scores));
    return scores.labels
      .filter((label) => rare.has(label) || (label.rows > 0 && label.caught < WELL_CAUGHT))
      .map((label) => labelRow(`${id}.${label.label}`, label));
  });
  const totals = Object.entries(tags).map(([column, scores]) => labelRow(`${column}, all ${scores.tags}`, scores));
  if (labels.length + totals.length === 0) return "";
  const hidden = labels.length - MAX_LABELS_SHOWN;
  const table = formatRecords([...labels.slice(0, MAX_LABELS_SHOWN), ...totals], 1);
  return `\n${table}${hidden > 0 ? `--report and --json show ${hidden} more.\n` : ""}`;
}

function neverAnswered({ questions }: Evaluation): string {
  const names = Object.entries(questions).flatMap(([id, { coverage, never_answered }]) =>
    coverage > 0 ? never_answered.map((label) => `${id}.${label}`) : [],
  );
  return names.length > 0 ? `\nNever answered on these rows: ${printable(listNames(names, 8))}.\n` : "";
}

/** An open choice's figures for the options that it has rows of, and for new ones. */
function optionsTable(evaluation: Evaluation): string {
  const rows = Object.entries(evaluation.questions).flatMap(([id, { options = {} }]) =>
    Object.entries<OptionScores>(options)
      .filter(([, scores]) => scores.rows > 0)
      .map(([kind, scores]) => [
        `${id}, ${kind}`,
        count(scores.rows),
        ...[scores.accuracy, scores.coverage, scores.answered_accuracy].map(share),
      ]),
  );
  const { accuracy, answered } = wordsFor(evaluation);
  return rows.length > 0
    ? `\n${formatTable([["right option", "rows", accuracy, "coverage", answered], ...rows], 1)}`
    : "";
}

const requestNotes = ({ questions }: Evaluation): string =>
  Object.entries(questions)
    .flatMap(([id, { request_coverage: whole }]) =>
      whole === undefined
        ? []
        : `\n${printable(id)} is asked for each item. Every item is answered in ${percent(whole)} of the requests, and a server forwards the others whole.\n`,
    )
    .join("");

export const scoresTable = (evaluation: Evaluation): string =>
  questionsTable(evaluation) +
  optionsTable(evaluation) +
  requestNotes(evaluation) +
  labelsTable(evaluation) +
  neverAnswered(evaluation) +
  (evaluation.model_labelled ? `\n${AGREEMENT_NOTE}\n` : "");

/** Says of each question that answers at all whether its target is assured or estimated, and what it allows for. */
export function targetNotes(summary: RecordsSummary): string {
  const { questions, targets } = summary;
  const ids = Object.keys(questions).filter((id) => questions[id].coverage > 0 && targets[id].target_accuracy > 0);
  const claims = groupBy(ids, (id) => {
    const { target_accuracy, assured, unknown_share, unknown_share_cost } = targets[id];
    const basis = assured ? "assured" : "estimated, as the rows are too few to assure it";
    const unknown = `. It allows for ${percent(unknown_share)} of messages on unknown subjects (--unknown-share), which costs ${(100 * unknown_share_cost).toFixed(1)} points of coverage`;
    return `the target ${wordsFor(summary).accuracy} of ${target_accuracy} is ${basis}${unknown_share > 0 ? unknown : ""}`;
  });
  const lines = Array.from(claims, ([claim, members]) => `${printable(listNames(members, 8))}: ${claim}.\n`);
  return lines.length > 0 ? `\n${lines.join("")}` : "";
}
