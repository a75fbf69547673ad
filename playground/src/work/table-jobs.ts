// The jobs of the table page.
import { choice, Engine, InputError } from "skycmd";
import {
  type Inferred,
  type OpenedTable,
  openTable,
  type Progress,
  renderReport,
  trainQuestions,
  trainRecords,
  trainRows,
} from "skycmd/train";
import { nameAsControl } from "../control-names.js";
import { messageOf } from "../format.js";
import { givenIn, type Plan, type Settings, type Source, type Table } from "../table/setup.js";
import { described, type Offer, offerFor, recordsOf } from "./open-choice.js";

type Emit = (progress: Progress) => void;

/** A run's progress gives this share of its bar to an encoder's download. */
const DOWNLOAD_SHARE = 0.05;
/** The rows that a round of labelling offers, and looks at. An encoder takes milliseconds for each. */
const ROUND = { rows: 20, sample: 5000, sampleWithEncoder: 500 };
/** The model picks this many of them. Only rows drawn at random set thresholds, and with fewer of those it answers much later. */
const PICKED = 12;

/** Two 32-bit FNV-style hashes. `crypto.subtle` is missing on plain HTTP, and cannot read a stream. */
async function fingerprint(file: File): Promise<string> {
  let [first, second] = [0x811c9dc5, 0x01000193];
  const reader = file.stream().getReader();
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    for (const byte of chunk.value) {
      first = Math.imul(first ^ byte, 0x01000193);
      second = Math.imul(second ^ byte, 0x5bd1e995) ^ (second >>> 15);
    }
  }
  return [file.size, first >>> 0, second >>> 0].join("-");
}

const open = ({
  source: { file, encoding, sheet, header },
  labels,
}: Pick<Plan, "source" | "labels">): Promise<OpenedTable> => openTable(file, { encoding, sheet, header, labels });

export async function peekTable(source: Source): Promise<Table> {
  const table = await open({ source });
  const { sheets, sheet, header } = table;
  const requests = source.asRows ? undefined : table.requests;
  const { columns, rowCount, firstRows, values } = requests ?? table;
  const key = `${await fingerprint(source.file)}:${sheet ?? ""}`;
  return {
    source: { ...source, sheet },
    key,
    columns,
    rowCount,
    firstRows,
    values,
    sheets,
    header,
    isRequests: Boolean(requests),
  };
}

/** Only a list of all the inputs makes training read a column that it would leave out. */
async function settle(table: OpenedTable, { options: given, forced, descriptions }: Plan) {
  const options = descriptions?.length
    ? { ...given, questions: described(await table.infer(given), descriptions) }
    : given;
  if (forced.length === 0) return { options };
  const unforced = await table.infer(options);
  const inputs = [...new Set([...unforced.inputs.map(({ name }) => name), ...forced])];
  return { options: { ...options, inputs }, unforced };
}

/** Given such a list, training says of every other column only that it was not asked for. */
function withReasons(found: Inferred, unforced: Inferred = found): Inferred {
  const reasons = new Map(unforced.left_out.map(({ name, reason }) => [name, reason]));
  return {
    ...found,
    left_out: found.left_out.map(({ name, reason }) => ({ name, reason: reasons.get(name) ?? reason })),
  };
}

export async function inferTable(plan: Plan) {
  const table = await open(plan);
  const { options, unforced } = await settle(table, plan);
  const found = await table.infer(options);
  return {
    ...withReasons(found, unforced),
    warnings: [...new Set([...found.warnings, ...(unforced?.warnings ?? [])])],
  };
}

export interface Training extends Plan {
  targetAccuracy: number;
  /** A model that lends its encoder. */
  encoder?: Uint8Array;
}

/** What a model of requests turned out to read and answer. */
function inferredFrom(engine: Engine, compared: Inferred["compared"]): Inferred {
  const { inputs, questions } = engine.info();
  const asked = questions.map(({ id, type, keys, instructions }) => ({ id, type, values: keys, reason: instructions }));
  return { inputs, compared, questions: asked, left_out: [], skipped: [], notes: [] };
}

async function fit(table: OpenedTable, plan: Plan, options: Omit<Parameters<OpenedTable["train"]>[0], "validation">) {
  if (table.requests && !plan.source.asRows) {
    const made = await table.requests.train(options);
    return { ...made, summary: { ...made.summary, inferred: inferredFrom(made.engine, made.summary.compared) } };
  }
  if (!plan.offered) return table.train(options);
  const inferred = await table.infer(options);
  const made = await trainRecords(await recordsOf(table, plan, inferred), options);
  return { ...made, summary: { ...made.summary, inferred: { ...inferred, compared: made.summary.compared } } };
}

async function train(table: OpenedTable, job: Training, encoder: Engine | undefined, onProgress: Emit) {
  const { options, unforced } = await settle(table, job);
  const { bytes, engine, summary } = await fit(table, job, {
    ...options,
    targetAccuracy: job.targetAccuracy,
    // With one precision for the model and its encoder, the file can be written again for another target.
    ...(encoder && { encoder, precision: "q8_0" }),
    onProgress,
  });
  const report = renderReport(summary, `Report on ${job.source.file.name}`);
  return {
    engine,
    trained: { bytes, report, summary: { ...summary, inferred: withReasons(summary.inferred, unforced) } },
  };
}

