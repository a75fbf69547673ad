import { InputError } from "../base/errors.js";

const MAX_LINE_LENGTH = 16 * 2 ** 20;

export interface Line {
  text: string;
  /** From 1. */
  number: number;
}

/** The lines that are not blank, in batches as they arrive. One that passes the limit is refused while it is read. */
export async function* splitLines(
  pieces: AsyncIterable<string> | Iterable<string>,
  name: string,
): AsyncGenerator<Line[]> {
  let open = "";
  let number = 0;
  let afterReturn = false;
  const numbered = (texts: string[]): Line[] =>
    texts.map((text) => ({ text, number: ++number })).filter(({ text }) => text.trim() !== "");
  for await (const piece of pieces) {
    if (piece === "") continue;
    const texts = (afterReturn && piece[0] === "\n" ? piece.slice(1) : piece).split(/\r\n|\n|\r/);
    afterReturn = piece.endsWith("\r");
    texts[0] = open + texts[0];
    const long = texts.findIndex((text) => text.length > MAX_LINE_LENGTH);
    if (long >= 0) {
      throw new InputError(
        `${name}: line ${number + long + 1} is longer than the limit of ${MAX_LINE_LENGTH} characters. Put each item on its own line.`,
      );
    }
    open = texts.pop() as string;
    if (texts.length > 0) yield numbered(texts);
  }
  yield numbered([open]);
}
