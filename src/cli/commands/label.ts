import { InputError, listNames } from "../../base/errors.js";
import { count } from "../../base/format.js";
import { Labeller, type LabelOptions } from "../../labelling/labeller.js";
import { FILE_KINDS } from "../../node/file-kinds.js";
import { takeLock } from "../../node/lock.js";
import { destinationOf } from "../../node/write.js";
import { renderQuestions } from "../../schema/question.js";
import { openFiles, readQuestions } from "../flags/data-options.js";
import { commaList } from "../flags/parsers.js";
import { guardFiles } from "../guard.js";
import { LabelsFile } from "../print/labels-file.js";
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
  retryRefused?: boolean;
  force?: boolean;
}

const INTERRUPTED = 130;

async function label(path: string, file: LabelsFile, flags: LabelFlags): Promise<void> {
  const { out, upstreamTimeout, retryRefused } = flags;
  const questions = await readQuestions(flags.questions);
  const [inputs, ignore] = [flags.inputs, flags.ignore].map((names = []) => names.flatMap(commaList));
  const ids = renderQuestions(questions).map(({ id }) => id);
  const [{ table }] = await openFiles([path], [...inputs, ...ignore, ...ids], flags, true);
  // A bad name is refused before anything is paid for.
  rowsOutput(table, flags);
  await file.load();

  const interrupt = new AbortController();
  const labeller = await withProgress(async (onProgress) => {
    const labeller = await Labeller.open(table, {
      ...flags,
      ...{ questions, inputs, ignore, onProgress },
      upstreamKey: process.env.SKYCMD_UPSTREAM_KEY,
      upstreamTimeoutMs: upstreamTimeout && Math.round(1000 * upstreamTimeout),
      saved: file.history.answers.filter(({ label }) => label !== null || !retryRefused),
      signal: interrupt.signal,
      onLabels: (labels) => file.save(labels),
    });
    const edited = await file.editedRows(labeller);
    note(`Sending ${listNames(labeller.inputs)} to ${new URL(flags.upstream).host}.`);
    // A second signal ends the process at once.
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => interrupt.abort());
    await labeller.ask(edited);
    return labeller;
  });
  const { summary } = labeller;
  if (summary.stopped && summary.requests === 0) throw new InputError(summary.stopped);
  await file.write(labeller);
  for (const line of table.notes) note(line);
  if (labeller.refusals) summary.warnings.push(`${labeller.refusals} To ask about them again, add --retry-refused.`);
  warn(summary.warnings);
  note(
    `Wrote ${out}: ${count(summary.labelled)} of ${count(summary.rows)} rows have labels. This run made ${count(summary.requests)} requests, of ${count(summary.input_tokens)} input and ${count(summary.output_tokens)} output tokens.`,
  );
  if (summary.stopped) throw new InputError(`${summary.stopped} Run the same command to go on.`);
  if (interrupt.signal.aborted) process.exitCode = INTERRUPTED;
}

export async function labelCommand(path: string, flags: LabelFlags): Promise<void> {
  if (path === "-" || (await destinationOf(flags.out)).isStream)
    throw new InputError("a run must be able to resume, so its input and --out must be files. Save the rows first.");
  const savedPath = `${flags.out}.answers`;
  await guardFiles([{ path: savedPath, option: "out", kind: FILE_KINDS.savedLabels }]);
  const file = new LabelsFile(savedPath, flags);
  const unlock = await takeLock(flags.out);
  await label(path, file, flags).finally(unlock);
}