export async function trainTable(job: Training, emit: Emit) {
  return (await train(await open(job), job, job.encoder && (await Engine.load(job.encoder)), emit)).trained;
}

interface Round extends Awaited<ReturnType<OpenedTable["pick"]>> {
  trained?: Awaited<ReturnType<typeof trainTable>>;
  fault?: string;
}

/** Trains on the labels so far, if `trains`, and picks the rows to label next. It gives rows even if training fails. */
export async function labelRound(
  job: Training & { label: string; skip: number[]; trains: boolean },
  emit: Emit,
): Promise<Round> {
  const { label, skip, options } = job;
  const table = await open(job);
  const encoder = job.encoder && (await Engine.load(job.encoder));
  const wanted = { label, skip, count: ROUND.rows, dateOrder: options.dateOrder, decimal: options.decimal };
  async function pick(engine?: Engine): Promise<Round> {
    if (!engine) return table.pick(wanted);
    const { rows: picked, coverage } = await table.pick({
      ...wanted,
      engine,
      count: PICKED,
      sample: encoder ? ROUND.sampleWithEncoder : ROUND.sample,
      onProgress: ({ fraction }) => emit({ stage: "picking the next rows", fraction }),
    });
    const taken = [...skip, ...picked.map(({ number }) => number)];
    const { rows: drawn } = await table.pick({ ...wanted, skip: taken, count: ROUND.rows - picked.length });
    // In turns, as the next round may come before these run out.
    return { coverage, rows: [...picked.flatMap((row) => [row, ...drawn.splice(0, 1)]), ...drawn] };
  }
  let trained: Round["trained"];
  try {
    if (!job.trains) {
      // A cross-encoder, which came in a model that compares, can make nothing of names alone.
      const readsNames = encoder && encoder.info().inputs.length === 1;
      const byNames = readsNames
        ? await trainQuestions(options.questions ?? {}, { encoder, onProgress: emit })
        : undefined;
      return { rows: (await pick(byNames?.engine)).rows };
    }
    const made = await train(table, job, encoder, emit);
    trained = made.trained;
    return { ...(await pick(made.engine)), trained };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { ...(await pick()), trained, fault: error.message };
  }
}

/** A cross-encoder goes into a model only with some pairs. Nothing that is learned from these is used. */
const SOME_PAIRS = ["red", "tall", "quiet", "round", "early", "wooden"].flatMap((word) =>
  [true, false].map((fits) => ({ query: `a ${word} thing`, passage: `this is ${fits ? word : "plain"}`, fits })),
);
const AS_PAIRS = {
  label: "fits",
  inputs: ["query", "passage"],
  kinds: { query: "text", passage: "text" },
  compare: [["query", "passage"]],
} as const;

/** Downloads an encoder, and gives the smallest model that holds it. */
export async function fetchEncoder(name: string, emit: Emit): Promise<Uint8Array> {
  const onProgress = ({ stage, fraction }: Progress): void => {
    const [, file, total] = /^downloading (.*) \((\d+) MB\)$/.exec(stage) ?? [];
    const share = file ? fraction / DOWNLOAD_SHARE : 1;
    const text = file ? `${Math.round(share * Number(total))} of ${total} MB (${file})` : "preparing the encoder";
    emit({ stage: text, fraction: share });
  };
  try {
    const options = { encoder: name, precision: "q8_0", onProgress } as const;
    const ofPairs = () => trainRows(SOME_PAIRS, { ...options, ...AS_PAIRS });
    if (name === "relevance") return (await ofPairs()).bytes;
    const made = await trainQuestions({ any: choice("", { yes: null, no: null }) }, options).catch((error) =>
      messageOf(error).startsWith("a cross-encoder") ? ofPairs() : Promise.reject(error),
    );
    return made.bytes;
  } catch (error) {
    // The library's advice is about environment variables and folders, which a page does not have.
    const cause = messageOf(error).replace(/ (Check|Give english)\b.*$/s, "");
    throw new Error(`${cause} Check ${nameAsControl("encoder")} and your connection, and try again.`);
  }
}

export const readRows = async ({ source, numbers }: { source: Source; numbers: number[] }) =>
  (await open({ source })).rows(numbers);

export const writeLabelled = async (job: Pick<Plan, "source" | "labels">): Promise<string> => (await open(job)).toCsv();

/** A table as CSV, with a model's answers. There is no text for a workbook of several sheets until one is chosen. */
export async function answerTable({
  source,
  model,
  settings,
  offer,
}: {
  source: Source;
  model: Uint8Array;
  settings: Settings;
  /** For an open choice. */
  offer?: Offer;
}) {
  const { dateOrder, decimal } = givenIn(settings) as Plan["options"];
  const warnings: string[] = [];
  const table = await open({ source });
  const { sheets, header } = table;
  if (sheets.length > 1 && source.sheet === undefined) return { sheets, warnings };
  const engine = await Engine.load(model);
  if (table.requests)
    throw new InputError(
      `${source.file.name} holds requests that have their answers. Give a table, with a column for each input.`,
    );
  const offering = offer && offerFor(table, engine, offer);
  const onWarning = (own: string) => warnings.push(own);
  const text = await table.toCsv({ engine, dateOrder, decimal, shortlist: true, offer: offering?.offer, onWarning });
  return { sheets, header, warnings, text, note: offering?.note };
}
