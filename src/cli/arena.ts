import { runArena } from "../arena/arena.js";
import type { EvaluateOptions } from "../arena/evaluate.js";
import { InputError } from "../base/errors.js";
import { Engine } from "../models/engine.js";
import { openPool } from "../node/pool.js";
import { type GameFlags, gameOptions, gameRefs } from "./game-flags.js";
import { writeRecords } from "./gen.js";
import { metricsTable } from "./metrics-table.js";
import { checkJsonFlag, emit, type JsonFlag, printable } from "./output.js";
import { withProgress } from "./progress.js";

interface ArenaFlags extends GameFlags, EvaluateOptions, JsonFlag {
  game: string;
  exitThreshold?: number;
  oracleEpisodes?: number;
  dagger?: number;
  out?: string;
  threads?: number;
}

export async function arenaCommand(model: string, flags: ArenaFlags): Promise<void> {
  const { dagger, out, exitThreshold } = flags;
  if ((dagger === undefined) !== (out === undefined))
    throw new InputError("--dagger N and --out FOLDER go together. Give both.");
  await checkJsonFlag(flags, [model]);
  const engine = await Engine.load(model, { exitThreshold });
  const refs = await gameRefs(flags.game, engine);
  if (dagger !== undefined) return writeRecords(refs, { ...flags, n: dagger, out: `${out}/` }, engine);

  const pool = openPool(flags.threads);
  const result = await withProgress((show) => {
    const onDone = (done: number, total: number): void => show({ stage: "playing", fraction: done / total });
    return runArena(pool, engine, refs, {
      ...flags,
      options: gameOptions(flags),
      onDone: process.stderr.isTTY ? onDone : undefined,
    });
  }).finally(() => pool.close());
  await emit(result, flags, () => {
    const title = `${printable(result.model)}, seed ${result.seed}, reflex ${result.veto ? "on" : "off"}`;
    return `${title}\n\n${metricsTable(Object.values(result.games).flatMap(Object.entries))}`;
  });
}
