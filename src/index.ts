export { InputError } from "./base/errors.js";
export { nameOptions, type OptionNamer } from "./base/option-names.js";
export { version } from "./base/version.js";
export { UnknownQuestionError } from "./models/catalog.js";
export { type AskOptions, Engine } from "./models/engine.js";
export type { ModelInfo } from "./models/info.js";
export type { TargetPoint } from "./models/policy.js";
export type { EngineOptions } from "./models/runtime.js";
export type { ModelSource } from "./models/source.js";
export { PromptTooLongError } from "./models/too-long.js";
export type {
  AbstainReason,
  Answer,
  AnswersTo,
  AnyAnswer,
  Attribution,
  ChoiceAnswer,
  Explained,
  NoulAnswer,
  ScoreAnswer,
} from "./schema/answer.js";
export type { Legal } from "./schema/legal.js";
export {
  type ChoiceQuestion,
  choice,
  type NoulQuestion,
  noul,
  type Question,
  type Questions,
  type QuestionType,
  type ScoreQuestion,
  score,
} from "./schema/question.js";
export { type DecisionRecord, validateRecord } from "./schema/record.js";
export { type SystemOneRequest, type SystemOneResponse, validateRequest } from "./schema/request.js";
export type { State } from "./schema/state.js";
export type { Veto, VetoContext } from "./schema/veto.js";
