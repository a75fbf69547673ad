import { bench } from "../../arena/bench.js";
import { count } from "../../base/format.js";
import { loadGame } from "../../games/builtin.js";
import { resolveOptions } from "../../games/options.js";
import { bestBuild } from "../../kernels/machine.js";
import { Engine } from "../../models/engine.js";
import { printable } from "../../node/streams.js";
import { type GameFlags, gameOptions, gameRefs, shippedModelFor } from "../flags/game-options.js";
import { emit, formatRecords, type JsonFlag } from "../print/output.js";
import { tracingFaults } from "../trace-files.js";

interface BenchFlags extends GameFlags, JsonFlag {
  n?: number;
  exitThreshold?: number;
}

export async function benchCommand(given: string | undefined, flags: BenchFlags): Promise<void> {
  const model = given ?? (await shippedModelFor(flags.game));
  const engine = await Engine.load(model, { exitThreshold: flags.exitThreshold });
  const refs = await gameRefs(flags.game ?? "all", engine);
  const games = await Promise.all(refs.slice(0, flags.game === undefined ? 1 : undefined).map(loadGame));
  const options = resolveOptions(games, gameOptions(flags));
  const results = await tracingFaults(refs, async () =>
    games.map((game, index) => bench(engine, flags.n, game, options[index])),
  );
  await emit(results.length === 1 ? results[0] : results, flags, () => {
    const rows = results.map((result) => ({
      game: result.game,
      decisions: count(result.n),
      "median µs": result.median_us.toFixed(2),
      "p95 µs": result.p95_us.toFixed(2),
      "mean µs": result.mean_us.toFixed(2),
      "a second": count(Math.round(result.decisions_per_s)),
      "blocks run": `${result.mean_layers_used.toFixed(2)} of ${result.max_layers}`,
    }));
    const title = `${printable(results[0].name)} on the ${bestBuild()} kernels: state text, every question and physics, on changing states`;
    return `${title}\n\n${formatRecords(rows, 1)}`;
  });
}
