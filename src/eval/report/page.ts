import { count, percent } from "../../base/format.js";
import { html, type Markup } from "../../base/markup.js";
import type { LabelScores } from "../label-scores.js";
import { AGREEMENT_NOTE, type Evaluation, type QuestionScores } from "../metrics.js";
import { coveragePlot, reliabilityPlot } from "./plots.js";
import { STYLE } from "./style.js";

const ROWS_SHOWN = 12;
const TILES_IN_A_ROW = 6;
const TYPES = { choice: "one of several", score: "ordered levels", noul: "yes or no" };

type Row = (string | Markup)[];

/** The columns from `firstNumber` on hold numbers. A long table folds its tail away. */
export function table(header: string[], rows: Row[], firstNumber: number, noun = "rows"): Markup {
  const kind = (column: number): Markup | false => column >= firstNumber && html` class="number"`;
  const part = (shown: Row[]): Markup => html`<div class="scroll"><table>
<tr>${header.map((name, column) => html`<th${kind(column)}>${name}</th>`)}</tr>
${shown.map((row) => html`<tr>${row.map((cell, column) => html`<td${kind(column)} data-name="${header[column]}">${cell}</td>`)}</tr>\n`)}</table></div>`;
  if (rows.length === 0) return html`<p>None.</p>`;
  if (rows.length <= 1.5 * ROWS_SHOWN) return part(rows);
  return html`${part(rows.slice(0, ROWS_SHOWN))}<details><summary>${rows.length - ROWS_SHOWN} more ${noun}</summary>${part(rows.slice(ROWS_SHOWN))}</details>`;
}

type Measure = "Accuracy" | "Agreement";

function figures(scores: QuestionScores, measure: Measure): Markup {
  const { answered_accuracy, mean_error, log_loss, auc } = scores;
  const cards = [
    [measure, percent(scores.accuracy), `${scores.accuracy_ci95.map(percent).join(" to ")} at 95%`],
    ["Majority baseline", percent(scores.majority_baseline), `always “${scores.majority_label}”`],
    [
      "Answers",
      percent(scores.coverage),
      answered_accuracy === null
        ? "it always abstains"
        : `${measure === "Accuracy" ? "right" : "agrees"} in ${percent(answered_accuracy)} of those`,
    ],
    ["Macro F1", scores.macro_f1.toFixed(3), `over ${scores.labels.length} labels`],
    ["Calibration error", scores.ece.toFixed(3), "0 is perfect"],
    ...(log_loss === null ? [] : [["Log loss", log_loss.toFixed(3), "0 is perfect"]]),
    ...(typeof auc === "number" ? [["AUC", auc.toFixed(3), "0.5 is chance"]] : []),
    ...(mean_error === undefined ? [] : [["Mean error", mean_error.toFixed(2), "in levels"]]),
  ];
  return tiles(cards);
}

/** Each card is a name, a value and a note. */
export function tiles(cards: string[][]): Markup {
  // The tiles fill one row, or two of nearly equal length.
  const half = Math.ceil(cards.length / 2);
  return html`<dl style="--wide:${cards.length <= TILES_IN_A_ROW ? cards.length : half};--narrow:${half}">${cards.map(([name, value, note]) => html`<div><dt>${name}</dt><dd>${value}<small>${note}</small></dd></div>`)}</dl>`;
}

const LABEL_HEADER = ["Rows", "Precision", "Recall", "Found", "Caught", "Right when answering", "F1"];
const LABEL_LEGEND = "A row is found if it is answered right, and caught if it is found or abstained on.";

const labelCells = (scores: Omit<LabelScores, "label">): Row => [
  count(scores.rows),
  ...[scores.precision, scores.recall, scores.answered_recall, scores.caught].map(percent),
  scores.answered_precision === null ? "never answered" : percent(scores.answered_precision),
  html`<span class="bar" style="--share:${percent(scores.f1)}"></span>${scores.f1.toFixed(2)}`,
];

function tagsSection({ tags }: Evaluation): Markup | undefined {
  if (!tags) return undefined;
  const rows = Object.entries(tags).map(([column, totals]) => [column, count(totals.tags), ...labelCells(totals)]);
  return html`<h3>Totals over tags</h3><p>Each true tag counts as a row. ${LABEL_LEGEND}</p>
${table(["Column", "Tags", ...LABEL_HEADER], rows, 1)}`;
}

function section(id: string, scores: QuestionScores, index: number, measure: Measure): Markup {
  const labelRows = new Map(scores.labels.map(({ label, rows }) => [label, rows]));
  const confusions = scores.confusions.map(({ label, answer, rows }) => [
    label,
    answer,
    count(rows),
    percent(rows / (labelRows.get(label) ?? rows)),
  ]);
  const labels = scores.labels
    .toSorted((first, second) => first.f1 - second.f1)
    .map((label) => [label.label, ...labelCells(label)]);
  const suspects = scores.suspects.map(({ place, text, label, answer, probability }) => [
    html`${text}<br><small>${place}</small>`,
    label,
    answer,
    percent(probability),
  ]);
  return html`<section><h2 id="question-${index}">${id} <small>${TYPES[scores.type]}, ${count(scores.rows)} rows</small></h2>
${figures(scores, measure)}
<div class="pair">
<div><h3>Reliability</h3><p>On the dashed line, a probability means what it says. A larger dot is more rows.</p>${reliabilityPlot(scores)}</div>
<div><h3>${measure} against coverage</h3><p>What abstaining on the least sure rows buys. The orange dot is this model, which may abstain for other reasons too.</p>${coveragePlot(scores)}</div>
</div>
<h3>Most confused pairs</h3><p>Two labels that are confused both ways may be one label, or need a clearer rule.</p>
${table(["Label", "Model's answer", "Rows", "Of the label"], confusions, 2, "pairs")}
<h3>Each label, weakest first</h3><p>${LABEL_LEGEND}</p>
${table(["Label", ...LABEL_HEADER], labels, 1, "labels")}
<h3>Rows most likely to be mislabelled</h3><p>The model is surest here that the label is wrong. It may be the model that is.</p>
${table(["Row", "Label", "Model's answer", "Probability"], suspects, 3)}
</section>`;
}

/** One HTML page that loads nothing and runs no script. */
export function page(title: string, body: Markup): string {
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title><style>${STYLE}</style></head><body>
<h1>${title}</h1>
${body}
</body></html>
`.text;
}

/** It quotes some of the rows. */
export function renderReport(evaluation: Evaluation & { measured_on?: string }, title = "skycmd report"): string {
  const questions = Object.entries(evaluation.questions);
  const measure = evaluation.model_labelled ? "Agreement" : "Accuracy";
  const overview = questions.map(([id, scores], index) => [
    html`<a href="#question-${index}">${id}</a>`,
    ...[scores.accuracy, scores.majority_baseline, scores.coverage].map(percent),
    scores.macro_f1.toFixed(3),
  ]);
  return page(
    title,
    html`<p>${count(evaluation.rows)} rows${evaluation.measured_on && `. The figures come from ${evaluation.measured_on}: no row was scored by a model that had trained on it, and copies count once`}.</p>
${evaluation.model_labelled && html`<p>${AGREEMENT_NOTE}</p>`}
${evaluation.warnings.map((warning) => html`<p class="warning">${warning.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase())}</p>`)}
${questions.length > 1 && table(["Question", measure, "Baseline", "Answers", "Macro F1"], overview, 1, "questions")}
${tagsSection(evaluation)}
${questions.map(([id, scores], index) => section(id, scores, index, measure))}`,
  );
}
