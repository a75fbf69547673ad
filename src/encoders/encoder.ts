import type { KernelBuild } from "../kernels/machine.js";
import { type EncoderDefinition, MAX_LOGITS } from "./definition.js";
import { type EncoderNetwork, startNetwork } from "./network.js";
import { EncoderQueue } from "./queue.js";
import { Tokenizer } from "./tokenizer.js";

/** Texts to vectors of length 1, or pairs of texts to logits. */
export class Encoder {
  readonly queue: EncoderQueue;

  private constructor(
    readonly tokenizer: Tokenizer,
    readonly network: EncoderNetwork,
    readonly width: number,
  ) {
    this.queue = new EncoderQueue(network);
  }

  static async start(definition: EncoderDefinition, code?: KernelBuild | WebAssembly.Module): Promise<Encoder> {
    const tokenizer = new Tokenizer(definition);
    const network = await startNetwork(definition, tokenizer.promptLength, code);
    return new Encoder(tokenizer, network, definition.config.logits ? MAX_LOGITS : definition.config.width);
  }

  encode(text: string): Float32Array {
    return this.network.encode([this.tokenizer.encode(text)])[0];
  }
}
