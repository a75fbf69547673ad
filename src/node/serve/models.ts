// The models of a running server, which follow their files.
import { fraction, InputError, listNames, messageOf, show } from "../../base/errors.js";
import { nameKey } from "../../base/names.js";
import { Engine } from "../../models/engine.js";
import type { EngineOptions } from "../../models/runtime.js";
import type { Metrics } from "../../server/metrics.js";
import { fingerprint, watchPath } from "./watch.js";

/** What a server says to whoever runs it. */
export interface Notices {
  tell(message: string): void;
  warn(message: string): void;
}

/** A model from elsewhere lists no question, and takes any. */
function hasQuestion(engine: Engine, id: string): boolean {
  const { questions } = engine.info();
  return questions.length === 0 || questions.some((question) => nameKey(question.id) === nameKey(id));
}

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
  { tell, warn }: Notices,
): Promise<Engine[]> {
  const { abstainBelow = 0 } = options;
  // A model from elsewhere would find a bad one only in a request, and blame its caller.
  for (const threshold of typeof abstainBelow === "object" ? Object.values(abstainBelow) : [abstainBelow]) {
    fraction("the abstention threshold", threshold);
  }
  const engines: Engine[] = [];
  for (const [index, path] of paths.entries()) {
    const known = await fingerprint(path);
    engines.push(await load(path, options));
    void watchPath(path, known, async () => {
      try {
        engines[index] = await load(path, options);
        metrics.count("model_reloads_total", { result: "loaded" });
        tell(`Loaded the new ${path}.`);
      } catch (error) {
        metrics.count("model_reloads_total", { result: "failed" });
        warn(`${messageOf(error)} The old model goes on serving.`);
      }
    });
  }
  const named = typeof abstainBelow === "object" ? Object.keys(abstainBelow) : [];
  const stranger = named.find((id) => !engines.some((engine) => hasQuestion(engine, id)));
  if (stranger !== undefined) {
    const ids = new Set(engines.flatMap((engine) => engine.info().questions.map(({ id }) => id)));
    throw new InputError(
      `there is no question ${show(stranger)} to set a threshold for. Name one of: ${listNames(ids)}.`,
    );
  }
  return engines;
}
