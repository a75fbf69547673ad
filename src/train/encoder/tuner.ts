// Trains an encoder's layers under a linear head, on every thread. Its tables of embeddings stay as they are.
import { InputError } from "../../base/errors.js";
import type { Pool } from "../../base/pool.js";
import { argmax, range, sum } from "../../base/statistics.js";
import type { EncoderDefinition } from "../../encoders/definition.js";
import { embedder, inBatches, loadWeights, pointersOf } from "../../encoders/network.js";
import { storeValues } from "../../encoders/tensors.js";
import type { StoredTensor } from "../../gguf/read.js";
import {
  bestBuild,
  createMemory,
  floatsAt,
  MAX_MEMORY_BYTES,
  type Machine,
  startMachine,
} from "../../kernels/machine.js";
import type { Linear } from "./logistic.js";
import { layOut, type Phase, type TuningPlan, tuningTask } from "./tuning-task.js";

/** A text's tokens, and its targets among all questions' options, times its weight. */
export interface TuningExample {
  ids: number[];
  targets: Float32Array;
}

/** Enough for a product to run at full speed, and few enough for the cache. */
export const PASS_TOKENS = 128;
const MAX_GRADIENT_LENGTH = 1;

export class Tuner {
  /** Views of all that a step changes. */
  readonly regions: Record<"weights" | "optimizer", Float32Array[]>;
  readonly #embed: ReturnType<typeof embedder>;

  private constructor(
    private readonly pool: Pool,
    private readonly given: EncoderDefinition,
    private readonly plan: TuningPlan,
    readonly network: ReturnType<typeof layOut>,
    private readonly memory: WebAssembly.Memory,
    readonly machine: Machine,
  ) {
    const weights = network.replicas[0].workspace.parameters.map(({ value, size }) => floatsAt(machine, value, size));
    const optimizer = network.updates.flatMap(({ optimizer, size }) =>
      optimizer.state.map((at) => floatsAt(machine, at, size)),
    );
    this.regions = { weights, optimizer };
    this.#embed = embedder(given);
  }

  /** `given` holds floats. A large encoder gets only as many threads as have room for their gradients. */
  static async start(
    pool: Pool,
    given: EncoderDefinition,
    head: Linear,
    sizes: Pick<TuningPlan, "unpooled" | "starts" | "tokens">,
  ): Promise<Tuner> {
    const plan = { ...sizes, config: given.config, options: head.bias.length, threads: pool.threads };
    plan.tokens = Math.max(PASS_TOKENS, plan.tokens);
    while (plan.threads > 1 && layOut(plan).layout.bytes > MAX_MEMORY_BYTES) plan.threads--;
    const network = layOut(plan);
    const memory = createMemory(network.layout, pool.sharesMemory);
    const machine = await startMachine(memory);
    const [replica] = network.replicas;
    loadWeights(machine, replica.bert, given);
    for (const [part, at] of Object.entries(pointersOf({ name: "head", layer: replica.head, first: 0 })))
      machine.f32.set(head[part as keyof Linear], at >> 2);
    return new Tuner(pool, given, plan, network, memory, machine);
  }

  async #onAll(phaseOf: (thread: number) => Phase): Promise<number> {
    const { pool, plan, memory } = this;
    const job = { plan, memory, build: bestBuild() };
    return sum(
      await Promise.all(
        range(plan.threads).map((thread) => pool.run(thread, tuningTask, { ...job, thread, phase: phaseOf(thread) })),
      ),
    );
  }

  /** Sets the first replica's gradients to the batch's sums. It returns the summed loss, and their length. */
  async findGradients(batch: readonly TuningExample[]): Promise<{ loss: number; length: number }> {
    // The longest text first, and each to the thread that has the fewest tokens.
    const [shares, room] = [range(this.plan.threads).map((): TuningExample[] => []), new Int32Array(this.plan.threads)];
    for (const example of batch.toSorted((first, second) => second.ids.length - first.ids.length)) {
      shares[argmax(room)].push(example);
      room[argmax(room)] -= example.ids.length;
    }
    const loss = await this.#onAll((thread) => {
      const targets = shares[thread].map((example) => example.targets);
      const passes = inBatches(
        shares[thread].map(({ ids }) => ids),
        PASS_TOKENS,
      ).map((texts) => {
        const lengths = texts.map(({ length }) => length);
        const embeddings = new Float32Array(sum(lengths) * this.plan.config.width);
        this.#embed(texts, embeddings);
        return { lengths, embeddings, targets: targets.splice(0, texts.length) };
      });
      return { name: "gradients", passes };
    });
    return { loss, length: Math.sqrt(await this.#onAll(() => ({ name: "sum" }))) };
  }

  /** One step of AdamW on the batch's mean loss. `step` counts from 1. */
  async step(batch: readonly TuningExample[], rate: number, step: number): Promise<void> {
    const { length } = await this.findGradients(batch);
    if (!Number.isFinite(length))
      throw new InputError(`fine-tuning diverged at step ${step}. Try another seed, or smaller weights on the rows.`);
    const scale = Math.min(1 / batch.length, MAX_GRADIENT_LENGTH / length);
    await this.#onAll(() => ({ name: "update", scale, rate, step }));
  }

  /** The encoder as it is now, in floats. */
  encoder(): EncoderDefinition {
    const tensors = new Map(this.given.tensors);
    for (const module of this.network.replicas[0].bert.modules) {
      for (const [part, at] of Object.entries(pointersOf(module))) {
        const { shape } = tensors.get(`${module.name}.${part}`) as StoredTensor;
        tensors.set(`${module.name}.${part}`, storeValues(shape, this.machine.f32.subarray(at >> 2)));
      }
    }
    return { ...this.given, tensors };
  }
}
