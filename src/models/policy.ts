// How a question's scores become an answer. It is plain data, kept in the model file, and only decide.ts applies it.

/** A threshold that no probability reaches. */
export const NEVER = 2;

/** What is measured of an answer about a text, besides its probability. */
export const noSignals = () => ({
  /** Of the calibrated logits: the lead of the greatest over the mean of the others, and over the next. */
  top_logit: 0,
  margin: 0,
  /** How new the text's words are to training's rows, and to those of the answer's label, from 0 to 1. */
  unknown: 0,
  unseen: 0,
  /** How much likelier its n-grams are in training's texts than in general English. */
  topicality: 0,
  /** With an encoder: the greatest cosine of its vector with a label's mean. */
  nearness: 0,
  /** The share of the evidence for the answer that lies in negated words, which its label's rows do not negate. */
  negated: 0,
  /** The certainty of the surest part of the text that says something else. */
  dissent: 0,
});

export type Signals = ReturnType<typeof noSignals>;
export type Signal = keyof Signals;

/** A logistic model of a text being on a known subject. Its score is the weighted sum of the signals. */
export interface Familiarity {
  weights: [Signal, number][];
  /** Under this score, an answer abstains whatever its probability. */
  from?: number;
  /** Added to the score, it gives the log-odds. Absent where no share of unknown subjects is allowed for. */
  bias?: number;
}

/** A point at which a question can be answered. */
export interface Exit {
  /** Its logits are the weighted sum of those of these heads, over the temperature. */
  mix: [head: string, weight: number][];
  temperature: number;
  /** Whether it runs an encoder. Then it needs a text, and also gets what the exit before would abstain on. */
  encoder?: boolean;
  familiarity?: Familiarity;
}

/** What one target accuracy gives, on the rows that were held out in training. */
export interface TargetPoint {
  target_accuracy: number;
  /** Whether the count of held-out mistakes shows the target to hold. Otherwise it is estimated. */
  assured: boolean;
  coverage: number;
  /** Null if no row is answered. */
  answered_accuracy: number | null;
  abstain_below: number[];
  shortlist_from?: number[];
}

/** What is known of an open choice's learned options, by their index. */
export interface OpenChoice {
  /** The one that means "none of these", and those that have no rows and so count as new. */
  none?: number;
  untaught: number[];
  /** Set where it is open only for their sake. It then takes the options that a closed choice would. */
  listed_only?: boolean;
}

/** The head of an open choice's "none of these". */
export const NONE_HEAD = "none";

export interface Policy {
  /** The cheapest first. */
  exits: Exit[];
  /** τ: it is answered at the first exit whose top probability reaches this. At 1 it always takes the last. */
  exit_threshold: number;
  /**
   * For each option, the chance of being right under which an answer that picks it abstains. An open choice has one more,
   * which holds for every answer to a request that has a new option.
   */
  abstain_below: number[];
  /** The probability from which an option is on the shortlist. An open choice has a second, for such requests. */
  shortlist_from?: number[];
  open?: OpenChoice;
  /** The target that those thresholds are for, and the thresholds of others, lowest first. Games have neither. */
  target_accuracy?: number;
  target_curve?: TargetPoint[];
  /** The option that stands for "none of these". */
  out_of_scope?: number;
  /** The option that most rows have, and so a text that says nothing gets. It rests on no words. */
  default_option?: number;
  /** From these levels of the signals `negated` and `dissent`, an answer abstains. Without one, that is not looked at. */
  negated_from?: number;
  mixed_from?: number;
  /** Whether it is a tag, which is true of a text if it is true of any part. */
  is_tag?: boolean;
  /** Whether texts of several parts are usual, so that an encoder is spared them. */
  has_parts?: boolean;
  /** Whether it only learned to choose among legal options, so that the others' logits mean nothing. */
  legal_only?: boolean;
  /** The inputs that training's states always had. Format 1 does not say. */
  required?: string[];
}

/** An exit that takes one head's logits. */
export const exitOf = (head: string, temperature = 1): Exit => ({ mix: [[head, 1]], temperature });
