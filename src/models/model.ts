import type { Waiter } from "../base/pool.js";
import { sum } from "../base/statistics.js";
import type { Precision } from "../gguf/precision.js";
import { damaged } from "../gguf/read.js";
import { PLAIN_TEXT } from "../inputs/inputs.js";
import type { Attribution } from "../schema/answer.js";
import { strongest } from "./attribution.js";
import type { ModelDefinition, ModelFacts } from "./definition.js";
import { Reworded } from "./featurizer.js";
import { Inspector } from "./inspector.js";
import { explainByLeavingOut } from "./leave-out.js";
import type { Exit } from "./policy.js";
import type { Head, NetworkScorer, Scorer } from "./scorer.js";
import type { BoundQuestion, Findings, Parts, Scores, Substitution } from "./scores.js";

/** A network, and the scorers that add to it. */
export class Model implements Scores {
  /** All its layers, and those that have run for the present state. */
  readonly layers: number;
  layersUsed = 0;
  /** The tokens that the present state and its answers have taken. */
  tokens = 0;
  readonly #scorers: readonly Scorer[];
  /** Each with the layers that have run once it has. */
  readonly #heads = new Map<string, { head: Head; depth: number }>();
  readonly #inspector: Inspector;
  readonly #slowScorer: Scorer | undefined;
  #state: unknown;

  constructor(
    readonly family: "s1" | "s2",
    readonly definition: ModelDefinition,
    readonly network: NetworkScorer,
    others: readonly Scorer[] = [],
  ) {
    this.#scorers = [network, ...others];
    this.#inspector = new Inspector(network.featurizer, definition.questions);
    this.#slowScorer = others.find((scorer) => scorer.prepare);
    const depths = this.#scorers.map(({ heads }) => Math.max(0, ...Object.values(heads).map(({ layers }) => layers)));
    this.layers = sum(depths);
    for (const [index, { heads }] of this.#scorers.entries()) {
      for (const [name, head] of Object.entries(heads)) {
        const before = head.layers > 0 ? sum(depths.slice(0, index)) : (this.#heads.get(head.after ?? "")?.depth ?? 0);
        this.#heads.set(name, { head, depth: before + head.layers });
      }
    }
    const mixed = definition.questions.flatMap(({ exits }) => exits.flatMap(({ mix }) => mix));
    if (!mixed.every(([name]) => this.#heads.has(name))) throw damaged("its exits and its heads do not fit together");
  }

  /** Whether `prepare` can have anything to do. */
  get isSlow(): boolean {
    return this.#slowScorer !== undefined;
  }

  read(state: unknown): void {
    for (let index = 0; index < this.#scorers.length; index++) this.#scorers[index].read?.(state);
    this.#state = state;
    // A part of a state counts with the whole.
    if (state instanceof Reworded) return;
    this.layersUsed = 0;
    this.tokens = this.network.tokens;
  }

  inspect(bound: BoundQuestion): Findings {
    const found = this.#inspector.inspect(bound.match.question);
    for (let index = 0; index < this.#scorers.length; index++) this.#scorers[index].inspect?.(found, bound);
    if (!this.network.substitute) found.fault ??= found.doubts[0]?.reason;
    return found;
  }

  addLogits(into: Float64Array, bound: BoundQuestion, name: string, weight: number): void {
    const { head, depth } = this.#heads.get(name) as { head: Head; depth: number };
    head.addLogits(into, bound, weight);
    if (this.network.tokens > this.tokens) this.tokens = this.network.tokens;
    if (depth > this.layersUsed) this.layersUsed = depth;
  }

  measure(bound: BoundQuestion, exit: Exit, option: number): void {
    for (let index = 0; index < this.#scorers.length; index++) this.#scorers[index].measure?.(bound, exit, option);
  }

  parts(): Parts | undefined {
    return this.network.featurizer.texts.length > 0 ? this.#inspector.parts(this.#state) : undefined;
  }

  substitute(substitutions: readonly Substitution[], work: () => void): void {
    this.network.substitute?.(substitutions, work);
  }

  /** Where `work` would run an encoder: runs that ahead, without holding the thread, so that `work` is then quick. */
  prepare(work: () => void, waiter?: Waiter): Promise<void> | undefined {
    return this.#slowScorer?.prepare?.(work, waiter);
  }

  /** The state as its deepest scorer sees it. */
  embedding(state: unknown): Float32Array | undefined {
    this.read(state);
    return this.#scorers.findLast((scorer) => scorer.embedding)?.embedding?.();
  }

  /** For questions that have just been answered about the state: what drove each answer. */
  explain(state: unknown, bound: readonly BoundQuestion[], max: number): Attribution[][] {
    const isAlone = this.#heads.size === Object.keys(this.network.heads).length;
    const { tokens, definition } = this;
    const plainText = definition.inputs.texts[0]?.name ?? PLAIN_TEXT;
    this.read(state);
    const own = isAlone || definition.inputs.comparisons ? this.network.explain?.(this, bound) : undefined;
    const all = (isAlone && own) || explainByLeavingOut(this, state, bound, plainText);
    this.tokens = tokens;
    return all.map((attributions, question) => {
      // Words that are left out in turn do not say what agreed.
      const pairs =
        own && !isAlone
          ? strongest(
              own[question].filter(({ agreed }) => agreed),
              max / 2,
            )
          : [];
      return strongest([...pairs, ...strongest(attributions, max - pairs.length)], max);
    });
  }

  facts(): ModelFacts {
    return this.#scorers.reduce((facts, scorer) => scorer.describe?.(facts) ?? facts, this.network.facts());
  }

  /** The model as a GGUF file. */
  convert(precision: Precision): Uint8Array {
    const attachments = this.#scorers.flatMap((scorer) => scorer.attachment?.(precision) ?? []);
    return this.network.write(precision, attachments);
  }
}
