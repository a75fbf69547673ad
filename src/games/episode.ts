import { InputError, show } from "../base/errors.js";
import { createRandom, pick, type Random } from "../base/random.js";
import type { AbstainReason } from "../schema/answer.js";
import { isObject, memberOf } from "../schema/json.js";
import { type LegalMask, readLegal } from "../schema/legal.js";
import { answerAt, checkAnswer, isLegal, isLevel, readLabel } from "../schema/plain-answer.js";
import type { State } from "../schema/state.js";
import { checkLegal, readRuling, refuseWaiting } from "../schema/veto.js";
import { describeCause, type GameFault, type Trace, type TracedDecision } from "./fault.js";
import { type Answers, type Figures, type Game, type GameOptions, OUTCOMES, type Outcome } from "./game.js";
import { copyIfPlain } from "./plain-data.js";
import { type Proposal, RequestContext, tracedProposal } from "./proposal.js";
import { DEFAULT_MAX_TICKS, type Rules, rulesOf } from "./rules.js";
import { type EpisodeStats, poolFigure, statsOf } from "./stats.js";

/** One episode of a seed. */
export interface EpisodeId {
  seed: number;
  episode: number;
}

/** Each has its own random numbers, so that every policy meets the same world and the same luck. */
const STREAMS = { world: 0, chance: 1, oracle: 2, player: 3 };

const NOT_LEGAL = "it is not a legal move";

/** Runs one episode of any game: the schedule of decisions, the veto, and checks on all that the game returns. */
export class Episode {
  readonly rules: Rules;
  world: unknown;
  ticks = 0;
  vetoes = 0;
  abstentions = 0;
  /** The abstentions on which the fallback ran. */
  fallbacks = 0;
  totalReward = 0;
  /** Null while it runs. */
  outcome: Outcome | null = null;
  /** The request that the veto refused on the latest due tick. */
  refused: Answers | null = null;
  /** A player that has probabilities sets this, for the tick that is due. */
  proposal: Proposal | undefined;
  // The latest tick.
  abstainReason: AbstainReason | null = null;
  ranFallback = false;
  executed: Answers;
  vetoReason: string | null = null;
  event = "none";
  reward = 0;

