import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { checkTracedDecision, checkTraceHead, type TraceHead, traceLines } from "../arena/traces.js";
import { at, InputError } from "../base/errors.js";
import { splitLines } from "../data/lines.js";
import { loadGame } from "../games/builtin.js";
import type { GameFault, Trace, TracedDecision } from "../games/fault.js";
import { nameOfPath, readText } from "../node/read.js";
import { writeAtomically } from "../node/write.js";
import { tryParse } from "../schema/json.js";

const quoted = (word: string): string => (/^[\w./:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** Writes a trace where it is in nobody's way, and returns a sentence on how to replay it. */
export async function keepTrace(trace: Trace, ref: string): Promise<string> {
  const path = join(tmpdir(), `skycmd-trace-${crypto.randomUUID().slice(0, 8)}.jsonl`);
  const game = ref.startsWith("file:") ? ` --game ${quoted(`./${relative(".", fileURLToPath(ref))}`)}` : "";
  // The mistake matters more than its trace.
  return writeAtomically(path, traceLines(trace)).then(
    () => `\nTo play it again: skycmd replay ${quoted(path)}${game}`,
    () => "",
  );
}

/** Does `work` with these games. If one of them makes a mistake, the error says how to get there again. */
export async function tracingFaults<Result>(refs: readonly string[], work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    const { trace } = error as GameFault;
    if (!(error instanceof InputError) || !trace || trace.decisions.length === 0) throw error;
    const games = await Promise.all(refs.map(loadGame));
    error.message += await keepTrace(trace, refs[games.findIndex(({ name }) => name === trace.game)]);
    throw error;
  }
}

function parseLine(text: string): unknown {
  const line = tryParse(text);
  if (line === undefined) throw new InputError("not valid JSON. Give a whole file from arena --trace.");
  return line;
}

/** The episodes of a file that `wanted` picks. Only one is in memory at a time. */
export async function* readTraces(path: string, wanted: (head: TraceHead) => boolean): AsyncGenerator<Trace> {
  let head: TraceHead | undefined;
  let decisions: TracedDecision[] | undefined;
  let left = 0;
  for await (const lines of splitLines(readText(path), nameOfPath(path))) {
    for (const { text, number } of lines) {
      const location = `${nameOfPath(path)}: line ${number}`;
      if (!head || left === 0) {
        head = at(location, () => checkTraceHead(parseLine(text)));
        left = head.decisions;
        decisions = wanted(head) ? [] : undefined;
      } else {
        left--;
        decisions?.push(at(location, () => checkTracedDecision(parseLine(text), decisions?.at(-1))));
      }
      if (left === 0 && decisions) yield { ...head, decisions };
    }
  }
  if (left > 0) {
    throw new InputError(`${nameOfPath(path)} is cut short: episode ${head?.episode} lacks ${left} of its decisions.`);
  }
}
