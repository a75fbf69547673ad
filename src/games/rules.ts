import { at, InputError, listNames, show, wholeNumber } from "../base/errors.js";
import { argmax, range } from "../base/statistics.js";
import { expectedLevel, pairAsObject } from "../schema/answer.js";
import { isObject } from "../schema/json.js";
import type { LegalMask } from "../schema/legal.js";
import { answerAt, isLegal } from "../schema/plain-answer.js";
import { type Questions, type RenderedQuestion, renderQuestions } from "../schema/question.js";
import type { Answers, Game, GameDefinition, GameOptions } from "./game.js";
import { checkWordings } from "./wordings.js";

export const DEFAULT_MAX_TICKS = 1e6;

const REQUIRED = ["start", "observe", "step"] as const;
const OPTIONAL = ["oracle", "legal", "veto", "locked", "randomAnswers", "stats", "view"] as const;

export const checkMaxLabels = (name: string, value: number): number =>
  value === Number.POSITIVE_INFINITY ? value : wholeNumber(name, value, 100);

/** A checked game, with what follows from its definition worked out once. */
export class Rules {
  readonly questions: RenderedQuestion[];
  /** The indices, in `questions`, of those that reach `step`. The first is the action. */
  readonly acts: number[];
  /** Those of them that take their expected level. */
  readonly continuous: number[];
  readonly decideEvery: number;
  readonly maxTicks: number;
  /** Whether the veto takes its third argument, which a replay then needs exactly. */
  readonly vetoSeesProbabilities: boolean;
  /** The first option of each acting question. */
  readonly firstAnswers: Answers;
  readonly #decisions = new Map<number, Answers>();

  constructor(readonly game: Game) {
    for (const member of [...REQUIRED, ...OPTIONAL.filter((name) => game[name] !== undefined)]) {
      if (typeof game[member] !== "function") {
        throw new InputError(`"${member}" must be a function, but is ${show(game[member])}.`);
      }
    }
    this.questions = renderQuestions(game.questions);
    const ids = this.questions.map(({ id }) => id);
    const acts = game.acts ?? [ids[0]];
    if (!Array.isArray(acts) || acts.length === 0 || !acts.every((id) => ids.includes(id))) {
      throw new InputError(`"acts" must be a list of question ids, from: ${listNames(ids)}.`);
    }
    this.acts = range(ids.length).filter((index) => acts.includes(ids[index]));
    const scores = this.acts.filter((index) => this.questions[index].type === "score");
    const { continuous = [], fallback = {} } = game;
    if (!Array.isArray(continuous) || !continuous.every((id) => scores.includes(ids.indexOf(id))))
      throw new InputError(`"continuous" must be a list of the ids of scores that act.`);
    this.continuous = scores.filter((index) => continuous.includes(ids[index]));
    if (typeof fallback !== "function" && !isObject(fallback))
      throw new InputError(`"fallback" must be answers by question id, or a function that gives them.`);
    this.decideEvery = wholeNumber('"decideEvery"', game.decideEvery ?? 1, 1);
    this.maxTicks =
      game.maxTicks === Infinity ? Infinity : wholeNumber('"maxTicks"', game.maxTicks ?? DEFAULT_MAX_TICKS, 1);
    const { keep = 1, playShare = 1, maxLabels } = game.sampling ?? {};
    for (const [name, share] of Object.entries({ keep, playShare })) {
      if (!(share >= 0.001 && share <= 1))
        throw new InputError(`"sampling.${name}" must be from 0.001 to 1, but is ${show(share)}.`);
    }
    if (maxLabels !== undefined) checkMaxLabels('"sampling.maxLabels"', maxLabels);
    this.vetoSeesProbabilities = (game.veto?.length ?? 0) > 2;
    checkWordings(game.wordings ?? {}, this.questions);
    this.firstAnswers = this.decision(() => 0);
    this.#checkHumanKeys();
  }

