// Who answers a request: the local models, the upstream, or both.
import { InputError, messageOf } from "../base/errors.js";
import { argmax } from "../base/statistics.js";
import { stringifyJson } from "../schema/json.js";
import { type ForwardReason, logLine } from "../schema/log.js";
import { type ReadRequest, RequestReader } from "../schema/request-reader.js";
import type { Background, Caller } from "./call.js";
import { HttpError } from "./errors.js";
import { isComplete, LocalModels, responseText, type Verdict } from "./local.js";
import type { Metrics, Source } from "./metrics.js";
import type { Settings } from "./options.js";
import { Turn, waitAtMost } from "./turns.js";
import { type Forwarded, HOPS_HEADER, Upstream } from "./upstream.js";

export interface Decision {
  source: Source;
  body: string;
  headers?: Record<string, string>;
}

interface Case {
  text: string;
  read: ReadRequest;
  verdict: Verdict;
  hops: number;
}

const MEDIA_FIELDS = ["files", "images", "videos"];
/** Just to read a text of this length may take a whole turn. */
const LONG_TEXT = 32_768;
/** No caller waits for an audit, so nothing else bounds their number. */
const MAX_AUDITS = 256;
/** An answer waits for its line to be written, but not on a disk that has stalled. */
const LOG_PATIENCE_MS = 100;

export const hopsOf = (caller: Caller): number => Math.max(0, Number(caller.headers.get(HOPS_HEADER)) || 0);

function checkTextOnly({ members }: ReadRequest): void {
  for (const field of MEDIA_FIELDS) {
    const media = members.get(field) ?? [];
    if (!Array.isArray(media) || media.length > 0) {
      throw new InputError(`"${field}" is not supported: a model here reads only the state. Leave it out.`);
    }
  }
}

export class Decider {
  readonly upstream: Upstream | undefined;
  readonly #reader = new RequestReader();
  #models: LocalModels | undefined;
  #audits = 0;

  constructor(
    private readonly settings: Settings,
    private readonly metrics: Metrics,
  ) {
    this.upstream = settings.upstream && new Upstream(settings.upstream);
  }

  /** A request keeps the models that it began with, whatever replaces them. */
  get models(): LocalModels {
    const engines = this.settings.engines();
    const known = this.#models?.engines;
    if (known?.length !== engines.length || engines.some((engine, index) => engine !== known[index])) {
      this.#models = new LocalModels([...engines], this.upstream !== undefined);
    }
    return this.#models as LocalModels;
  }

  async decide(text: string, caller: Caller, background: Background | undefined): Promise<Decision> {
    const { shadow, auditRate, fallback } = this.settings;
    const { models } = this;
    const turn = new Turn(caller);
    if (text.length > LONG_TEXT) await turn.next();
    const read = this.#reader.read(text);
    checkTextOnly(read);
    const verdict = await models.evaluate(read, text.length, turn);
    this.metrics.recordVerdict(read.questions.list, verdict, models.learnedIds);
    if (!this.upstream) return { source: "local", body: responseText(verdict) };

    const reason = shadow ? "shadow" : verdict.outcome;
    if (reason === "confident") {
      if (Math.random() < auditRate) {
        const audit = this.#audit({ text, read, verdict, hops: hopsOf(caller) });
        background?.waitUntil?.(audit);
      }
      return { source: "local", body: responseText(verdict) };
    }
    const why = { "x-skycmd-reason": reason };
    try {
      const { response, headers } = await this.#forward({ text, read, verdict, hops: hopsOf(caller) }, reason, 1);
      for (const answer of (response.get("answers") as Map<string, unknown>).values()) {
        if (answer instanceof Map) answer.set("abstain", answer.get("abstain") === true).set("source", "upstream");
      }
      return { source: "upstream", body: stringifyJson(response), headers: { ...headers, ...why } };
    } catch (error) {
      if (!(fallback && error instanceof HttpError && error.status === 502 && isComplete(verdict))) throw error;
      for (const answer of verdict.answers) if (answer) answer.abstain ??= { code: "upstream_failed" };
      return { source: "fallback", body: responseText(verdict), headers: why };
    }
  }

  async #audit(audited: Case): Promise<void> {
    if (this.#audits >= MAX_AUDITS) return this.metrics.forwarded("audit", "skipped");
    this.#audits++;
    // A failure has been counted and reported, and the caller has its answers.
    await this.#forward(audited, "audit", this.settings.auditRate).catch(() => {});
    this.#audits--;
  }

  async #forward({ text, read, verdict, hops }: Case, reason: ForwardReason, rate: number): Promise<Forwarded> {
    let forwarded: Forwarded;
    try {
      forwarded = await (this.upstream as Upstream).ask(text, read, hops);
    } catch (error) {
      const refused = error instanceof HttpError && error.status < 500;
      this.metrics.forwarded(reason, refused ? "refused" : "failed");
      if (!refused) this.settings.onWarning?.(messageOf(error));
      throw error;
    }
    this.metrics.forwarded(reason, "answered");
    verdict.answers.forEach((answer, index) => {
      const { pick, probabilities, abstain } = forwarded.answers[index];
      if (!answer || abstain) return;
      // Rounding makes ties, and in a score or a noul neither side of one is the upstream's pick.
      const own = argmax(answer.probabilities);
      const agreed = answer.question.type === "choice" ? own === pick : probabilities[own] === probabilities[pick];
      this.metrics.compared(read.questions.list[index].id, verdict.outcome === "confident", agreed);
    });
    if (this.settings.onLog)
      await waitAtMost(LOG_PATIENCE_MS, this.#log(logLine(read, forwarded.response, reason, rate)));
    return forwarded;
  }

  async #log(line: string): Promise<void> {
    try {
      await this.settings.onLog?.(line);
      this.metrics.count("log_lines_total", { result: "written" });
    } catch (error) {
      this.metrics.count("log_lines_total", { result: "lost" });
      this.settings.onWarning?.(`the log is losing lines: ${messageOf(error)}`);
    }
  }
}
