import { at, InputError } from "../base/errors.js";
import { parseJson } from "../schema/json.js";
import { type DecisionRecord, validateRecord } from "../schema/record.js";
import { splitLines } from "./lines.js";

/** The built-in parser is much the faster, and ours says better what is wrong. */
export function parsePlainJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    parseJson(text);
    throw new InputError("not valid JSON.");
  }
}

/** Decision records, one to a line. */
export async function readRecords(pieces: AsyncIterable<string> | Iterable<string>): Promise<DecisionRecord[]> {
  const records: DecisionRecord[] = [];
  for await (const lines of splitLines(pieces)) {
    for (const { text, number } of lines)
      records.push(at(`line ${number}`, () => validateRecord(parsePlainJson(text))));
  }
  if (records.length === 0)
    throw new InputError("it holds no records. Give a file with one decision record on each line.");
  return records;
}