  #checkHumanKeys(): void {
    const controls = this.controls();
    const bound = new Set<string>();
    for (const [key, codes] of Object.entries(this.game.humanKeys ?? {})) {
      if (!controls.has(key)) {
        throw new InputError(`"humanKeys" names ${show(key)}. Use one of: ${listNames(controls.keys())}.`);
      }
      if (!Array.isArray(codes) || !codes.every((code) => typeof code === "string")) {
        throw new InputError(`humanKeys.${key} must be a list of key codes, such as ["ArrowUp", "KeyW"].`);
      }
      for (const code of codes) {
        if (bound.has(code)) throw new InputError(`"humanKeys" has ${show(code)} twice. Give each key one action.`);
        bound.add(code);
      }
    }
  }

  /** The answers in which each acting question takes the option that `choose` gives. Equal ones are one object. */
  decision(choose: (question: number) => number): Answers {
    let code = 0;
    for (const question of this.acts) code = code * this.questions[question].keys.length + choose(question);
    return this.#decisions.get(code) ?? this.#decode(code);
  }

  /** The likeliest legal answers, or for a continuous score its expected level. */
  likeliest(probabilities: readonly ArrayLike<number>[], legal?: readonly (LegalMask | undefined)[]): Answers {
    let answers = this.decision((index) => {
      const [own, mask] = [probabilities[index], legal?.[index]];
      return argmax(mask ? Array.from(mask, (isAllowed, option) => (isAllowed ? own[option] : -1)) : own);
    });
    for (const index of this.continuous) {
      const question = this.questions[index];
      const level = Math.min(expectedLevel(probabilities[index]), question.keys.length - 1);
      if (isLegal(question, level, legal?.[index])) answers = { ...answers, [question.id]: level };
    }
    return answers;
  }

  #decode(code: number): Answers {
    const asked = this.acts.map((question) => this.questions[question]);
    const values = new Array<Answers[string]>(asked.length);
    for (let index = asked.length - 1, rest = code; index >= 0; index--) {
      values[index] = answerAt(asked[index], rest % asked[index].keys.length);
      rest = Math.floor(rest / asked[index].keys.length);
    }
    const ids = asked.map(({ id }) => id);
    const decision = Object.freeze(pairAsObject(ids, values));
    if (this.#decisions.size < 4096) this.#decisions.set(code, decision);
    return decision;
  }

  /** One word for a decision: the action's key, unless a later acting noul is true, such as Dodge's `abort`. */
  nameOf(answers: Answers): string {
    for (let index = 1; index < this.acts.length; index++) {
      const { id } = this.questions[this.acts[index]];
      if (answers[id] === true) return id;
    }
    return String(answers[this.questions[this.acts[0]].id]);
  }

  /** The reverse of `nameOf`: what each key that a person can press asks for. */
  controls(): Map<string, Answers> {
    const [action, ...others] = this.acts.map((question) => this.questions[question]);
    return new Map([
      ...action.keys.map(
        (key, option) => [key, { ...this.firstAnswers, [action.id]: answerAt(action, option) }] as const,
      ),
      ...others.filter(({ type }) => type === "noul").map(({ id }) => [id, { [id]: true }] as const),
    ]);
  }
}

const checked = new WeakMap<object, Rules>();

export function rulesOf(game: Game): Rules {
  let rules = checked.get(game);
  if (rules) return rules;
  if (!isObject(game) || typeof game.name !== "string" || game.name === "") {
    throw new InputError(
      "a game is an object with a name, questions, start, observe and step. Make it with defineGame.",
    );
  }
  rules = at(`game ${game.name}`, () => new Rules(game));
  checked.set(game, rules);
  return rules;
}

/** Checks a game's definition and returns it, with its types inferred. */
export function defineGame<
  World,
  const Asked extends Questions,
  Options extends GameOptions = Record<never, never>,
  Fallback extends string = never,
>(definition: GameDefinition<World, Asked, Options, Fallback>): GameDefinition<World, Asked, Options, Fallback> {
  rulesOf(definition);
  return definition;
}
