import type { AbstainReason } from "skycmd";

const REASONS: Record<AbstainReason["code"], (input?: string) => string> = {
  low_confidence: () => "it is not sure enough",
  out_of_range: (input = "a number") => `${input} is far outside what it has seen`,
  unknown_category: (input = "value") => `it has never seen this ${input}`,
  missing_input: (input = "an input") => `${input} is missing`,
  unreadable_value: (input = "a value") => `it cannot read ${input}`,
  unfamiliar_text: () => "this is unlike the texts that it learned from",
  mixed_text: () => "the parts of this text say different things",
  negated: () => "the words behind its answer are negated",
  not_offered: () => "none of the options on offer seems to fit",
  out_of_scope: () => "this is out of scope",
  unknown_question: () => "it never learned this question",
  upstream_failed: () => "the model behind it failed",
  vetoed: () => "a rule forbade an answer",
};

/** Why a model abstained, as a clause that can follow "because". */
export const whyAbstained = ({ code, input, detail }: AbstainReason): string =>
  REASONS[code](input) + (detail ? ` (${detail})` : "");
