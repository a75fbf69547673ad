// The models and the veto of a running server, which follow their files.
import { fraction, InputError, listNames, messageOf, show } from "../../base/errors.js";
import { nameKey } from "../../base/names.js";
import { canonicalForm } from "../../models/catalog.js";
import { Engine } from "../../models/engine.js";
import type { EngineOptions } from "../../models/runtime.js";
import type { Veto } from "../../schema/veto.js";
import type { Metrics } from "../../server/metrics.js";
import { loadVeto } from "../veto-file.js";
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

export async function followVeto(path: string, { tell, warn }: Notices): Promise<Veto> {
  const known = await fingerprint(path);
  let veto = await loadVeto(path);
  void watchPath(path, known, async () => {
    try {
      veto = await loadVeto(path);
      tell(`Loaded the new ${path}.`);
    } catch (error) {
      warn(`${messageOf(error)} The old veto stays.`);
    }
  });
  return (state, answers, context) => veto(state, answers, context);
}

const MAX_RETIRED = 8;

/** The ids of the questions that `old` answers, and none of the others does. */
const lostWith = (old: Engine, others: readonly Engine[]): string[] =>
  old.runtime.model.definition.questions
    .map(canonicalForm)
    .filter((question) => !others.some(({ runtime }) => runtime.knows(question)))
    .map(({ id }) => id);

/**
 * The list changes in place when a file does. A file that cannot be loaded leaves its old model there. Callers may still
 * ask what only an old model answers, so such a model stays, after the present ones.
 */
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
        const loaded = await load(path, options);
        const [old] = engines.splice(index, 1, loaded);
        const lost = lostWith(old, engines.slice(0, paths.length));
        for (const retired of [old, ...engines.splice(paths.length)].slice(0, MAX_RETIRED))
          if (lostWith(retired, engines).length > 0) engines.push(retired);
        metrics.count("model_reloads_total", { result: "loaded" });
        tell(`Loaded the new ${path}.`);
        if (lost.length > 0) {
          warn(
            `the new ${path} does not answer ${listNames(lost)} with the old wording and options. The old model answers such requests until the server restarts, so update the callers first. /v1/models lists the questions.`,
          );
        }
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
