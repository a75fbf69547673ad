import { type ArenaResult, runArena } from "../../arena/arena.js";
import type { EvaluateOptions } from "../../arena/evaluate.js";
import { traceEpisodes, traceLines } from "../../arena/traces.js";
import { InputError } from "../../base/errors.js";
import { count } from "../../base/format.js";
import { loadGame } from "../../games/builtin.js";
import { isSuccess } from "../../games/game.js";
import { resolveOptions } from "../../games/options.js";
import { Engine } from "../../models/engine.js";
import { openPool } from "../../node/pool.js";
import { printable } from "../../node/streams.js";
import { writeAtomically } from "../../node/write.js";
import { type GameFlags, gameOptions, gameRefs, shippedModelFor } from "../flags/game-options.js";
import { metricsTable } from "../print/metrics-table.js";
import { emit, type JsonFlag, note, warn } from "../print/output.js";
import { withProgress } from "../print/progress.js";
import { tracingFaults } from "../trace-files.js";
import { writeRecords } from "./gen.js";

interface ArenaFlags extends GameFlags, EvaluateOptions, JsonFlag {
  game: string;
  exitThreshold?: number;
  oracleEpisodes?: number;
  dagger?: number;
  out?: string;
  trace?: string;
  failures?: boolean;
  threads?: number;
}

function play(engine: Engine, refs: readonly string[], flags: ArenaFlags): Promise<ArenaResult> {
  const pool = openPool(flags.threads);
  return withProgress((show) => {
    const onDone = (done: number, total: number): void => show({ stage: "playing", fraction: done / total });
    const options = gameOptions(flags);
    return runArena(pool, engine, refs, { ...flags, options, onDone: process.stderr.isTTY ? onDone : undefined });
  }).finally(() => pool.close());
}

/** A seed replays, so the model plays its episodes once more, and no timing in the table includes the writing. */
async function writeTraces(path: string, engine: Engine, refs: readonly string[], flags: ArenaFlags): Promise<void> {
  const games = await Promise.all(refs.map(loadGame));
  const options = resolveOptions(games, gameOptions(flags));
  const written = { episodes: 0, failures: 0 };
  function* lines(): Generator<string> {
    for (const [index, game] of games.entries()) {
      for (const trace of traceEpisodes(game, engine, { ...flags, options: options[index] })) {
        if (flags.failures && isSuccess(trace.outcome)) continue;
        written.episodes++;
        written.failures += Number(!isSuccess(trace.outcome));
        yield* traceLines(trace);
      }
    }
  }
  await writeAtomically(path, lines());
  note(`Wrote ${path} for skycmd replay. Episodes: ${count(written.episodes)}, failed: ${count(written.failures)}.`);
}

export async function arenaCommand(given: string | undefined, flags: ArenaFlags): Promise<void> {
  const { dagger, out, exitThreshold, trace } = flags;
  if ((dagger === undefined) !== (out === undefined))
    throw new InputError("--dagger N and --out FOLDER go together. Give both.");
  if (flags.failures && trace === undefined) throw new InputError("--failures goes with --trace FILE. Give both.");
  if (trace !== undefined && dagger !== undefined) throw new InputError("--trace is not for --dagger. Leave one out.");
  if (out === "-" || out === "") throw new InputError("--dagger writes a file for each game. Give --out a folder.");
  const model = given ?? (await shippedModelFor(flags.game));
  const engine = await Engine.load(model, { exitThreshold });
  const refs = await gameRefs(flags.game, engine);
  if (dagger !== undefined) {
    return tracingFaults(refs, () => writeRecords(refs, { ...flags, n: dagger, out: `${out}/` }, engine));
  }

  const result = await tracingFaults(refs, () => play(engine, refs, flags));
  if (trace !== undefined) await writeTraces(trace, engine, refs, flags);
  await emit(result, flags, () => {
    const title = `${printable(model)}, seed ${result.seed}, veto ${result.veto ? "on" : "off"}`;
    return `${title}\n\n${metricsTable(Object.values(result.games).flatMap(Object.entries))}`;
  });
  const unguarded = Object.values(result.games).filter(({ model }) => model.abstentions > model.fallbacks);
  const risk =
    "has no fallback, so the model's guess was played where it abstained. In your own loop, pilot would throw there.";
  warn(unguarded.map(({ model }) => `${model.game} ${risk}`));
}
