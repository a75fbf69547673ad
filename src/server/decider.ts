// The one decision core: who answers a request, the local models or the upstream. It knows no wire format.
import { messageOf, show } from "../base/errors.js";
import { waitAtMost } from "../base/pool.js";
import type { Engine } from "../models/engine.js";
import type { RawAnswer } from "../schema/answer.js";
import { type CheckedResponse, tokensOf } from "../schema/foreign-answer.js";
import { type ForwardReason, logLine } from "../schema/log.js";
import type { DecisionRequest } from "../schema/request-reader.js";
import { checkVeto, runVeto, type Veto } from "../schema/veto.js";
import type { Background } from "./call.js";
import { HttpError, isCallersFault } from "./errors.js";
import type { Learning } from "./learning.js";
import { type Credit, compare, LocalModels, type Verdict } from "./local.js";
import type { Metrics, Source } from "./metrics.js";
import type { Turn } from "./turns.js";

export interface Policy {
  engines: () => readonly Engine[];
  hasUpstream: boolean;
  auditRate: number;
  /** The most requests that may wait for the upstream at once. */
  maxForwards: number;
  shadow?: boolean;
  fallback?: boolean;
  veto?: Veto;
  learning?: Learning;
  onLog?: (line: string) => unknown;
  onWarning?: (message: string) => void;
}

/** A request, and the way to put it to the upstream. */
export interface Case<Response extends CheckedResponse> {
  request: DecisionRequest;
  /** The length of its text. */
  characters: number;
  turn: Turn;
  askUpstream(isAudit: boolean): Promise<Response>;
  background?: Background;
}

/** What a caller is told, in any format. Each list runs in the order of the request's questions. */
export interface Decision<Response = unknown> {
  source: Source;
  reason?: ForwardReason | "unsupported";
  model: unknown;
  /** One that the upstream refused is missing. */
  answers: (RawAnswer | undefined)[];
  credits: readonly Credit[];
  tokens: [input: number, output: number];
  /** The upstream's response, if the answers are its own. A format that it is in passes it on, with all that it holds. */
  response?: Response;
}

const localDecision = ({ answers, tokens, route }: Verdict): Decision<never> => ({
  source: "local",
  model: route.name,
  answers,
  credits: route.credits,
  tokens: [tokens, 0],
});

function upstreamDecision<Response extends CheckedResponse>(
  { questions: { list } }: DecisionRequest,
  response: Response,
  reason: Decision["reason"],
): Decision<Response> {
  const { model, checked, usage } = response;
  const answers = checked.map(
    (given, index): RawAnswer | undefined =>
      given && {
        question: list[index],
        probabilities: given.probabilities,
        abstain: given.abstain ? { code: "low_confidence" } : undefined,
      },
  );
  const credits = list.map((): Credit => ({ source: "upstream" }));
  return { source: "upstream", reason, model, answers, credits, tokens: tokensOf(usage), response };
}

/** No caller waits for an audit, so nothing else bounds their number. */
const MAX_AUDITS = 256;
const SUSPICIOUS_AUDITS = 10;
/** An answer waits for its line to be written, but not on a disk that has stalled. */
const LOG_PATIENCE_MS = 100;

export class Decider {
  #models: LocalModels | undefined;
  #forwards = 0;

  constructor(
    private readonly policy: Policy,
    private readonly metrics: Metrics,
  ) {
    if (policy.veto !== undefined) checkVeto(`"veto"`, policy.veto);
    if (policy.learning) policy.learning.hasUpstream ||= policy.hasUpstream;
  }

  /** A request keeps the models that it began with, whatever replaces them. */
  get models(): LocalModels {
    const { engines: current, hasUpstream, shadow, auditRate, learning } = this.policy;
    const engines = current();
    const known = this.#models?.engines;
    if (known?.length !== engines.length || engines.some((engine, index) => engine !== known[index])) {
      this.#models = new LocalModels([...engines], hasUpstream, shadow ? 1 : auditRate, this.#models, learning);
    }
    return this.#models as LocalModels;
  }

  /** Under a veto, no answer may be passed on unread. */
  get hasVeto(): boolean {
    return this.policy.veto !== undefined || this.models.vetoes.size > 0;
  }

  /** Every answer that is given passes through here. */
  decide<Response extends CheckedResponse>(asked: Case<Response>): Promise<Decision<Response>> {
    const { models } = this;
    const { veto, learning } = this.policy;
    const proposal = this.#propose(asked, models);
    if (!veto && !learning && models.vetoes.size === 0) return proposal;
    return proposal.then((decision) => {
      const {
        source,
        reason = source,
        tokens: [input, output],
      } = decision;
      const ids = asked.request.questions.list.map(({ id }) => id);
      learning?.count(ids, reason, source === "upstream" ? input + output : 0);
      return this.#overrule(asked.request, models, decision);
    });
  }

