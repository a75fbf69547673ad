import type { Kernels, Pointer } from "../../kernels/kernels.js";
import type { Layout, Machine } from "../../kernels/machine.js";
import type { Linear } from "../../nn/linear.js";

/**
 * Before RoPE, the first layer's queries, keys and values depend on the token alone. Inference works out each token's
 * once, when it first comes up.
 */
export class TokenProjections {
  /** Past 16 MB, reading a row from main memory saves little. */
  static readonly MAX_VALUES = 2 ** 22;
  readonly #tables: Pointer[]; // (vocabulary, channels) each
  readonly #isKnown: Uint8Array;
  readonly #channels: number;

  /** `ids` is where a prompt's tokens will be. */
  constructor(
    layout: Layout,
    private readonly qkv: Linear,
    private readonly ids: Pointer,
    vocabulary: number,
  ) {
    this.#channels = qkv.outputs / 3;
    this.#tables = [0, 1, 2].map(() => layout.reserve(vocabulary * this.#channels));
    this.#isKnown = new Uint8Array(vocabulary);
  }

  /** `embedded` (N, D) is the layer's input. */
  learn({ kernels, i32 }: Machine, embedded: Pointer, tokens: number): void {
    const channels = this.#channels;
    for (let token = 0; token < tokens; token++) {
      const id = i32[(this.ids >> 2) + token];
      if (this.#isKnown[id]) continue;
      this.#isKnown[id] = 1;
      const row = embedded + 4 * token * this.qkv.inputs;
      for (const [part, table] of this.#tables.entries())
        this.qkv.forwardPart(kernels, table + 4 * id * channels, row, 1, part * channels, channels);
    }
  }

  project(kernels: Kernels, parts: readonly Pointer[], tokens: number): void {
    for (let part = 0; part < parts.length; part++)
      kernels.gatherRows(parts[part], this.#tables[part], this.ids, tokens, this.#channels);
  }
}
