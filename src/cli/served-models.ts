// The models of a running server, which follow their files.
import { InputError, listNames, messageOf, show } from "../base/errors.js";
import { nameKey } from "../base/names.js";
import { Engine } from "../models/engine.js";
import type { EngineOptions } from "../models/runtime.js";
import { fingerprint, watchPath } from "../node/watch.js";
import type { Metrics } from "../server/metrics.js";

const hasQuestion = (engine: Engine, id: string): boolean =>
  engine.info().questions.some((question) => nameKey(question.id) === nameKey(id));

/** Thresholds by question are for all the models together, so each takes only those of its own questions. */
async function load(path: string, { abstainBelow, ...options }: EngineOptions): Promise<Engine> {
  if (typeof abstainBelow !== "object") return Engine.load(path, { ...options, abstainBelow });
  const plain = await Engine.load(path, options);
  const own = Object.entries(abstainBelow).filter(([id]) => hasQuestion(plain, id));
  return own.length === 0 ? plain : Engine.load(path, { ...options, abstainBelow: Object.fromEntries(own) });
}

/** The list changes in place when a file does. A file that cannot be loaded leaves its old model there. */
export async function followModels(
  paths: readonly string[],
  options: EngineOptions,
  metrics: Metrics,
  tell: (message: string) => void,
): Promise<Engine[]> {
  const engines: Engine[] = [];
  for (const [place, path] of paths.entries()) {
    const known = await fingerprint(path);
    engines.push(await load(path, options));
    void watchPath(path, known, async () => {
      try {
        engines[place] = await load(path, options);
        metrics.count("model_reloads_total", { result: "loaded" });
        tell(`Loaded the new ${path}.`);
      } catch (error) {
        metrics.count("model_reloads_total", { result: "failed" });
        tell(`warning: ${messageOf(error)} The old model goes on serving.`);
      }
    });
  }
  const named = typeof options.abstainBelow === "object" ? Object.keys(options.abstainBelow) : [];
  const stranger = named.find((id) => !engines.some((engine) => hasQuestion(engine, id)));
  if (stranger !== undefined) {
    const ids = new Set(engines.flatMap((engine) => engine.info().questions.map(({ id }) => id)));
    throw new InputError(
      `there is no question ${show(stranger)} to set a threshold for. Name one of: ${listNames(ids)}.`,
    );
  }
  return engines;
}
