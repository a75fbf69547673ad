// An s2 model with an encoder. Its first exit adds the encoder's token table to s2, and its second runs the encoder.

import { argmax, softmax, sum } from "../../base/statistics.js";
import { TOKEN_TABLE } from "../../encoders/definition.js";
import { Encoder } from "../../encoders/encoder.js";
import { valuesOf } from "../../encoders/tensors.js";
import { TokenBag } from "../../encoders/token-bag.js";
import { Tokenizer } from "../../encoders/tokenizer.js";
import type { Precision } from "../../gguf/precision.js";
import type { StoredTensor } from "../../gguf/read.js";
import type { Attribution } from "../../schema/answer.js";
import { maskLogits } from "../../schema/legal.js";
import type { ModelFacts, RunOptions } from "../definition.js";
import { explainByLeavingOut } from "../leave-out.js";
import type { S2Bound } from "../s2/definition.js";
import { decodeWeights, type S2File, writeS2 } from "../s2/file.js";
import { S2Model, type S2Parts } from "../s2/scorer.js";
import { overflow } from "../tensors.js";
import { attachmentOf, type EncoderPart, HEADS } from "./file.js";
import { centred, encoderText, type Head, startHead } from "./heads.js";

export { readEncoderPart } from "./file.js";

interface SecondExit {
  encoder: Encoder;
  centre: Float32Array;
  logits: Head;
  cosines: Head;
}

/** Vectors wait here between `prepare` and the answer. Bounded, because callers choose the texts. */
const MAX_PREPARED = 2048;

export class EncodedModel extends S2Model {
  #state: unknown;
  #text = "";
  #ids: number[] = [];
  #tokenLogits: Float32Array | undefined;
  #textLogits: Float32Array | undefined;
  #isOffTopic = false;
  /** While an answer is explained, every variant of its state leaves by the same exit. */
  #keepsExit = false;
  readonly #prepared = new Map<string, Float32Array>();

  private constructor(
    parts: S2Parts,
    private readonly part: EncoderPart,
    private readonly tokenizer: Tokenizer,
    private readonly tokenHead: (ids: readonly number[]) => Float32Array,
    private readonly second: SecondExit | undefined,
  ) {
    super(parts);
  }

  static override async start(file: S2File, options: RunOptions = {}): Promise<EncodedModel> {
    const [part, { wasm }] = [file.encoder as EncoderPart, options];
    const tensor = (name: string) => part.tensors.get(name) as StoredTensor;
    const parts = await S2Model.partsOf(file, options);
    const bag = part.exits.second
      ? new TokenBag(tensor(TOKEN_TABLE))
      : new TokenBag(tensor(HEADS.tokenTable), valuesOf(tensor(HEADS.tokenSquares)));
    const head = await startHead(tensor(HEADS.tokenWeight), tensor(HEADS.tokenBias), wasm);
    const second = part.exits.second && {
      encoder: await Encoder.start(part, wasm),
      centre: valuesOf(tensor(HEADS.centre)),
      logits: await startHead(tensor(HEADS.textWeight), tensor(HEADS.textBias), wasm),
      cosines: await startHead(tensor(HEADS.centroids), undefined, wasm),
    };
    const tokenizer = second?.encoder.tokenizer ?? new Tokenizer(part);
    return new EncodedModel(parts, part, tokenizer, (ids) => head(bag.vectorOf(ids)), second);
  }

