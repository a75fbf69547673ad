import { InputError, listNames, messageOf, show } from "../base/errors.js";
import { createRandom, type Random } from "../base/random.js";
import { isObject, memberOf } from "../schema/json.js";
import type { RenderedQuestion } from "../schema/question.js";
import { probabilityFault } from "../schema/record.js";
import type { State } from "../schema/state.js";
import { type Answers, type Figures, type Game, type GameOptions, isSuccess, OUTCOMES, type Outcome } from "./game.js";
import { placeOf, type Rules, rulesOf } from "./rules.js";

/** One episode of a seed. */
export interface Course {
  seed: number;
  episode: number;
}

/** Each has its own random numbers, so that every policy meets the same course and the same luck. */
const STREAMS = { course: 0, chance: 1, oracle: 2, player: 3 };

export interface EpisodeStats {
  score: number;
  outcome: Outcome | null;
  success: boolean;
  crashed: boolean;
  aborted: boolean;
  safe_abort: boolean;
  stalled: boolean;
  vetoes: number;
  steps: number;
  /** The game's own figures. */
  [figure: string]: number | boolean | string | null;
}

/** The mean of a figure over episodes, or for a rate, all of its parts over all of its wholes. */
export function poolFigure(figures: readonly Figures[string][]): number {
  let parts = 0;
  let wholes = 0;
  for (const figure of figures) {
    parts += Array.isArray(figure) ? figure[0] : Number(figure);
    wholes += Array.isArray(figure) ? figure[1] : 1;
  }
  return wholes === 0 ? 0 : parts / wholes;
}

function toProbabilities(question: RenderedQuestion, label: unknown): ArrayLike<number> {
  const { id, type, keys } = question;
  if (typeof label === "object" && label !== null) {
    const fault = probabilityFault(label, keys.length);
    if (fault) throw new InputError(`its answer to ${id} ${fault}.`);
    return label as ArrayLike<number>;
  }
  if (type === "noul" && typeof label === "number" && label >= 0 && label <= 1) return [1 - label, label];
  const place = placeOf(question, label);
  if (place < 0) {
    throw new InputError(
      `its answer to ${id} is ${show(label)}. Give one of ${listNames(keys)}, or ${keys.length} probabilities.`,
    );
  }
  return keys.map((_, option) => Number(option === place));
}

/** Runs one episode of any game: the schedule of decisions, the veto, and checks on all that the game returns. */
export class Episode {
  readonly rules: Rules;
  readonly world: unknown;
  ticks = 0;
  vetoes = 0;
  totalReward = 0;
  /** Null while it runs. */
  outcome: Outcome | null = null;
  /** The request that the veto refused on the latest due tick. */
  refused: Answers | null = null;
  // The latest tick.
  executed: Answers;
  vetoReason: string | null = null;
  event = "none";
  reward = 0;

  readonly #chance: Random;
  #oracleRandom: Random | undefined;
  #playerRandom: Random | undefined;

  constructor(
    readonly game: Game,
    readonly course: Course,
    options: GameOptions,
    public vetoOn: boolean,
  ) {
    this.rules = rulesOf(game);
    this.executed = this.rules.firstAnswers;
    this.#chance = this.#stream(STREAMS.chance);
    try {
      this.world = game.start(this.#stream(STREAMS.course), options);
    } catch (error) {
      throw this.fault("start", error);
    }
  }

  #stream(stream: number): Random {
    return createRandom(this.course.seed, this.course.episode, stream);
  }

  /** Random numbers for whoever plays. */
  get random(): Random {
    this.#playerRandom ??= this.#stream(STREAMS.player);
    return this.#playerRandom;
  }

  /** Whether the game takes decisions now, whatever the tick. */
  get open(): boolean {
    try {
      return this.outcome === null && !this.game.locked?.(this.world);
    } catch (error) {
      throw this.fault("locked", error);
    }
  }

  get due(): boolean {
    return this.ticks % this.rules.decideEvery === 0 && this.open;
  }

  /** An error in one of the game's functions, with what it takes to get there again. */
  fault(member: string, cause: unknown): InputError {
    const { seed, episode } = this.course;
    const place = `game ${this.game.name}, ${member} (seed ${seed}, episode ${episode}, step ${this.ticks})`;
    return new InputError(`${place}: ${messageOf(cause)}`, { cause });
  }

  observe(): State {
    try {
      const state = this.game.observe(this.world);
      if (typeof state === "string" || (typeof state === "object" && state !== null)) return state;
      throw new InputError(`it returned ${show(state)}. Return a text, or an object of named fields.`);
    } catch (error) {
      throw this.fault("observe", error);
    }
  }

