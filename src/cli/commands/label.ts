import { existsSync } from "node:fs";
import { InputError, listNames } from "../../base/errors.js";
import { count } from "../../base/format.js";
import { splitLines } from "../../data/lines.js";
import { locationOf } from "../../data/table.js";
import { Labeller, type LabelOptions, type SavedLabel } from "../../labelling/labeller.js";
import { FILE_KINDS, SAVED_LABELS_KEY } from "../../node/file-kinds.js";
import { readHead } from "../../node/output-guard.js";
import { readText } from "../../node/read.js";
import { LogFile } from "../../node/serve/log-file.js";
import { destinationOf } from "../../node/write.js";
import { renderQuestions } from "../../schema/question.js";
import { openFiles } from "../flags/data-options.js";
import { commaList } from "../flags/parsers.js";
import { readQuestions } from "../flags/questions.js";
import { guardFiles } from "../guard.js";
import { note, warn } from "../print/output.js";
import { withProgress } from "../print/progress.js";
import { type RowsFlags, rowsOutput } from "../print/rows-file.js";

interface LabelFlags
  extends RowsFlags,
    Pick<LabelOptions, "upstream" | "upstreamApi" | "upstreamModel" | "concurrency" | "maxRows"> {
  out: string;
  questions: string;
  inputs?: string[];
  ignore?: string[];
  upstreamTimeout?: number;
  force?: boolean;
}

const SAVED_VERSION = 1;
const INTERRUPTED = 130;

/** A line that a crash tore is passed over, and its row is asked about again. */
async function readSaved(path: string): Promise<SavedLabel[]> {
  const saved: SavedLabel[] = [];
  for await (const lines of existsSync(path) ? splitLines(readText(path), path) : []) {
    for (const { text } of lines) {
      let line: SavedLabel & Record<string, unknown>;
      try {
        line = JSON.parse(text);
      } catch {
        continue;
      }
      if (Number(line?.[SAVED_LABELS_KEY]) > SAVED_VERSION)
        throw new InputError(`${path} is from a later skycmd. Update skycmd.`);
      if (line?.[SAVED_LABELS_KEY] === SAVED_VERSION) saved.push(line);
    }
  }
  return saved;
}

async function keepEarlierLabels(labeller: Labeller, path: string, flags: LabelFlags): Promise<void> {
  if (!existsSync(flags.out) || !FILE_KINDS.labels.matches(await readHead(flags.out))) return;
  const [{ table }] = await openFiles(
    [flags.out],
    labeller.added,
    { ...flags, sheet: undefined, encoding: flags.out.includes(".json") ? undefined : flags.encoding },
    true,
  );
  const orphan = await labeller.adopt(table);
  if (!orphan || flags.force) return;
  throw new InputError(
    `${locationOf(table, orphan.number)}: this row is not in ${path}, so its label would be lost. Give --out another file, or add --force to replace it.`,
  );
}

export async function labelCommand(path: string, flags: LabelFlags): Promise<void> {
  const { out, upstreamTimeout } = flags;
  if (path === "-" || (await destinationOf(out)).isStream)
    throw new InputError("a run must be able to resume, so its input and --out must be files. Save the rows first.");
  const savedPath = `${out}.answers`;
  await guardFiles([{ path: savedPath, option: "out", kind: FILE_KINDS.savedLabels }]);
  const questions = await readQuestions(flags.questions);
  const [inputs, ignore] = [flags.inputs, flags.ignore].map((names = []) => names.flatMap(commaList));
  const ids = renderQuestions(questions).map(({ id }) => id);
  const [{ table }] = await openFiles([path], [...inputs, ...ignore, ...ids], flags, true);
  const write = rowsOutput(table, flags);

  const interrupt = new AbortController();
  let journal: Promise<LogFile> | undefined;
  const labeller = await withProgress(async (onProgress) => {
    const labeller = await Labeller.open(table, {
      ...flags,
      ...{ questions, inputs, ignore, onProgress },
      upstreamKey: process.env.SKYCMD_UPSTREAM_KEY,
      upstreamTimeoutMs: upstreamTimeout && Math.round(1000 * upstreamTimeout),
      saved: await readSaved(savedPath),
      signal: interrupt.signal,
      async onLabels(labels) {
        journal ??= LogFile.open(savedPath);
        const lines = labels.map((label) => JSON.stringify({ [SAVED_LABELS_KEY]: SAVED_VERSION, ...label }));
        await (await journal).append(lines.join("\n"));
      },
    });
    await keepEarlierLabels(labeller, path, flags);
    note(`Sending ${listNames(labeller.inputs)} to ${new URL(flags.upstream).host}.`);
    // A second signal ends the process at once.
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => interrupt.abort());
    await labeller.ask();
    return labeller;
  });
  const { summary } = labeller;
  if (summary.stopped && summary.requests === 0) throw new InputError(summary.stopped);
  await write(labeller.added, labeller.rows());
  for (const line of table.notes) note(line);
  warn(summary.warnings);
  note(
    `Wrote ${out}: ${count(summary.labelled)} of ${count(summary.rows)} rows have labels. This run made ${count(summary.requests)} requests, of ${count(summary.input_tokens)} input and ${count(summary.output_tokens)} output tokens.`,
  );
  if (summary.stopped) throw new InputError(`${summary.stopped} Run the same command to go on.`);
  if (interrupt.signal.aborted) process.exitCode = INTERRUPTED;
}