  /** The exit after s2's own. */
  get #encoderExit(): number {
    return this.network.blocks.length + 1;
  }

  /** The text's tokens, which unlike the text are few. */
  get #key(): string {
    return this.#ids.join();
  }

  override get exits(): number {
    return super.exits + Number(Boolean(this.second));
  }

  override get layers(): number {
    return super.layers + (this.second ? this.part.config.layers : 0);
  }

  override read(state: unknown): void {
    super.read(state);
    this.#state = state;
    this.#text = encoderText(this.featurizer);
    this.#ids = this.tokenizer.encode(this.#text);
    this.#tokenLogits = this.tokenHead(this.#ids);
    this.#textLogits = undefined;
  }

  override embedding(): Float32Array {
    return this.second ? centred(this.#vectorFrom(this.second.encoder), this.second.centre) : super.embedding();
  }

  #vectorFrom({ network }: Encoder): Float32Array {
    return this.#prepared.get(this.#key) ?? network.encode([this.#ids])[0];
  }

  #runEncoder({ encoder, centre, logits, cosines }: SecondExit): Float32Array {
    const vector = this.#vectorFrom(encoder);
    const nearness = cosines(vector);
    this.#isOffTopic = nearness[argmax(nearness)] < (this.part.exits.on_topic_from ?? -1);
    return logits(centred(vector, centre));
  }

  protected override probabilitiesAt(bound: S2Bound): number {
    const { probabilities, match, firstOption, exit } = bound;
    const second = exit === this.#encoderExit && this.#text ? this.second : undefined;
    if (second) this.#textLogits ??= this.#runEncoder(second);
    const mix = (second ? this.part.exits.second : this.part.exits.first)?.[match.question] as number[];
    const [tokenLogits, textLogits] = [this.#tokenLogits as Float32Array, second && this.#textLogits];
    this.logits(bound, this.network.blocks.length);
    for (let option = 0; option < probabilities.length; option++) {
      const own = firstOption + match.options[option];
      probabilities[option] =
        mix[0] * probabilities[option] + mix[1] * tokenLogits[own] + (textLogits ? textLogits[own] : 0);
      if (!Number.isFinite(probabilities[option])) throw overflow();
    }
    return softmax(maskLogits(probabilities, bound.legal), 1);
  }

  /** Answers at the first exit, and returns whether that will do. What is strange to it may be plain to the encoder. */
  #tryFirstExit(bound: S2Bound): boolean {
    bound.exit = this.network.blocks.length;
    const top = this.probabilitiesAt(bound);
    const threshold = this.exitThreshold ?? bound.learned.exit_threshold;
    if (!this.second || !this.#text || threshold === 0) return true;
    const isAnswered = top >= bound.learned.abstain_below[bound.match.options[argmax(bound.probabilities)]];
    return threshold < 1 && top >= threshold && isAnswered && this.featurizer.strangeText < 0;
  }

  protected override classify(bound: S2Bound): void {
    if (!this.#keepsExit && !this.#tryFirstExit(bound)) bound.exit = this.#encoderExit;
    if (this.#keepsExit || bound.exit === this.#encoderExit) this.probabilitiesAt(bound);
    this.layersUsed = Math.max(this.layersUsed, bound.exit === this.#encoderExit ? this.layers : bound.exit);
  }

  protected override applies(bound: S2Bound): boolean {
    return this.#text !== "" || super.applies(bound);
  }

  protected override strangeText({ exit }: S2Bound): number {
    if (exit !== this.#encoderExit) return this.featurizer.strangeText;
    return this.#isOffTopic ? this.featurizer.lastText : -1;
  }

  prepare(state: unknown, bound: readonly S2Bound[] | undefined): Promise<void> | undefined {
    if (!this.second) return undefined;
    this.read(state);
    if (!this.#text || bound?.every((question) => this.#tryFirstExit(question))) return undefined;
    const key = this.#key;
    if (this.#prepared.has(key)) return undefined;
    return this.second.encoder.encodeLater(this.#ids).then((vector) => {
      this.#prepared.set(key, vector);
      if (this.#prepared.size > MAX_PREPARED) this.#prepared.delete(this.#prepared.keys().next().value as string);
    });
  }

  override explain(bound: readonly S2Bound[], max: number): Attribution[][] {
    const state = this.#state;
    const name = this.definition.inputs.texts[0].name;
    this.#keepsExit = true;
    try {
      return explainByLeavingOut(this, typeof state === "string" ? new Map([[name, state]]) : state, bound, max);
    } finally {
      this.#keepsExit = false;
      this.read(state);
    }
  }

  override facts(): ModelFacts {
    const { config, tensors } = this.part;
    const facts = super.facts();
    const own = sum([...tensors.values()].map(({ shape }) => shape.reduce((count, size) => count * size)));
    const encoder = {
      origin: config.origin,
      licence: config.licence,
      max_tokens: config.max_tokens,
      distilled: !this.second,
    };
    return { ...facts, n_params: facts.n_params + own, encoder };
  }

  override convert(precision: Precision): Uint8Array {
    return writeS2(this.definition, decodeWeights(this.file), precision, attachmentOf(this.part, precision));
  }
}
