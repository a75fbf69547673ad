// Counters, kept under their names in Prometheus's text format, so that those of several processes simply add up.
import { getOrCreate } from "../base/collections.js";
import { range, sum, tally } from "../base/statistics.js";
import type { ForwardReason } from "../schema/log.js";
import type { RenderedQuestion } from "../schema/question.js";
import { OUTCOMES, type Outcome, type Verdict } from "./local.js";

export type Source = "local" | "upstream" | "fallback";

const SOURCES: readonly Source[] = ["local", "upstream", "fallback"];
const BOUNDS = [0.0001, 0.0005, 0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10, Number.POSITIVE_INFINITY];
const DURATION = "request_duration_seconds";
/** Callers choose the ids, and each makes new series. */
const MAX_STRANGE_IDS = 128;
const LONGEST_ID = 100;
const OTHER_IDS = "(other)";

const COUNTERS = {
  requests_total: "Requests, by what the local models made of their worst question.",
  questions_total: "Questions, by what the local models made of them.",
  abstentions_total: "Local answers that abstained, by reason and by the input at fault.",
  vetoes_total: "Answers that a veto changed, by who had proposed them.",
  responses_total: "Requests that were answered, by where the answers came from.",
  errors_total: "Error responses, by status.",
  upstream_requests_total: "Requests to the upstream, by reason and result.",
  comparisons_total: "Local answers beside the upstream's. A covered one is of a request that is wholly confident.",
  drift_changes_total: "Times that a question was found to have drifted, or to agree again.",
  log_lines_total: "Lines of the log that were written or lost.",
  model_reloads_total: "Model files that changed, by whether they could be loaded.",
};

const GAUGES = {
  request_coverage: "The share of requests in which every question was confident, since the start.",
  question_coverage: "The share of questions that were confident, since the start.",
  agreement: "The share of covered comparisons that agreed, since the start.",
};

type Counter = keyof typeof COUNTERS;

const quote = (value: unknown): string =>
  `"${String(value)
    .replace(/[\\"]/g, "\\$&")
    .replace(/\p{Cc}/gu, "\\n")}"`;

const series = (name: string, labels: Record<string, unknown>): string =>
  `skycmd_${name}{${Object.entries(labels).map(([label, value]) => `${label}=${quote(value)}`)}}`;

const seriesBy = <Key extends string, Value>(keys: readonly Key[], make: (key: Key) => Value): Record<Key, Value> =>
  Object.fromEntries(keys.map((key) => [key, make(key)])) as Record<Key, Value>;

// The names that every request needs are made once.
const REQUESTS = seriesBy(OUTCOMES, (outcome) => series("requests_total", { outcome }));
const RESPONSES = seriesBy(SOURCES, (source) => ({
  count: series("responses_total", { source }),
  seconds: series(`${DURATION}_sum`, { source }),
  buckets: BOUNDS.map((bound) => series(`${DURATION}_bucket`, { source, le: Number.isFinite(bound) ? bound : "+Inf" })),
}));

export type Counts = [series: string, count: number][];

export class Metrics {
  /** A bucket holds only its own requests, until it is printed. */
  readonly #counts = new Map<string, number>();
  readonly #questions = new Map<string, Record<Outcome, string>>();

