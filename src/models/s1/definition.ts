import type { QuestionType } from "../../schema/question.js";
import type { ModelDefinition, TrainedQuestion } from "../definition.js";
import type { S1Shape } from "./shape.js";
import type { TokenTable } from "./tokenizer.js";

export const S1_HEAD = "s1";

export interface PromptRules {
  cls: number;
  sep: number;
  mask: number;
  /** The tokens that a question's head and options should share. */
  headBudget: number;
}

export interface S1Question extends TrainedQuestion {
  /** The tokens that its training states had, as base64 with a bit for each id. A state of other tokens abstains. */
  state_tokens: string;
}

/** All of an s1 model but its weights. One from elsewhere has no questions, inputs or training. */
export interface S1Definition extends ModelDefinition {
  questions: S1Question[];
  shape: S1Shape;
  table: TokenTable;
  rules: PromptRules;
  /** The length to which the `truncate` option cuts a prompt. */
  cutLength: number;
  /** Whether texts are put in NFC, as a Laya folder may ask. llama.cpp never does. */
  composes: boolean;
  /** By `type` or `type.bucket`. */
  temperatures: Map<string, number>;
  /** Added to a score's logits, by `levels.level`. */
  scoreBiases: Map<string, number>;
  /** The ids that only other programs use, by their key after `tokenizer.ggml.`. */
  otherIds: Map<string, number>;
}

/** llama.cpp keeps a temperature for each type and range of option counts. */
export const bucketOf = (type: QuestionType, options: number): string =>
  `${type}.${options <= 2 ? "2" : options <= 5 ? "3_5" : options <= 10 ? "6_10" : "11"}`;

export const temperatureOf = (temperatures: ReadonlyMap<string, number>, type: QuestionType, options: number): number =>
  temperatures.get(bucketOf(type, options)) ?? temperatures.get(type) ?? 1;

export const packTokenSet = (bits: Uint8Array): string =>
  btoa(Array.from(bits, (byte) => String.fromCharCode(byte)).join(""));

export const unpackTokenSet = (text: string): Uint8Array =>
  Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
