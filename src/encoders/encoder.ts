import type { KernelBuild } from "../kernels/machine.js";
import { type EncoderDefinition, MAX_LOGITS } from "./definition.js";
import { type EncoderNetwork, inBatches, startNetwork } from "./network.js";
import { Tokenizer } from "./tokenizer.js";

interface Waiting {
  ids: number[];
  resolve(vector: Float32Array): void;
  reject(error: unknown): void;
}

/** How long a pass runs before others get a turn. */
const SLICE_MS = 1;

const { setImmediate: nextTurn = setTimeout } = globalThis as { setImmediate?: (resume: () => void) => void };

/** Texts to vectors of length 1, or pairs of texts to logits. */
export class Encoder {
  readonly #waiting: Waiting[] = [];
  #isRunning = false;

  private constructor(
    readonly tokenizer: Tokenizer,
    readonly network: EncoderNetwork,
    readonly width: number,
  ) {}

  static async start(definition: EncoderDefinition, code?: KernelBuild | WebAssembly.Module): Promise<Encoder> {
    const tokenizer = new Tokenizer(definition);
    const network = await startNetwork(definition, tokenizer.promptLength, code);
    return new Encoder(tokenizer, network, definition.config.logits ? MAX_LOGITS : definition.config.width);
  }

  encode(text: string): Float32Array {
    return this.network.encode([this.tokenizer.encode(text)])[0];
  }

  /** The same, in a batch with whatever else waits, and with pauses in which other work can go on. */
  encodeLater(ids: number[]): Promise<Float32Array> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ ids, resolve, reject });
      if (!this.#isRunning) void this.#drain();
    });
  }

  async #drain(): Promise<void> {
    this.#isRunning = true;
    const pause = () => new Promise<void>((resume) => nextTurn(resume));
    while (this.#waiting.length > 0) {
      await pause();
      const [batch] = inBatches(this.#waiting.slice(0, 32).map(({ ids }) => ids));
      const taken = this.#waiting.splice(0, batch.length);
      try {
        const pass = this.network.forward(batch, true);
        let step = pass.next();
        for (let since = performance.now(); !step.done; step = pass.next()) {
          if (performance.now() - since < SLICE_MS) continue;
          await pause();
          since = performance.now();
        }
        for (const [index, vector] of step.value.entries()) taken[index].resolve(vector);
      } catch (error) {
        for (const { reject } of taken) reject(error);
      }
    }
    this.#isRunning = false;
  }
}