  count(name: Counter, labels: Record<string, unknown>): void {
    tally(this.#counts, series(name, labels));
  }

  recordVerdict(
    questions: readonly RenderedQuestion[],
    { outcome, outcomes, answers }: Verdict,
    learnedIds: ReadonlySet<string>,
  ): void {
    tally(this.#counts, REQUESTS[outcome]);
    questions.forEach(({ id }, index) => {
      tally(this.#counts, (this.#questions.get(id) ?? this.#admit(id, learnedIds))[outcomes[index]]);
      const { code, input = "" } = answers[index]?.abstain ?? {};
      if (code)
        this.count("abstentions_total", { question: this.#questions.has(id) ? id : OTHER_IDS, reason: code, input });
    });
  }

  #admit(id: string, learnedIds: ReadonlySet<string>): Record<Outcome, string> {
    const fits = id.length <= LONGEST_ID && !/[\p{Cc}\p{Cs}]/u.test(id) && this.#questions.size < MAX_STRANGE_IDS;
    // A copy, because a piece of a request's text would keep all of it in memory.
    const question = fits || learnedIds.has(id) ? [...id].join("") : OTHER_IDS;
    return getOrCreate(this.#questions, question, () =>
      seriesBy(OUTCOMES, (outcome) => series("questions_total", { question, outcome })),
    );
  }

  compared(id: string, covered: boolean, agreed: boolean): void {
    this.count("comparisons_total", { question: this.#questions.has(id) ? id : OTHER_IDS, covered, agreed });
  }

  vetoed(id: string, source: Source): void {
    this.count("vetoes_total", { question: this.#questions.has(id) ? id : OTHER_IDS, source });
  }

  drifted(id: string, drifted: boolean): void {
    this.count("drift_changes_total", { question: this.#questions.has(id) ? id : OTHER_IDS, drifted });
  }

  forwarded(reason: ForwardReason | "unsupported", result: "answered" | "refused" | "failed" | "skipped"): void {
    this.count("upstream_requests_total", { reason, result });
  }

  responded(source: Source, seconds: number): void {
    const names = RESPONSES[source];
    tally(this.#counts, names.count);
    tally(this.#counts, names.seconds, seconds);
    tally(this.#counts, names.buckets[BOUNDS.findIndex((bound) => seconds <= bound)]);
  }

  /** Hands over what was counted since the last time, for another process to `add`. */
  drain(): Counts {
    const counts = [...this.#counts];
    this.#counts.clear();
    return counts;
  }

  add(counts: Counts): void {
    for (const [name, count] of counts) tally(this.#counts, name, count);
  }

  #seriesOf(name: Counter): Counts {
    return [...this.#counts].filter(([own]) => own.startsWith(`skycmd_${name}{`));
  }

  /** The sum of the series whose labels end in one of these ways. */
  #total(name: Counter, ...endings: string[]): number {
    const chosen = this.#seriesOf(name).filter(([own]) => endings.some((ending) => own.endsWith(`${ending}}`)));
    return sum(chosen.map(([, count]) => count));
  }

  shares(): Record<keyof typeof GAUGES, { hits: number; of: number }> {
    const coverage = (name: Counter) => ({ hits: this.#total(name, '"confident"'), of: this.#total(name, "") });
    const [agreed, differed] = [true, false].map((value) => `covered="true",agreed="${value}"`);
    return {
      request_coverage: coverage("requests_total"),
      question_coverage: coverage("questions_total"),
      agreement: {
        hits: this.#total("comparisons_total", agreed),
        of: this.#total("comparisons_total", agreed, differed),
      },
    };
  }

  #histogram(source: Source): Counts {
    const { seconds, buckets } = RESPONSES[source];
    const own = buckets.map((name) => this.#counts.get(name) ?? 0);
    return [
      ...range(own.length).map((bucket): Counts[number] => [buckets[bucket], sum(own.slice(0, bucket + 1))]),
      [seconds, this.#counts.get(seconds) ?? 0],
      [series(`${DURATION}_count`, { source }), sum(own)],
    ];
  }

  text(): string {
    const family = (name: string, type: string, help: string, counts: Counts): string =>
      [
        `# HELP skycmd_${name} ${help}`,
        `# TYPE skycmd_${name} ${type}`,
        ...counts.map((pair) => pair.join(" ")),
        "",
      ].join("\n");
    // A rate over time needs its series to exist before their first request.
    for (const name of [...Object.values(REQUESTS), ...SOURCES.map((source) => RESPONSES[source].count)]) {
      tally(this.#counts, name, 0);
    }
    const histograms = SOURCES.flatMap((source) => this.#histogram(source));
    return [
      ...Object.entries(COUNTERS).map(([name, help]) => family(name, "counter", help, this.#seriesOf(name as Counter))),
      ...Object.entries(this.shares()).map(([name, { hits, of }]) =>
        family(name, "gauge", GAUGES[name as keyof typeof GAUGES], of > 0 ? [[`skycmd_${name}`, hits / of]] : []),
      ),
      family(DURATION, "histogram", "The time from a request's headers to its answers.", histograms),
    ].join("");
  }
}
