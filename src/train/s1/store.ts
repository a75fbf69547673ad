import { respell } from "../../inputs/respell.js";
import { Featurizer } from "../../models/featurizer.js";
import { packTokenSet, type S1Definition, type S1Question } from "../../models/s1/definition.js";
import { Prompter } from "../../models/s1/prompt.js";
import { entriesOf, isObject } from "../../schema/json.js";
import { forEachField, type State } from "../../schema/state.js";
import { ExampleStore } from "../fit/examples.js";
import { MAX_TRAINED_TOKENS } from "./wordings.js";

/** An example's own words are its state's tokens. */
export class S1Store extends ExampleStore {
  protected readonly wordsPerItem = 1;
  readonly #prompter: Prompter;
  /** For each question, a bit for each token that its states have had. */
  readonly #seen: Uint8Array[];
  readonly #room: number;
  #tokens: number[] = [];
  #tooLong = 0;

  constructor(
    private readonly definition: S1Definition,
    shared: boolean,
  ) {
    super(new Featurizer(definition.inputs), shared);
    const { shape, rules, questions } = definition;
    this.#prompter = new Prompter(definition);
    this.#seen = questions.map(() => new Uint8Array(Math.ceil(shape.vocabulary / 8)));
    this.#room = Math.min(shape.context, MAX_TRAINED_TOKENS) - Math.min(rules.headBudget, shape.context / 2);
  }

  /** A model of one text takes it bare or under its name, so it learns both in turn. */
  #spell(state: State): State {
    const { texts, fields } = this.definition.inputs;
    if (texts.length !== 1 || fields.length > 0 || !isObject(state) || this.count % 2 === 1) return state;
    const [[, value] = [], ...others] = entriesOf(state);
    return typeof value === "string" && others.length === 0 ? value : state;
  }

  protected encode(state: State): ArrayLike<number> {
    forEachField(state, () => {});
    this.#tokens = this.#prompter.state(respell(this.definition.inputs, this.#spell(state)));
    this.featurizer.tryRead(state);
    return this.#tokens.length > MAX_TRAINED_TOKENS ? this.#tokens.slice(0, MAX_TRAINED_TOKENS) : this.#tokens;
  }

  protected override note(question: number, isFirst: boolean): void {
    for (const id of this.#tokens) this.#seen[question][id >> 3] |= 1 << (id & 7);
    super.note(question, isFirst);
    if (isFirst && this.#tokens.length > this.#room) this.#tooLong++;
  }

  override describe(questions: readonly S1Question[], areTypical: boolean): void {
    super.describe(questions, areTypical);
    for (const [index, question] of questions.entries()) question.state_tokens = packTokenSet(this.#seen[index]);
  }

  override warnings(): string[] {
    if (this.#tooLong === 0) return [];
    return [
      `${this.#tooLong} states have over ${this.#room} tokens, and training cut those that did not fit. The model refuses such a state unless it is loaded with the truncate option.`,
    ];
  }
}
