// Scores from a pretrained encoder. The head `tokens` reads only its table of tokens, and the others run it.

import { maxOf, sum } from "../../base/statistics.js";
import { TOKEN_TABLE } from "../../encoders/definition.js";
import { Encoder } from "../../encoders/encoder.js";
import { valuesOf } from "../../encoders/tensors.js";
import { TokenBag } from "../../encoders/token-bag.js";
import { Tokenizer } from "../../encoders/tokenizer.js";
import type { Precision } from "../../gguf/precision.js";
import type { StoredTensor } from "../../gguf/read.js";
import type { Attachment } from "../../gguf/write.js";
import { type LearnedQuestion, optionStarts } from "../catalog.js";
import type { ModelFacts } from "../definition.js";
import type { Featurizer } from "../featurizer.js";
import type { Exit } from "../policy.js";
import type { Head, RunOptions, Scorer } from "../scorer.js";
import type { BoundQuestion, Findings } from "../scores.js";
import { overflow } from "../tensors.js";
import { attachmentOf, type EncoderPart, HEADS, isDistilled, TENSORS } from "./file.js";
import { centred, crossEncoded, encoderTokens, type Projection, startProjection } from "./heads.js";
import { Vectors } from "./vectors.js";

export { readEncoderPart } from "./file.js";

export class EncoderScorer implements Scorer {
  readonly heads: Record<string, Head> = {};
  /** A distilled model has none of these. */
  vectors?: Scorer["vectors"];
  prepare?: Scorer["prepare"];
  embedding?: () => Float32Array;
  #nearness = (): number => 0;
  /** What has been worked out for the present state, by the function that gives it. */
  readonly #results = new Map<() => unknown, unknown>();
  readonly #ids: () => number[];

  private constructor(
    private readonly part: EncoderPart,
    private readonly starts: readonly number[],
    private readonly featurizer: Featurizer,
    tokenizer: Tokenizer,
  ) {
    this.#ids = this.#once(() => encoderTokens(featurizer, tokenizer, part.config));
  }

  /** Training lends one set of `vectors` to the models of all its folds. */
  static async start(
    part: EncoderPart,
    questions: readonly LearnedQuestion[],
    featurizer: Featurizer,
    { wasm }: RunOptions,
    lent?: Vectors,
  ): Promise<EncoderScorer> {
    const tensor = (name: string) => part.tensors.get(name) as StoredTensor;
    const vectors = isDistilled(part) ? undefined : (lent ?? new Vectors(await Encoder.start(part, wasm)));
    const tokenizer = (lent ?? vectors)?.encoder.tokenizer ?? new Tokenizer(part);
    const scorer = new EncoderScorer(part, optionStarts(questions), featurizer, tokenizer);
    const addHead = async (name: string, layers: number, input: () => Float32Array): Promise<void> => {
      const [weight, bias] = ["weight", "bias"].map((kind) => part.tensors.get(`head.${name}.${kind}`));
      if (weight) scorer.#addHead(name, layers, await startProjection(weight, bias, wasm), input);
    };
    const bag = vectors
      ? new TokenBag(tensor(TOKEN_TABLE))
      : new TokenBag(tensor(TENSORS.tokenTable), valuesOf(tensor(TENSORS.tokenSquares)));
    await addHead(HEADS.tokens, 0, () => bag.vectorOf(scorer.#ids()));
    if (!vectors) return scorer;

    const vector = scorer.#once(() => vectors.of(scorer.#ids()));
    scorer.prepare = (work, waiter) => vectors.prepare(work, waiter);
    await addHead(HEADS.pair, part.config.layers, vector);
    if (part.config.logits) return scorer;

    const centre = valuesOf(tensor(TENSORS.centre));
    const cosines = await startProjection(tensor(TENSORS.centroids), undefined, wasm);
    scorer.embedding = scorer.#once(() => centred(vector(), centre));
    scorer.#nearness = scorer.#once(() => maxOf(cosines(vector())));
    scorer.vectors = { head: HEADS.names, ofState: vector, ofText: (text) => vectors.of(tokenizer.encode(text)) };
    for (const name of [HEADS.text, HEADS.names]) await addHead(name, part.config.layers, scorer.embedding);
    return scorer;
  }

  #once<Result>(work: () => Result): () => Result {
    return () => {
      if (!this.#results.has(work)) this.#results.set(work, work());
      return this.#results.get(work) as Result;
    };
  }

  #addHead(name: string, layers: number, project: Projection, input: () => Float32Array): void {
    const logitsOf = this.#once(() => project(input()));
    const addLogits = (into: Float64Array, { match }: BoundQuestion, weight: number): void => {
      const [logits, first] = [logitsOf(), this.starts[match.question]];
      for (let option = 0; option < into.length; option++) {
        into[option] += weight * logits[first + match.options[option]];
        if (!Number.isFinite(into[option])) throw overflow();
      }
    };
    this.heads[name] = { layers, addLogits };
  }

  read(): void {
    this.#results.clear();
  }

  /** It can score a text of which the network knows no n-gram. */
  inspect(found: Findings): void {
    const { inputs, comparisons } = this.featurizer;
    const pair = this.part.config.logits && crossEncoded(inputs);
    if (pair && comparisons?.textOf(pair.left) && comparisons.textOf(pair.right)) found.text ??= pair.left[0];
    if (pair || found.text === undefined) return;
    found.applies = true;
    found.blank = undefined;
  }

  measure({ signals }: BoundQuestion, { encoder }: Exit): void {
    signals.nearness = encoder ? this.#nearness() : 0;
  }

  describe(facts: ModelFacts): ModelFacts {
    const { config, tensors } = this.part;
    const own = sum([...tensors.values()].map(({ shape }) => shape.reduce((count, size) => count * size)));
    const { origin, licence, max_tokens } = config;
    const encoder = { origin, licence, max_tokens, distilled: isDistilled(this.part), tuned: "tuned_on" in config };
    return { ...facts, n_params: facts.n_params + own, encoder };
  }

  attachment(precision: Precision): Attachment {
    return attachmentOf(this.part, precision);
  }
}
