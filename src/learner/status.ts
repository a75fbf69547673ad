// What a learner has done, as data and as a page. It holds counts and the ids of questions, and never a state.
import { count, percent } from "../base/format.js";
import { html, type Markup } from "../base/markup.js";
import { sum } from "../base/statistics.js";
import { page, table, tiles } from "../eval/report/page.js";
import { historyPlot } from "../eval/report/plots.js";
import type { HeldOut } from "./rules.js";

export interface ModelStatus {
  model: number;
  time: string;
  status: "on trial" | "in use" | "replaced" | "refused" | "rolled back" | "failed";
  reason: string;
  held_out?: HeldOut;
}

export interface QuestionStatus {
  id: string;
  requests: number;
  /** The requests that were answered here, and the others by why they were forwarded. */
  local: number;
  forwarded: Record<string, number>;
  /** The local answers that the upstream was asked about too. */
  audits: number;
  /** The answers of the model in use that were compared with the upstream's, and those that agreed. */
  compared: number;
  agreed: number;
  /** Its share of the tokens that forwarded requests were billed. */
  tokens: number;
  periods: { time: string; requests: number; local: number }[];
}

export interface LearnerStatus {
  target_accuracy: number;
  waiting_for: string;
  /** `tokens_saved` takes a local answer to cost what a forwarded one did, and leaves out the audited. */
  questions: (QuestionStatus & { agreement: number | null; tokens_saved: number; drifted: boolean })[];
  /** The latest first. */
  models: ModelStatus[];
}

/** Callers choose the ids. */
const MAX_IDS = { count: 256, length: 100 };
/** A period lasts for a share of the history so far, so that both a first minute and a month can be drawn. */
const PERIODS = { count: 60, minRequests: 100, share: 0.05, maxMs: 86_400_000 };

export function countDecision(all: QuestionStatus[], id: string, outcome: string, tokens: number, now: number): void {
  let own = all.find((question) => question.id === id);
  if (!own) {
    if (all.length >= MAX_IDS.count || id.length > MAX_IDS.length) return;
    // A copy, because a piece of a request's text would keep all of it in memory.
    own = {
      id: [...id].join(""),
      requests: 0,
      local: 0,
      forwarded: {},
      audits: 0,
      compared: 0,
      agreed: 0,
      tokens: 0,
      periods: [],
    };
    all.push(own);
  }
  const { periods, forwarded } = own;
  const ageOf = (index: number): number => now - Date.parse(periods.at(index)?.time as string);
  const isFull = (periods.at(-1)?.requests ?? 0) >= PERIODS.minRequests;
  if (periods.length === 0 || (isFull && ageOf(-1) >= Math.min(PERIODS.maxMs, PERIODS.share * ageOf(0))))
    if (periods.push({ time: new Date(now).toISOString(), requests: 0, local: 0 }) > PERIODS.count) periods.shift();
  for (const counts of [own, periods[periods.length - 1]]) {
    counts.requests++;
    counts.local += Number(outcome === "local");
  }
  if (outcome === "local") return;
  forwarded[outcome] = (forwarded[outcome] ?? 0) + 1;
  own.tokens += tokens;
}

export function describeQuestion(own: QuestionStatus, drifted: boolean): LearnerStatus["questions"][number] {
  const { local, audits, compared, agreed, tokens, forwarded } = own;
  const tokens_saved = Math.round((Math.max(0, local - audits) * tokens) / (sum(Object.values(forwarded)) || 1));
  return {
    ...own,
    tokens: Math.round(tokens),
    agreement: compared > 0 ? agreed / compared : null,
    tokens_saved,
    drifted,
  };
}

const shortTime = (time: string): string => `${time.slice(0, 10)} ${time.slice(11, 19)}`;

function section(question: LearnerStatus["questions"][number], target: number): Markup {
  const { id, requests, local, forwarded, audits, compared, agreement, tokens_saved, drifted, periods } = question;
  const reasons = Object.entries(forwarded).map(([reason, own]) => [reason, count(own), percent(own / requests)]);
  const points = periods.map((period) => ({ name: shortTime(period.time), share: period.local / period.requests }));
  return html`<h2>${id}</h2>
${drifted && html`<p class="warning">The upstream has changed its answers, so this question is forwarded until a new model is promoted.</p>`}
${tiles([
  ["Answered here", percent(local / requests), `of ${count(requests)} requests`],
  [
    "Agreement",
    agreement === null ? "-" : percent(agreement),
    `in ${count(compared)} audits of the model in use; the target is ${percent(target)}`,
  ],
  ["Tokens saved", count(tokens_saved), `an estimate, net of ${count(audits)} audits`],
])}
<div class="pair"><div><h3>Answered here, over time</h3>${historyPlot(points)}</div>
<div><h3>Why requests were forwarded</h3>${table(["Reason", "Requests", "Share"], reasons, 1)}</div></div>`;
}

export function statusPage({ waiting_for, questions, models, target_accuracy }: LearnerStatus): string {
  const rows = models.map(({ model, time, status, reason }) => [`${model}`, shortTime(time), status, reason]);
  return page(
    "skycmd status",
    html`<p>Waiting for ${waiting_for}.</p>
${questions.map((question) => section(question, target_accuracy))}
<h2>Models</h2>${table(["Model", "Trained (UTC)", "Status", "Reason"], rows, 4, "models")}`,
  );
}