  /** Every request so far with its tick, so that a mistake can be played again. */
  readonly #requests: TracedDecision[] = [];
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
  trace(decisions = [...this.#requests]): Trace {
    const { game, id, options, vetoOn: veto, outcome, ticks: steps } = this;
    const about = { game: game.name, game_version: game.version ?? 1 };
    return { trace: 1, ...about, ...id, options, veto, outcome, steps, decisions };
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

  /** A mask for each question that is limited now. */
  legal(): (LegalMask | undefined)[] | undefined {
    const { game } = this;
    try {
      return game.legal && readLegal(this.rules.questions, refuseWaiting(game.legal(this.world)));
    } catch (error) {
      throw this.fault("legal", error);
    }
  }

  likeliest(probabilities: readonly ArrayLike<number>[]): Answers {
    return this.rules.likeliest(probabilities, this.legal());
  }

  /** The oracle's probabilities for each question. */
  label(): ArrayLike<number>[] {
    const { game, rules } = this;
    if (!game.oracle)
      throw new InputError(
        `game ${game.name} has no oracle. Add one, or record play with a GameSession and train on that file.`,
      );
    this.#oracleRandom ??= this.#stream(STREAMS.oracle);
    const legal = this.legal();
    try {
      const labels: unknown = refuseWaiting(game.oracle(this.world, this.#oracleRandom));
      if (!isObject(labels)) {
        throw new InputError(`it returned ${show(labels)}. Return an object with an answer for each question id.`);
      }
      return rules.questions.map((question, index) =>
        readLabel(question, memberOf(labels, question.id), legal?.[index]),
      );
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
      const isBetween = this.rules.continuous.includes(index) && isLevel(question, answer);
      if (typeof answer !== "string" && !isBetween) checkAnswer(question, answer);
      amended = { ...amended, [question.id]: answer as Answers[string] };
    }
    return amended;
  }

  /** `answers`, with each illegal one replaced by the option that `choose` takes from the legal ones. */
  #madeLegal(answers: Answers, choose: (options: number[]) => number): Answers {
    const legal = this.legal();
    let made = answers;
    for (const index of legal ? this.rules.acts : []) {
      const [question, mask] = [this.rules.questions[index], legal?.[index] as LegalMask];
      if (isLegal(question, answers[question.id], mask)) continue;
      const options = [...mask.keys()].filter((option) => mask[option]);
      made = { ...made, [question.id]: answerAt(question, choose(options)) };
    }
    return made;
  }

  randomAnswers(): Answers {
    const { game, rules, random } = this;
    let answers = rules.decision((question) => Math.floor(random() * rules.questions[question].keys.length));
    try {
      if (game.randomAnswers) answers = this.amend(answers, game.randomAnswers(random));
    } catch (error) {
      throw this.fault("randomAnswers", error);
    }
    return this.#madeLegal(answers, (options) => pick(random, options));
  }

  /**
   * One tick. `request` counts only where a decision is due. The veto runs on every such tick, on whatever is about
   * to be executed, so a silent or slow policy is as safe as any other.
   */
  advance(request?: Answers, due = this.due): void {
    const proposal = this.proposal?.answers === request ? this.proposal : undefined;
    this.proposal = undefined;
    this.abstainReason = null;
    this.ranFallback = false;
    this.vetoReason = null;
    this.event = "none";
    this.reward = 0;
    if (this.outcome !== null) return;
    const { game, world } = this;
    const fresh = due && request !== undefined;
    if (fresh && this.#requests.length < DEFAULT_MAX_TICKS) {
      const bare = { step: this.ticks, answers: request };
      const matters = proposal && (proposal.abstain || this.rules.vetoSeesProbabilities);
      this.#requests.push(matters ? { ...bare, ...tracedProposal(this.rules, proposal) } : bare);
    }
    const answers = fresh ? request : this.held();
    if (due) this.permit(answers, proposal);
    else this.executed = answers;
    try {
      this.#settle(refuseWaiting(game.step(world, this.executed, this.#chance, { due, fresh })));
    } catch (error) {
      throw this.fault("step", error);
    }
  }

  /** The whole answers that the veto would put in place of these, whether it is on or not. */
  vetoFor(answers: Answers, proposal?: Proposal): { answers: Answers; reason: string } | undefined {
    try {
      const { game, rules } = this;
      const result = game.veto?.(this.world, answers, new RequestContext(rules, answers, proposal));
      const ruling = result && readRuling(result, (id) => rules.questions.some((asked) => asked.id === id));
      if (!ruling) return undefined;
      const [replaced, legal] = [this.amend(answers, ruling.answers), this.legal()];
      for (const index of rules.acts)
        checkLegal(rules.questions[index], replaced[rules.questions[index].id], legal?.[index]);
      return { answers: replaced, reason: ruling.reason };
    } catch (error) {
      throw this.fault("veto", error);
    }
  }

  /** Puts answers through the legal moves and the veto, and returns what is to be executed. */
  permit(answers: Answers, proposal?: Proposal): Answers {
    this.abstainReason = proposal?.abstain ?? null;
    this.ranFallback = proposal?.isFallback ?? false;
    if (this.abstainReason) this.abstentions++;
    if (this.ranFallback) this.fallbacks++;
    // Only a person, a held answer or a fallback can ask for an illegal move.
    const legal = this.game.legal ? this.#madeLegal(answers, ([first]) => first) : answers;
    const veto =
      (this.vetoOn ? this.vetoFor(legal, proposal) : undefined) ??
      (legal === answers ? undefined : { answers: legal, reason: NOT_LEGAL });
    this.refused = veto ? answers : null;
    this.vetoReason = veto ? veto.reason : null;
    if (veto) this.vetoes++;
    this.executed = veto ? veto.answers : answers;
    return this.executed;
  }

  #withOwn(member: "hold" | "fallback", base: Answers): Answers {
    const own = this.game[member];
    try {
      return own === undefined
        ? base
        : this.amend(base, refuseWaiting(typeof own === "function" ? own(this.world) : own));
    } catch (error) {
      throw this.fault(member, error);
    }
  }

  /** What a tick with no decision would do now. */
  held(): Answers {
    return this.#withOwn("hold", this.executed);
  }

  /** The game's fallback, with `hold` for what that leaves out. No earlier answer is ever a part of it. */
  fallback(): Answers | undefined {
    const { questions, acts } = this.rules;
    const lacking = (answers: Answers) =>
      acts.map((index) => questions[index].id).find((id) => !Object.hasOwn(answers, id));
    const own = this.#withOwn("fallback", {});
    const whole = lacking(own) === undefined ? own : { ...this.#withOwn("hold", {}), ...own };
    if (lacking(whole) === undefined) return whole;
    if (this.game.fallback === undefined) return undefined;
    throw this.fault("fallback", `it gives no answer to ${lacking(whole)}. Give one to each question that acts.`);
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
      if (game.view) return game.view(world, refused && rules.nameOf(refused));
      return copyIfPlain(world) ?? structuredClone(this.observe());
    } catch (error) {
      throw this.fault("view", error);
    }
  }

  get score(): number {
    return poolFigure([this.figures()?.score ?? this.totalReward]);
  }

  stats(): EpisodeStats {
    return statsOf(this.figures() ?? {}, this);
  }
}
