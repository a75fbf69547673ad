import { fraction } from "../base/errors.js";
import { checkPrecision, type Precision } from "../gguf/precision.js";
import { type Answer, type AnswersTo, type AnyAnswer, type Explained, toAnswers } from "../schema/answer.js";
import { responseText } from "../schema/answer-text.js";
import { parseJson } from "../schema/json.js";
import type { Legal } from "../schema/legal.js";
import { type Questions, renderQuestions } from "../schema/question.js";
import { checkState, readRequest, type SystemOneRequest, type SystemOneResponse } from "../schema/request.js";
import type { State } from "../schema/state.js";
import { checkVeto } from "../schema/veto.js";
import { describeModel, type ModelInfo } from "./info.js";
import { readModelFile, startModel } from "./open.js";
import { type EngineOptions, type Extras, Runtime } from "./runtime.js";
import { locateModel, type ModelSource, readModel } from "./source.js";
import { chooseTarget, noTargets, overrideThresholds } from "./thresholds.js";

export interface AskOptions<Asked extends Questions = Questions> {
  /** The options that each question may take this time. The others get a probability of 0. */
  legal?: Legal<Asked>;
  /** Gives each choice a `shortlist`. */
  shortlist?: boolean;
}

/** A loaded model. */
export class Engine {
  readonly #runtime: Runtime;

  private constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** @internal For the other layers of this package. It is left out of the published types. */
  get runtime(): Runtime {
    return this.#runtime;
  }

  /** In Node, `source` may be a path, a Laya folder or the name of a shipped model. In a browser, a string is a URL. */
  static async load(source: ModelSource, options: EngineOptions = {}): Promise<Engine> {
    if (options.exitThreshold !== undefined) fraction("the exit threshold", options.exitThreshold);
    if (options.targetAccuracy !== undefined) fraction("the target accuracy", options.targetAccuracy);
    if (options.veto !== undefined) checkVeto(`"veto"`, options.veto);
    try {
      const bytes = await readModel(source);
      const file = await readModelFile(bytes);
      const { questions } = file.definition;
      if (options.targetAccuracy !== undefined) {
        if (questions.length === 0) throw noTargets();
        for (const question of questions) chooseTarget(question, options.targetAccuracy);
      }
      if (options.abstainBelow !== undefined && questions.length > 0)
        overrideThresholds(questions, options.abstainBelow);
      return new Engine(new Runtime(await startModel(file, options), bytes, { ...options }));
    } catch (error) {
      throw locateModel(source, error);
    }
  }

  /** Answers questions about a state. Without questions, it answers every one that the model learned. */
  ask(state: State, questions?: undefined, options?: AskOptions): Record<string, AnyAnswer>;
  ask<const Asked extends Questions>(
    state: State,
    questions: Asked,
    options?: AskOptions<NoInfer<Asked>>,
  ): AnswersTo<Asked>;
  ask(state: State, questions?: Questions, options?: Extras): Record<string, Answer> {
    return this.#answer(state, questions, options);
  }

  /** The same answers as `ask`, each with an `explanation`. It takes as long as some dozens of answers. */
  explain(state: State, questions?: undefined, options?: AskOptions): Record<string, Explained<AnyAnswer>>;
  explain<const Asked extends Questions>(
    state: State,
    questions: Asked,
    options?: AskOptions<NoInfer<Asked>>,
  ): { [Id in keyof Asked]: Explained<AnswersTo<Asked>[Id]> };
  explain(state: State, questions?: Questions, options?: Extras): Record<string, Answer> {
    return this.#answer(state, questions, { ...options, explain: true });
  }

  #answer(state: State, questions: Questions | undefined, extras: Extras | undefined): Record<string, Answer> {
    checkState(state);
    const asked = questions === undefined ? undefined : renderQuestions(questions);
    return toAnswers(this.#runtime.answer(state, asked, extras));
  }

  /** A `/v1/systemone` request to its response. JSON text keeps the order of its keys, which an object may not. */
  systemOne(request: SystemOneRequest): SystemOneResponse;
  systemOne(request: string): string;
  systemOne(request: SystemOneRequest | string): SystemOneResponse | string {
    const isText = typeof request === "string";
    const { state, questions } = readRequest(isText ? parseJson(request) : request);
    const answers = this.#runtime.answer(state, questions);
    const { definition, tokens } = this.#runtime.model;
    if (isText) return responseText(definition.name, answers, tokens);
    return { model: definition.name, answers: toAnswers(answers), usage: { input_tokens: tokens, output_tokens: 0 } };
  }

  /** The model as a GGUF file at another precision. */
  convert(precision: Precision): Uint8Array {
    return this.#runtime.model.convert(checkPrecision(precision));
  }

  info(): ModelInfo {
    return describeModel(this.#runtime.model, this.#runtime.bytes.length);
  }
}
