// The kinds of file that commands write, each told by its content, since a name proves nothing.

import { EXPORT_MARK } from "../export/mark.js";
import { tryParse } from "../schema/json.js";
import { LOG_KEY } from "../schema/log.js";
import { isGameSource } from "../schema/record.js";

export interface FileKind {
  /** For a message: "this is not …". */
  name: string;
  /** `head` is the start of a file that is not empty. */
  matches(head: Buffer): boolean;
  /** It is added to, and not replaced. */
  appends?: boolean;
  /** Its command takes `-` for standard output. */
  prints?: boolean;
}

/** The first key of each answer that `label` saves. Its value is the version of the format. */
export const SAVED_LABELS_KEY = "skycmd_label";

const startOf = (head: Buffer): string => head.toString("utf8", 0, 4096);
const firstLines = (head: Buffer, count: number): string[] => head.toString().split("\n", count);

const has = <Key extends string>(value: unknown, ...keys: Key[]): value is Record<Key, unknown> =>
  typeof value === "object" && value !== null && keys.every((key) => Object.hasOwn(value, key));

function eachGameHas(value: unknown, ...keys: string[]): boolean {
  const games = has(value, "games") ? Object.values(value.games ?? {}) : [];
  return games.length > 0 && games.every((game) => has(game, ...keys));
}

/** A line that `ask` wrote. A hosted model's responses look alike, but it counts output tokens. */
function isResponse(value: unknown): boolean {
  if (has(value, "error")) return has(value.error, "code", "message", "type") && value.error.code === 400;
  if (!has(value, "model", "answers", "usage") || "state" in value) return false;
  return has(value.usage, "output_tokens") && value.usage.output_tokens === 0;
}

/** Members that the `--json` of a command has in every release. */
const RESULT_KEYS = {
  train: ["out", "file_bytes", "seconds", "warnings"],
  eval: ["rows", "questions", "warnings", "passed"],
  info: ["name", "family", "file_bytes", "n_blocks"],
  bench: ["game", "family", "median_us"],
  arena: ["model", "arch", "episodes", "veto", "games"],
  plan: ["ok", "verdict", "violations", "corrected"],
};
/** A replay may be too long to parse. */
const REPLAY_START = /^\{"game":"[^\n]*?","seed":\d+,"episode":\d+,"outcome":[^\n]*?"departure":/;

function isResult(head: Buffer): boolean {
  if (REPLAY_START.test(startOf(head)) || isResponse(tryParse(firstLines(head, 1)[0]))) return true;
  const value = tryParse(head.toString());
  if (Array.isArray(value)) return has(value[0], ...RESULT_KEYS.bench);
  if (eachGameHas(value, "file", "splits", "labels") || eachGameHas(value, "ok", "errors", "passed")) return true;
  return Object.values(RESULT_KEYS).some((keys) => has(value, ...keys));
}

/** A header, or a line of JSON, with columns that end so. A title or blank rows may stand above it. */
function hasColumns(head: Buffer, endings: readonly string[]): boolean {
  const columns = endings.map((part) => new RegExp(`_${part} *(":|"?([,;|\t\r]|$))`, "i"));
  // It is in its input's encoding. In UTF-16, the names' letters have a zero byte each.
  const isWide = [0xfffe, 0xfeff].includes(head[0] * 256 + head[1]);
  const lines = firstLines(isWide ? Buffer.from(head.filter(Boolean)) : head, 20);
  return lines.some((line) => !line.includes("\0") && columns.every((column) => column.test(line)));
}

/** Once someone has filled in a label, the file is their work. */
function isUnlabelledPicks(head: Buffer): boolean {
  const lines = head.toString().trimEnd().split(/\r?\n/);
  if (lines[0].startsWith("{")) return lines.every((line) => /_guess":"[^"]*","[^"]*":null\}$/.test(line));
  return /_guess"?[,;|\t][^,;|\t]+$/.test(lines[0]) && lines.slice(1).every((line) => /[,;|\t]("")?$/.test(line));
}

function isRecords(head: Buffer): boolean {
  const record = tryParse(firstLines(head, 1)[0]);
  return has(record, "src", "state", "target") && isGameSource(String(record.src));
}

/** A person's or a ground station's plan has the same format as a corrected one, and is told by its layout. */
function isPlan(head: Buffer): boolean {
  const text = head.toString();
  // Ground stations pad their numbers with zeros.
  if (text.startsWith("QGC WPL 110\n")) return !/\.\d*0\s/.test(text);
  const value = tryParse(text);
  if (has(value, "fileType", "groundStation")) return value.groundStation === "skycmd";
  return (
    has(value, "plan") && Array.isArray(value.plan) && text === `${JSON.stringify({ plan: value.plan }, null, 2)}\n`
  );
}

const hasLineWith = (head: Buffer, firstKey: string): boolean =>
  firstLines(head, 20).some((line) => line.startsWith(`{"${firstKey}":`));

/** A full disk or a crash may have torn the first line anywhere. */
const isLog = (head: Buffer): boolean => `{"${LOG_KEY}":`.startsWith(startOf(head)) || hasLineWith(head, LOG_KEY);

const REPORT_START = /^<!doctype html>\n<html lang="en"><head>.*\n.*content="default-src 'none'; style-src/;
const MAP_START = /^<svg [^\n]*<\/title>\n<style>\.halo \{ paint-order/;

export const FILE_KINDS = {
  model: {
    name: "a model",
    matches: (head) => startOf(head).startsWith("GGUF") && !startOf(head).includes("skycmd-checkpoint"),
  },
  // Training reads it before it writes it, and stops at one that is not of the same run.
  checkpoint: { name: "saved progress", matches: () => true },
  exported: {
    name: "an output of skycmd export",
    matches: (head) => startOf(head).includes(EXPORT_MARK),
    prints: true,
  },
  report: { name: "a report of skycmd", matches: (head) => REPORT_START.test(startOf(head)) },
  result: { name: "a JSON result of skycmd", matches: isResult, prints: true },
  predictions: {
    name: "an output of skycmd predict",
    matches: (head) => hasColumns(head, ["answer", "probability", "abstain"]),
    prints: true,
  },
  picks: { name: "an output of skycmd pick with no label filled in", matches: isUnlabelledPicks, prints: true },
  labels: { name: "an output of skycmd label", matches: (head) => hasColumns(head, ["labelled_by"]) },
  savedLabels: {
    name: "the saved answers of skycmd label",
    matches: (head) => hasLineWith(head, SAVED_LABELS_KEY),
    appends: true,
  },
  records: { name: "records of a game", matches: isRecords, prints: true },
  trace: { name: "a trace", matches: (head) => has(tryParse(firstLines(head, 1)[0]), "trace", "game", "game_version") },
  plan: { name: "a corrected plan", matches: isPlan },
  map: { name: "a map of skycmd plan", matches: (head) => MAP_START.test(startOf(head)) },
  log: { name: "a log of skycmd serve", matches: isLog, appends: true, prints: true },
} satisfies Record<string, FileKind>;
