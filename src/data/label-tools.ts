// The exports of labelling tools, as plain rows: the data, and a column for each thing that people were asked.
import { tally } from "../base/statistics.js";

type Fields = Record<string, unknown>;

export interface ToolRow {
  fields: Fields;
  /** It was skipped, rejected or not yet seen, which is not the same as having no tags. */
  unlabelled: boolean;
}

const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const itemsOf = (list: unknown): Fields[] => (Array.isArray(list) ? list.filter(isFields) : []);
const without = (row: Fields, isDropped: (key: string) => boolean): Fields =>
  Object.fromEntries(Object.entries(row).filter(([key]) => !isDropped(key)));

/** What most annotators said. A tie goes to the latest. */
function vote(answers: readonly unknown[]): unknown {
  const keyOf = (answer: unknown): string => String(Array.isArray(answer) ? answer.toSorted() : answer);
  const counts = new Map<string, number>();
  for (const answer of answers) tally(counts, keyOf(answer));
  const votes = (answer: unknown): number => counts.get(keyOf(answer)) ?? 0;
  return answers.toSorted((first, second) => votes(first) - votes(second)).at(-1);
}

function withVotes(data: Fields, answers: ReadonlyMap<string, unknown[]>): ToolRow {
  const labels = [...answers].map(([name, given]) => [name, vote(given)] as const);
  return {
    fields: { ...data, ...Object.fromEntries(labels) },
    unlabelled: labels.every(([, label]) => label === undefined),
  };
}

function labelStudio(task: Fields): ToolRow | undefined {
  if (!isFields(task.data) || !Array.isArray(task.annotations)) return undefined;
  if (!task.annotations.every((annotation) => Array.isArray(annotation?.result))) return undefined;
  if (task.annotations.length === 0 && !("predictions" in task || "project" in task || "id" in task)) return undefined;
  const annotations = itemsOf(task.annotations).filter(({ was_cancelled }) => !was_cancelled);
  const answers = new Map<string, unknown[]>();
  for (const { from_name, value } of annotations.flatMap(({ result }) => itemsOf(result))) {
    const { choices, rating, number, taxonomy } = isFields(value) ? value : ({} as Fields);
    const paths = Array.isArray(taxonomy) ? taxonomy.map((path) => [path].flat().join("/")) : undefined;
    const answer = choices ?? rating ?? number ?? paths;
    if (answer !== undefined) answers.set(String(from_name), [...(answers.get(String(from_name)) ?? []), answer]);
  }
  return { ...withVotes({ id: task.id, ...task.data }, answers), unlabelled: annotations.length === 0 };
}

/** `answer` is the verdict on the row's `label` or `accept`, unless it is itself what is to be learned. */
function prodigy(task: Fields, isWanted: (name: string) => boolean): ToolRow | undefined {
  const { answer } = task;
  if (answer !== "accept" && answer !== "reject" && answer !== "ignore") return undefined;
  if (!("_input_hash" in task || "_task_hash" in task || Array.isArray(task.accept))) return undefined;
  return {
    fields: without(task, (key) => /^(_.*|options|config|tokens|score|priority|answer)$/.test(key) && !isWanted(key)),
    unlabelled: answer === "ignore" || (answer === "reject" && !isWanted("answer")),
  };
}

function argilla({ id, fields, metadata, responses }: Fields): ToolRow | undefined {
  if (!isFields(fields) || !isFields(responses)) return undefined;
  const answers = Object.entries(responses).map(([name, given]): [string, unknown[]] => [
    name,
    itemsOf(given)
      .filter(({ status }) => (status ?? "submitted") === "submitted")
      .map(({ value }) => value),
  ]);
  return withVotes({ id, ...fields, ...(isFields(metadata) && { metadata }) }, new Map(answers));
}

const ARGILLA_OWN = /\.(responses|suggestion)(\.\w+)?$|^(status|_server_id|inserted_at|updated_at)$/;

/** As Argilla writes to the Hugging Face Hub: `label.responses`, `label.responses.users` and so on. */
function flatArgilla(row: Fields, isWanted: (name: string) => boolean): ToolRow | undefined {
  const keys = Object.keys(row).filter((key) => key.endsWith(".responses") && `${key}.users` in row);
  if (keys.length === 0) return undefined;
  const answers = keys.map((key): [string, unknown[]] => {
    const statuses = [row[`${key}.status`]].flat();
    const given = Array.isArray(row[key]) ? row[key] : [];
    return [
      isWanted(key) ? key : key.replace(/\.responses$/, ""),
      given.filter((_, index) => (statuses[index] ?? "submitted") === "submitted"),
    ];
  });
  return withVotes(
    without(row, (key) => ARGILLA_OWN.test(key) && !isWanted(key)),
    new Map(answers),
  );
}

/** The row as a plain one, if Label Studio, Prodigy or Argilla wrote it. doccano's rows are plain already. */
export function readToolRow(value: object, isWanted: (name: string) => boolean): ToolRow | undefined {
  const row = value as Fields;
  return labelStudio(row) ?? prodigy(row, isWanted) ?? argilla(row) ?? flatArgilla(row, isWanted);
}
