// The decision core as a model for the AI SDK's `experimental_decide`.
import { BusyError, InputError, show } from "../base/errors.js";
import type { Engine } from "../models/engine.js";
import { pairAsObject } from "../schema/answer.js";
import { parseJson } from "../schema/json.js";
import type { DecisionRequest } from "../schema/request-reader.js";
import { Decider, type Decision } from "./decider.js";
import { learningOf } from "./learning.js";
import { Metrics } from "./metrics.js";
import { type HandlerOptions, readAuditRate, readEngines } from "./options.js";
import { Turn } from "./turns.js";
import { warnOnConsole } from "./warnings.js";
import { type DecisionModel, readSdkResult, SdkReader, type SdkResult, toSdkAnswer } from "./wire/ai-sdk.js";

export interface DecisionModelOptions extends Pick<HandlerOptions, "onLog" | "auditRate" | "shadow" | "veto"> {
  /** The model that gets what the engine is not sure of. With none, such a question is refused. */
  fallback?: DecisionModel;
  /** Hears that a question has drifted, or that an audit or `onLog` has failed. The default is `console.warn`. */
  onWarning?: (message: string) => void;
  /** Keeps an audit alive after the answer, on a host that would otherwise stop it. */
  waitUntil?: (audit: Promise<unknown>) => void;
}

type Engines = Engine | readonly Engine[] | undefined;

const OWN_TYPES = ["choice", "score", "boolean"] as const;
const NEVER_ABORTED = { aborted: false };
/** What makes the AI SDK take an error for one of a provider's that it may retry. */
const RETRYABLE = { [Symbol.for("vercel.ai.error.AI_APICallError")]: true, isRetryable: true, statusCode: 503 };

function checkOptions({ fallback, onLog, shadow }: DecisionModelOptions, hasEngine: boolean): void {
  if (fallback !== undefined && typeof fallback?.doDecide !== "function") {
    throw new InputError(
      `"fallback" must be a decision model, such as openai.decisionModel("…"), but is ${show(fallback)}.`,
    );
  }
  if (fallback) return;
  if (!hasEngine) throw new InputError(`there is nothing to answer with. Give an engine or a "fallback".`);
  if (onLog || shadow)
    throw new InputError(`"${onLog ? "onLog" : "shadow"}" needs the answers of a "fallback". Give one.`);
}

function resultOf(ids: string[], { source, reason, model, answers, tokens }: Decision): SdkResult {
  const abstentions = answers.map((answer) => answer?.abstain);
  const skycmd: Record<string, unknown> = reason ? { source, reason } : { source };
  if (abstentions.some(Boolean)) skycmd.abstainReasons = pairAsObject(ids, abstentions);
  const vetoes = answers.map((answer) => answer?.veto);
  if (vetoes.some(Boolean)) skycmd.vetoes = pairAsObject(ids, vetoes);
  return {
    answers: pairAsObject(ids, answers.map(toSdkAnswer)),
    usage: { inputTokens: tokens[0], outputTokens: tokens[1] },
    warnings: [],
    providerMetadata: { skycmd },
    response: { modelId: model as string },
  };
}

const forwardedResult = (result: SdkResult, reason: Decision["reason"]): SdkResult => ({
  ...result,
  providerMetadata: { ...result.providerMetadata, skycmd: { source: "upstream", reason } },
});

/**
 * Answers what `engine` is sure of, and passes the rest to `fallback`. With no engine yet, it only forwards and logs.
 * A function is called for each decision, so it can swap the engine.
 */
export function decisionModel(engine: Engines | (() => Engines), options: DecisionModelOptions = {}): DecisionModel {
  const { fallback, onLog, shadow, waitUntil, onWarning = warnOnConsole() } = options;
  const listed = (given: Engines): readonly Engine[] => (Array.isArray(given) ? given : given ? [given as Engine] : []);
  const engines = readEngines(typeof engine === "function" ? () => listed(engine()) : listed(engine), "the engine");
  const learning = learningOf(engine);
  checkOptions(options, engines().length > 0 || learning !== undefined);
  const auditRate = readAuditRate(options.auditRate, learning);
  const policy = {
    engines,
    hasUpstream: Boolean(fallback),
    auditRate,
    maxForwards: Infinity,
    learning,
    shadow,
    veto: options.veto,
    onLog,
    onWarning,
  };
  const decider = new Decider(policy, new Metrics());
  const reader = new SdkReader();
  const onUnsound = (fault: string): void => {
    if (decider.hasVeto) throw new InputError(`the veto cannot judge the fallback's answers: ${fault}`);
    onWarning(`the fallback's answers cannot be learned from: ${fault}`);
  };
  const background = waitUntil && { waitUntil };
  return {
    specificationVersion: "v4",
    provider: "skycmd",
    modelId: engines()[0]?.runtime.model.definition.name ?? fallback?.modelId ?? "",
    supportedQuestionTypes: [...new Set([...OWN_TYPES, ...(fallback?.supportedQuestionTypes ?? [])])],
    async doDecide(call) {
      let request: DecisionRequest;
      try {
        request = reader.read(call);
      } catch (error) {
        if (!(fallback && error instanceof InputError) || decider.hasVeto) throw error;
        return forwardedResult(await fallback.doDecide(call), "unsupported");
      }
      const askUpstream = async (isAudit: boolean) => {
        // The caller may change its state, or end its signal, while an audit is under way.
        if (typeof request.state !== "string") request.state = snapshotOf(request.state);
        const own = isAudit
          ? { ...call, ...structuredClone({ state: call.state, questions: call.questions }), abortSignal: undefined }
          : call;
        const result = await (fallback as DecisionModel).doDecide(own);
        const response = { modelId: fallback?.modelId, ...result.response };
        return { ...readSdkResult(request.questions, { ...result, response }, onUnsound), result };
      };
      const turn = new Turn(call.abortSignal ?? NEVER_ABORTED);
      const decision = await decider
        .decide({ request, characters: 1, turn, askUpstream, background })
        .catch((error) => {
          call.abortSignal?.throwIfAborted();
          throw error instanceof BusyError ? Object.assign(error, RETRYABLE) : error;
        });
      if (decision.response) return forwardedResult(decision.response.result, decision.reason);
      const ids = request.questions.list.map(({ id }) => id);
      return resultOf(ids, decision);
    },
  };
}

const snapshotOf = (state: unknown): unknown =>
  parseJson(JSON.stringify(state, (_key, value) => (value instanceof Map ? Object.fromEntries(value) : value)));
