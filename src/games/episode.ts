import { InputError, listNames, show } from "../base/errors.js";
import { createRandom, type Random } from "../base/random.js";
import { isObject, memberOf } from "../schema/json.js";
import type { RenderedQuestion } from "../schema/question.js";
import { probabilityFault } from "../schema/record.js";
import type { State } from "../schema/state.js";
import { describeCause, type GameFault, refuseWaiting, type Trace, type TracedDecision } from "./fault.js";
import { type Answers, type Figures, type Game, type GameOptions, isSuccess, OUTCOMES, type Outcome } from "./game.js";
import { DEFAULT_MAX_TICKS, optionIndex, type Rules, rulesOf } from "./rules.js";

/** One episode of a seed. */
export interface EpisodeId {
  seed: number;
  episode: number;
}

/** Each has its own random numbers, so that every policy meets the same world and the same luck. */
const STREAMS = { world: 0, chance: 1, oracle: 2, player: 3 };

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
  const index = optionIndex(question, label);
  if (index < 0) {
    throw new InputError(
      `its answer to ${id} is ${show(label)}. Give one of ${listNames(keys)}, or ${keys.length} probabilities.`,
    );
  }
  return keys.map((_, option) => Number(option === index));
}

/** Runs one episode of any game: the schedule of decisions, the veto, and checks on all that the game returns. */
export class Episode {
  readonly rules: Rules;
  world: unknown;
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

  /** Every request so far with its tick, so that a mistake can be played again. */
  readonly #requests: (number | Answers)[] = [];
  readonly #chance: Random;
  #dueTicks = 0;
  #oracleRandom: Random | undefined;
  #playerRandom: Random | undefined;

  constructor(
    readonly game: Game,
    readonly id: EpisodeId,
    readonly options: GameOptions,
    public vetoOn: boolean,
  ) {
    this.rules = rulesOf(game);
    this.executed = this.rules.firstAnswers;
    this.#chance = this.#stream(STREAMS.chance);
    this.world = this.begin();
  }

  protected begin(): unknown {
    try {
      return refuseWaiting(this.game.start(this.#stream(STREAMS.world), this.options));
    } catch (error) {
      throw this.fault("start", error);
    }
  }

  #stream(stream: number): Random {
    return createRandom(this.id.seed, this.id.episode, stream);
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

  /** Whether a player who decides on every n-th due tick is asked now. Call it once a tick. */
  takeTurn(decideEvery: number): boolean {
    return this.due && this.#dueTicks++ % decideEvery === 0;
  }

  /** An error in one of the game's functions, with what it takes to get there again. */
  fault(member: string, cause: unknown): GameFault {
    const { seed, episode } = this.id;
    const location = `game ${this.game.name}, ${member} (seed ${seed}, episode ${episode}, step ${this.ticks})`;
    const error = new InputError(`${location}: ${describeCause(cause)}`, { cause });
    // Not enumerable, or it would fill the screen of whoever does not catch the error.
    return Object.defineProperties(error, { member: { value: member }, trace: { value: this.trace() } });
  }

  /** The episode so far. Its decisions are the bare requests, unless fuller ones are given. */
  trace(decisions?: TracedDecision[]): Trace {
    const requests = this.#requests;
    const { game, id, options, vetoOn: veto, outcome, ticks: steps } = this;
    const bare = (_: unknown, index: number) => ({ step: requests[2 * index], answers: requests[2 * index + 1] });
    const played = decisions ?? (Array.from({ length: requests.length / 2 }, bare) as TracedDecision[]);
    const about = { game: game.name, game_version: game.version ?? 1 };
    return { trace: 1, ...about, ...id, options, veto, outcome, steps, decisions: played };
  }

  observe(): State {
    try {
      const state = refuseWaiting(this.game.observe(this.world));
      if (typeof state === "string" || (typeof state === "object" && state !== null)) return state;
      throw new InputError(`it returned ${show(state)}. Return a text, or an object of named fields.`);
    } catch (error) {
      throw this.fault("observe", error);
    }
  }

  /** The oracle's probabilities for each question. */
  label(): ArrayLike<number>[] {
    const { game, rules } = this;
    if (!game.oracle)
      throw new InputError(
        `game ${game.name} has no oracle. Add one, or record play with a GameSession and train on that file.`,
      );
    this.#oracleRandom ??= this.#stream(STREAMS.oracle);
    try {
      const labels: unknown = refuseWaiting(game.oracle(this.world, this.#oracleRandom));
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
    for (const index of this.rules.acts) {
      const question = this.rules.questions[index];
      const answer = memberOf(changes, question.id);
      if (answer === undefined || answer === base[question.id]) continue;
      if (typeof answer !== "string" && optionIndex(question, answer) < 0) {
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
    if (fresh && this.#requests.length < 2 * DEFAULT_MAX_TICKS) this.#requests.push(this.ticks, request);
    const answers = fresh ? request : this.held();
    if (due) this.permit(answers);
    else this.executed = answers;
    try {
      this.#settle(refuseWaiting(game.step(world, this.executed, this.#chance, { due, fresh })));
    } catch (error) {
      throw this.fault("step", error);
    }
  }

  /** The whole answers that the veto would put in place of these, whether it is on or not. */
  vetoFor(answers: Answers): { answers: Answers; reason: string } | undefined {
    try {
      const veto = refuseWaiting(this.game.veto?.(this.world, answers));
      if (!veto) return undefined;
      if (!isObject(veto.answers)) throw new InputError("to refuse, it must return { answers, reason }.");
      const stranger = Object.keys(veto.answers).find((id) => !this.rules.questions.some((asked) => asked.id === id));
      if (stranger !== undefined) throw new InputError(`it answers ${show(stranger)}, which is none of the questions.`);
      return { answers: this.amend(answers, veto.answers), reason: String(veto.reason ?? "vetoed") };
    } catch (error) {
      throw this.fault("veto", error);
    }
  }

  /** Puts answers through the veto, and returns what is to be executed. */
  permit(answers: Answers): Answers {
    const veto = this.vetoOn ? this.vetoFor(answers) : undefined;
    this.refused = veto ? answers : null;
    this.vetoReason = veto ? veto.reason : null;
    if (veto) this.vetoes++;
    this.executed = veto ? veto.answers : answers;
    return this.executed;
  }

  /** What a tick with no decision would do now. */
  held(): Answers {
    const { hold } = this.game;
    if (hold === undefined) return this.executed;
    try {
      return this.amend(this.executed, typeof hold === "function" ? hold(this.world) : hold);
    } catch (error) {
      throw this.fault("hold", error);
    }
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
      const figures = refuseWaiting(this.game.stats?.(this.world));
      if (figures?.score === undefined || Number.isFinite(poolFigure([figures.score]))) return figures;
      throw new InputError(`its score is ${show(figures.score)}. Return a finite number.`);
    } catch (error) {
      throw this.fault("stats", error);
    }
  }

  view(): unknown {
    const { game, world, refused, rules } = this;
    try {
      return game.view ? game.view(world, refused && rules.nameOf(refused)) : structuredClone(world);
    } catch (error) {
      throw this.fault("view", error);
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
