// The probabilities of a closed set of values, from the log-probabilities of the tokens that wrote one of them.
import { sum } from "../../base/statistics.js";
import { dig, listAt } from "./format.js";

/** A token may end inside a character, so texts here have a character for each byte. */
interface Token {
  text: string;
  probability: number;
}

export interface Step extends Token {
  /** The likeliest other tokens at this position. */
  rivals: Token[];
}

const byteText = (bytes: Iterable<number>): string => Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");

export const asBytes = (text: string): string => byteText(new TextEncoder().encode(text));

function readToken(entry: unknown): Token {
  const bytes = listAt(entry, "bytes");
  const text = bytes.length > 0 ? byteText(bytes.map(Number)) : asBytes(String(dig(entry, "token") ?? ""));
  return { text, probability: Math.exp(Math.min(0, Number(dig(entry, "logprob") ?? Number.NaN))) || 0 };
}

/** From a chat completion's `logprobs.content`. */
export const readSteps = (content: readonly unknown[]): Step[] =>
  content.map((entry) => {
    const token = readToken(entry);
    const rivals = listAt(entry, "top_logprobs").map(readToken);
    return { ...token, rivals: rivals.filter(({ text }) => text !== token.text) };
  });

/** Whether a value that begins so may be this JSON literal. */
const fits = (begun: string, literal: string): boolean =>
  literal.startsWith(begun) || (begun.startsWith(literal) && /^[\s,}]/.test(begun.slice(literal.length)));

/**
 * The steps wrote one of `literals` at the offset `start`. At each step, the tokens that lead to some literal share the
 * probability that is left. What follows a rival is unknown, so its literals get equal parts.
 */
export function probabilitiesOf(
  steps: readonly Step[],
  start: number,
  literals: readonly string[],
): number[] | undefined {
  const probabilities = literals.map(() => 0);
  let open = [...literals.keys()];
  let left = 1;
  let written = "";
  for (const step of steps) {
    const before = written;
    written += step.text;
    if (written.length <= start) continue;
    if (open.length <= 1) break;
    // A token may hold the punctuation before the value too.
    const lead = written.slice(before.length, start).replace(/\s/g, "");
    const leadsTo = ({ text }: Token): number[] => {
      const own = before.length > start ? before.slice(start) + text : text.trimStart();
      const begun = own.startsWith(lead) ? own.slice(lead.length).trimStart() : "";
      return begun === "" ? [] : open.filter((index) => fits(begun, literals[index]));
    };
    const kept = leadsTo(step);
    // A rival that rules nothing out is only another spelling, such as a lone quote.
    const rivals = step.rivals
      .map((rival) => ({ ...rival, indices: leadsTo(rival) }))
      .filter(({ indices }) => indices.length > 0 && indices.length < open.length);
    const total = step.probability + sum(rivals.map(({ probability }) => probability));
    if (kept.length === 0 || total === 0) return undefined;
    for (const { probability, indices } of rivals)
      for (const index of indices) probabilities[index] += (left * probability) / total / indices.length;
    left *= step.probability / total;
    open = kept;
  }
  if (open.length !== 1) return undefined;
  probabilities[open[0]] += left;
  return probabilities;
}