  /** The oracle's probabilities for each question. */
  label(): ArrayLike<number>[] {
    const { game, rules } = this;
    if (!game.oracle) throw new InputError(`game ${game.name} has no oracle. Add one, or train it from records.`);
    this.#oracleRandom ??= this.#stream(STREAMS.oracle);
    try {
      const labels: unknown = game.oracle(this.world, this.#oracleRandom);
      if (!isObject(labels)) {
        throw new InputError(`it returned ${show(labels)}. Return an object with an answer for each question id.`);
      }
      return rules.questions.map((question) => toProbabilities(question, memberOf(labels, question.id)));
    } catch (error) {
      throw this.fault("oracle", error);
    }
  }

  /** `base` with the changes that one of the game's functions returned. */
  amend(base: Answers, changes: unknown): Answers {
    if (!isObject(changes)) throw new InputError(`it gave ${show(changes)}, not an object of answers by question id.`);
    let amended = base;
    for (const place of this.rules.acts) {
      const question = this.rules.questions[place];
      const answer = memberOf(changes, question.id);
      if (answer === undefined || answer === base[question.id]) continue;
      if (typeof answer !== "string" && placeOf(question, answer) < 0) {
        throw new InputError(
          `its answer to ${question.id} is ${show(answer)}. Give one of ${listNames(question.keys)}.`,
        );
      }
      amended = { ...amended, [question.id]: answer as Answers[string] };
    }
    return amended;
  }

  randomAnswers(): Answers {
    const { game, rules, random } = this;
    const even = rules.decision((question) => Math.floor(random() * rules.questions[question].keys.length));
    try {
      return game.randomAnswers ? this.amend(even, game.randomAnswers(random)) : even;
    } catch (error) {
      throw this.fault("randomAnswers", error);
    }
  }

  /**
   * One tick. `request` counts only where a decision is due. The veto runs on every such tick, on whatever is about
   * to be executed, so a silent or slow policy is as safe as any other.
   */
  advance(request?: Answers, due = this.due): void {
    this.vetoReason = null;
    this.event = "none";
    this.reward = 0;
    if (this.outcome !== null) return;
    const { game, world } = this;
    const fresh = due && request !== undefined;
    let member = "hold";
    try {
      let answers = fresh ? request : this.held();
      member = "veto";
      const veto = due && this.vetoOn ? game.veto?.(world, answers) : undefined;
      if (due) this.refused = veto ? answers : null;
      if (veto) {
        answers = this.amend(answers, veto.answers);
        this.vetoReason = String(veto.reason ?? "vetoed");
        this.vetoes++;
      }
      this.executed = answers;
      member = "step";
      this.#settle(game.step(world, answers, this.#chance, { due, fresh }));
    } catch (error) {
      throw this.fault(member, error);
    }
  }

  /** What a tick with no decision would do now. */
  held(): Answers {
    const { hold } = this.game;
    if (hold === undefined) return this.executed;
    return this.amend(this.executed, typeof hold === "function" ? hold(this.world) : hold);
  }

  #settle(result: ReturnType<Game["step"]> | undefined): void {
    if (typeof result !== "object" || result === null) {
      throw new InputError(`it returned ${show(result)}. Return { reward, done }.`);
    }
    const { reward = 0, done, event = "none", outcome } = result;
    if (!Number.isFinite(reward)) throw new InputError(`its reward is ${show(reward)}. Return a finite number.`);
    if (outcome != null && !OUTCOMES.includes(outcome)) {
      throw new InputError(`its outcome is ${show(outcome)}. Use one of: ${OUTCOMES.join(", ")}.`);
    }
    this.reward = reward;
    this.totalReward += reward;
    this.event = event;
    this.ticks++;
    this.outcome = outcome ?? (done ? "success" : this.ticks >= this.rules.maxTicks ? "timeout" : null);
  }

  /** What the game's `stats` gives. */
  figures(): Figures | undefined {
    try {
      return this.game.stats?.(this.world);
    } catch (error) {
      throw this.fault("stats", error);
    }
  }

  get score(): number {
    return poolFigure([this.figures()?.score ?? this.totalReward]);
  }

  stats(): EpisodeStats {
    const { outcome } = this;
    return {
      ...Object.fromEntries(Object.entries(this.figures() ?? {}).map(([name, figure]) => [name, poolFigure([figure])])),
      score: this.score,
      outcome,
      success: isSuccess(outcome),
      crashed: outcome === "crash",
      aborted: outcome === "abort" || outcome === "safe_abort",
      safe_abort: outcome === "safe_abort",
      stalled: outcome === "stall",
      vetoes: this.vetoes,
      steps: this.ticks,
    };
  }
}