  /** It changes no answer in place, as an audit has yet to judge the model's own. */
  #overrule<Response>(
    { state, questions: { list } }: DecisionRequest,
    models: LocalModels,
    decision: Decision<Response>,
  ): Decision<Response> {
    let { answers } = decision;
    try {
      for (const veto of new Set([...models.vetoes, this.policy.veto ?? []].flat())) {
        const changes = runVeto(veto, state, list, answers, (id) => models.learnedIds.has(id));
        answers = answers.map((answer, index) =>
          changes[index] ? { ...answer, question: list[index], ...changes[index] } : answer,
        );
      }
    } catch (error) {
      this.policy.onWarning?.(messageOf(error));
      throw error;
    }
    const changed = list.filter((_, index) => answers[index]?.veto);
    for (const { id } of changed) this.metrics.vetoed(id, decision.source);
    return changed.length === 0 ? decision : { ...decision, answers, response: undefined };
  }

  async #propose<Response extends CheckedResponse>(
    asked: Case<Response>,
    models: LocalModels,
  ): Promise<Decision<Response>> {
    const { hasUpstream, shadow, fallback } = this.policy;
    const { request } = asked;
    if (request.images)
      return upstreamDecision(
        request,
        await this.callUpstream("unsupported", () => asked.askUpstream(false)),
        "unsupported",
      );
    if (!hasUpstream && models.engines.length === 0)
      throw new HttpError(503, "there is no model to answer with yet. Send feedback, for one to be trained.");
    const verdict = await models.evaluate(request, asked.characters, asked.turn);
    this.metrics.recordVerdict(request.questions.list, verdict, models.learnedIds);
    if (!hasUpstream) return localDecision(verdict);

    const reason = shadow ? "shadow" : verdict.outcome;
    if (reason === "confident") {
      this.#audit(asked, verdict);
      return localDecision(verdict);
    }
    try {
      return upstreamDecision(request, await this.#forward(asked, verdict, reason, 1), reason);
    } catch (error) {
      if (!fallback || !(error instanceof HttpError) || isCallersFault(error) || verdict.answers.includes(undefined))
        throw error;
      for (const answer of verdict.answers) if (answer) answer.abstain ??= { code: "upstream_failed" };
      return { ...localDecision(verdict), source: "fallback", reason };
    }
  }

  /** Counts a call of the upstream, and refuses one too many. */
  async callUpstream<Response>(
    reason: ForwardReason | "unsupported",
    call: () => Promise<Response>,
  ): Promise<Response> {
    const { maxForwards, onWarning } = this.policy;
    if (this.#forwards >= maxForwards) {
      this.metrics.forwarded(reason, "skipped");
      const message = `${maxForwards} requests are waiting for the upstream already, which is the limit.`;
      onWarning?.(message);
      throw new HttpError(503, `${message} Try again.`, { "retry-after": "1" });
    }
    this.#forwards++;
    try {
      const response = await call();
      this.metrics.forwarded(reason, "answered");
      return response;
    } catch (error) {
      this.metrics.forwarded(reason, isCallersFault(error) ? "refused" : "failed");
      // An error of another program may quote its key, and a caller who waits gets it whole.
      if (error instanceof HttpError ? !isCallersFault(error) : reason === "audit")
        onWarning?.(error instanceof HttpError ? error.message : `an audit failed with ${(error as Error)?.name}.`);
      throw error;
    } finally {
      this.#forwards--;
    }
  }

  #audit(asked: Case<CheckedResponse>, verdict: Verdict): void {
    const { auditRate, maxForwards } = this.policy;
    const alerts = this.policy.learning?.alerts;
    const isSuspicious = alerts
      ? asked.request.questions.list.some(({ id }) => alerts.suspicious.includes(id))
      : verdict.route.monitors.some((monitor) => monitor?.isSuspicious);
    const rate = Math.max(
      alerts?.auditRate ?? 0,
      isSuspicious ? Math.min(1, SUSPICIOUS_AUDITS * auditRate) : auditRate,
    );
    if (Math.random() >= rate) return;
    // Callers who wait come first.
    if (this.#forwards >= Math.min(MAX_AUDITS, maxForwards / 2)) this.metrics.forwarded("audit", "skipped");
    else {
      // A failure has been counted and reported, and the caller has its answers.
      const audit = this.#forward(asked, verdict, "audit", rate).catch(() => {});
      asked.background?.waitUntil?.(audit);
    }
  }

  /** Asks the upstream, compares its answers with ours, and logs them. */
  async #forward<Response extends CheckedResponse>(
    { request, askUpstream }: Case<Response>,
    verdict: Verdict,
    reason: ForwardReason,
    rate: number,
  ): Promise<Response> {
    const response = await this.callUpstream(reason, () => askUpstream(reason === "audit"));
    this.#compare(verdict, response);
    if (this.policy.onLog && response.checked.some(Boolean))
      await waitAtMost(LOG_PATIENCE_MS, this.#log(logLine(request, response, reason, rate)));
    return response;
  }

  #compare(verdict: Verdict, { checked }: CheckedResponse): void {
    for (const { id, isCovered, agreed, monitor, hasChanged } of compare(verdict, checked)) {
      this.metrics.compared(id, isCovered, agreed);
      if (!monitor || !hasChanged) continue;
      this.metrics.drifted(id, monitor.isDrifted);
      this.policy.onWarning?.(
        monitor.isDrifted
          ? `the question ${show(id)} has drifted: the upstream agrees with clearly fewer than ${monitor.target} of the model's answers. It is forwarded until they agree again, or a new model is loaded. Train one on what is logged from now on.`
          : `the upstream agrees with the model on ${show(id)} again, so it is answered here.`,
      );
    }
  }

  async #log(line: string): Promise<void> {
    try {
      await this.policy.onLog?.(line);
      this.metrics.count("log_lines_total", { result: "written" });
    } catch (error) {
      this.metrics.count("log_lines_total", { result: "lost" });
      this.policy.onWarning?.(`the log is losing lines: ${messageOf(error)}`);
    }
  }
}
