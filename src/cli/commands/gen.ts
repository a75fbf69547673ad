import { stat } from "node:fs/promises";
import { extname, join } from "node:path";
import { generate } from "../../arena/generate.js";
import { InputError } from "../../base/errors.js";
import { count, percent } from "../../base/format.js";
import { argmax, sum, tally } from "../../base/statistics.js";
import { loadGame } from "../../games/builtin.js";
import type { Game } from "../../games/game.js";
import { samplingOptions } from "../../games/options.js";
import { rulesOf } from "../../games/rules.js";
import type { Engine } from "../../models/engine.js";
import { FILE_KINDS } from "../../node/file-kinds.js";
import { writeAtomically } from "../../node/write.js";
import type { DecisionRecord } from "../../schema/record.js";
import { type GameFlags, gameOptions, gameRefs } from "../flags/game-options.js";
import { guardFiles } from "../guard.js";
import { emit, type JsonFlag, note, print } from "../print/output.js";
import { tracingFaults } from "../trace-files.js";

interface GenFlags extends GameFlags, JsonFlag {
  n: number;
  seed?: number;
  out: string;
}

/** Records by split, and each question's records by their likeliest key. */
interface Balance {
  file: string;
  splits: Map<string, number>;
  labels: Map<string, Map<string, number>>;
}

const PIECE_LENGTH = 2 ** 18;

function emptyBalance(game: Game, file: string): Balance {
  const zeros = (keys: readonly string[]): Map<string, number> => new Map(keys.map((key) => [key, 0]));
  const labels = new Map(rulesOf(game).questions.map(({ id, keys }) => [id, zeros(keys)]));
  return { file, splits: zeros(["train", "val", "test"]), labels };
}

function* toLines(records: Iterable<DecisionRecord>, { splits, labels }: Balance): Generator<string> {
  let piece = "";
  for (const record of records) {
    const { split, id = "", keys = [], target } = record;
    tally(splits, split);
    tally(labels.get(id) as Map<string, number>, keys[argmax(target)]);
    piece += `${JSON.stringify(record)}\n`;
    if (piece.length < PIECE_LENGTH) continue;
    yield piece;
    piece = "";
  }
  yield piece;
}

function describe(name: string, { file, splits, labels }: Balance): string {
  const shares = [...labels].map(([id, counts]) => {
    const total = sum([...counts.values()]);
    return `  ${id} (${count(total)}): ${[...counts].map(([key, n]) => `${key} ${percent(n / Math.max(1, total))}`).join(", ")}`;
  });
  const sizes = [...splits].map(([split, n]) => `${count(n)} ${split}`).join(", ");
  return [`${name}: ${sizes} in ${file}`, ...shares].join("\n");
}

/** With an engine the model plays, and without one the oracle. */
export async function writeRecords(refs: readonly string[], flags: GenFlags, engine?: Engine): Promise<void> {
  const { n, seed, out, json } = flags;
  if (out === "-" && json === "-")
    throw new InputError("--out and --json cannot both be standard output. Give one a file.");
  const games = await Promise.all(refs.map(loadGame));
  const options = samplingOptions(games, gameOptions(flags));
  const found = await stat(out).catch(() => undefined);
  const isFolder =
    /[/\\]$/.test(out) || (found ? found.isDirectory() : out !== "-" && games.length > 1 && extname(out) !== ".jsonl");
  const balances = games.map((game) =>
    emptyBalance(game, isFolder ? join(out, `${encodeURIComponent(game.name)}.jsonl`) : out),
  );
  const files = isFolder ? balances.map(({ file }) => file) : [out];
  await guardFiles(files.map((path) => ({ path, option: "out", kind: FILE_KINDS.records })));
  const lines = games.map((game, index) =>
    toLines(generate(game, { n, seed, options: options[index], engine }), balances[index]),
  );
  function* allLines(): Generator<string> {
    for (const part of lines) yield* part;
  }
  if (out === "-") for (const piece of allLines()) await print(piece);
  else if (!isFolder) await writeAtomically(out, allLines());
  else for (const [index, { file }] of balances.entries()) await writeAtomically(file, lines[index]);

  for (const [index, { name }] of games.entries()) note(describe(name, balances[index]));
  await emit({ games: new Map(games.map(({ name }, index) => [name, balances[index]])) }, flags, () => "");
}

export async function genCommand(flags: GenFlags & { game: string }): Promise<void> {
  const refs = await gameRefs(flags.game);
  await tracingFaults(refs, () => writeRecords(refs, flags));
}
