// Some rows' answers as plain numbers, which one thread can work out and another put back into its bound questions.
import type { Task } from "../base/pool.js";
import { Engine } from "../models/engine.js";
import type { EngineOptions, Runtime } from "../models/runtime.js";
import type { BoundQuestion } from "../models/scores.js";
import type { AbstainReason } from "../schema/answer.js";

/** A state with its questions. With none, it gets its `embedding`. */
export interface Asking {
  state: unknown;
  questions: readonly BoundQuestion[];
  embedding?: Float32Array;
}

export interface Decided {
  /** For each row, where its numbers start. A row that was not answered, or that failed, has −1. */
  starts: Int32Array;
  numbers: Float64Array;
  reasons: AbstainReason[];
  embeddings: (Float32Array | undefined)[];
}

/** The numbers of an answer, besides its probabilities. */
const MARKS = 4;

export function decideOne(runtime: Runtime, asking: Asking): void {
  if (asking.questions.length > 0) runtime.decide(asking.state, asking.questions);
  else asking.embedding = runtime.model.embedding(asking.state);
}

/** A row that fails is left to the caller, who meets the error in its place among the rows. */
export async function decideAll(
  runtime: Runtime,
  askings: readonly (Asking | undefined)[],
  signal?: AbortSignal,
): Promise<Decided> {
  let size = 0;
  const starts = new Int32Array(askings.length).fill(-1);
  for (const [row, asking] of askings.entries()) {
    if (asking) starts[row] = size;
    for (const { probabilities } of asking?.questions ?? []) size += MARKS + probabilities.length;
  }
  const decided: Decided = { starts, numbers: new Float64Array(size), reasons: [], embeddings: [] };
  const { numbers, reasons, embeddings } = decided;
  const save = (asking: Asking, row: number): void => {
    decideOne(runtime, asking);
    if (asking.embedding) embeddings[row] = asking.embedding;
    let at = starts[row];
    for (const { probabilities, certainty, isStopped, applies, abstain } of asking.questions) {
      numbers[at] = certainty;
      numbers[at + 1] = Number(isStopped);
      numbers[at + 2] = Number(applies);
      numbers[at + 3] = abstain ? reasons.push(abstain) : 0;
      numbers.set(probabilities, at + MARKS);
      at += MARKS + probabilities.length;
    }
  };
  const { model } = runtime;
  const slow = askings.map((asking, row) => {
    try {
      if (!asking || !model.isSlow) return asking && save(asking, row);
      return model.prepare(() => save(asking, row), { signal })?.catch(() => starts.fill(-1, row, row + 1));
    } catch {
      return starts.fill(-1, row, row + 1);
    }
  });
  if (model.isSlow) await Promise.all(slow);
  return decided;
}

/** Leaves a row as `decideOne` would. */
export function restore({ starts, numbers, reasons, embeddings }: Decided, row: number, asking: Asking): void {
  let at = starts[row];
  if (embeddings.length > 0) asking.embedding = embeddings[row];
  for (const bound of asking.questions) {
    const { probabilities } = bound;
    bound.certainty = numbers[at++];
    bound.isStopped = numbers[at++] === 1;
    bound.applies = numbers[at++] === 1;
    bound.abstain = numbers[at++] === 0 ? undefined : reasons[numbers[at - 1] - 1];
    for (let option = 0; option < probabilities.length; option++) probabilities[option] = numbers[at++];
  }
}

/** A learned question travels as its index. Rows that share a list of questions share its copy. */
export interface Job {
  states: unknown[];
  questions: ((BoundQuestion | number)[] | undefined)[];
}

/** Whether a copy means the same. An instance of a class would arrive as a plain object. */
function isPlain(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return typeof value !== "function" && typeof value !== "symbol";
  if (Array.isArray(value) || value instanceof Map) return [...value.values()].every(isPlain);
  if (Object.getPrototypeOf(value) !== Object.prototype) return value instanceof Date;
  for (const key in value) if (!isPlain(value[key as keyof object])) return false;
  return true;
}

export function jobOf(runtime: Runtime, askings: readonly (Asking | undefined)[]): Job {
  const learned = new Map(runtime.learned().map(({ bound }, index) => [bound, index]));
  const job: Job = { states: [], questions: [] };
  let [last, copy]: [readonly BoundQuestion[], (BoundQuestion | number)[]] = [[], []];
  for (const given of askings) {
    const asking = isPlain(given?.state) ? given : undefined;
    if (asking && (asking.questions.length !== last.length || asking.questions.some((own, at) => own !== last[at])))
      [last, copy] = [asking.questions, asking.questions.map((bound) => learned.get(bound) ?? bound)];
    job.states.push(asking?.state);
    job.questions.push(asking && copy);
  }
  return job;
}

let loaded: Runtime;

/** A thread gets the model first, and then its jobs. */
export const decideTask: Task<Job | { bytes: Uint8Array; options: EngineOptions }, Decided | undefined> = {
  name: "decide",
  async run(input) {
    if ("bytes" in input) {
      loaded = (await Engine.load(input.bytes, input.options)).runtime;
      return undefined;
    }
    const boundOf = (own: BoundQuestion | number) => (typeof own === "number" ? loaded.learned()[own].bound : own);
    const askings = input.questions.map((own, row) => own && { state: input.states[row], questions: own.map(boundOf) });
    return decideAll(loaded, askings);
  },
};
