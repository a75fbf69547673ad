import { InputError } from "../base/errors.js";

/** A question and its state make more tokens than the model reads. */
export class PromptTooLongError extends InputError {
  override name = "PromptTooLongError";

  constructor(
    message: string,
    readonly tokens: number,
    readonly limit: number,
  ) {
    super(message);
  }
}
