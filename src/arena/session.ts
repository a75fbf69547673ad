import { InputError, listNames, show, wholeNumber } from "../base/errors.js";
import { argmax, summarizeTiming, type Timing } from "../base/statistics.js";
import { findGame } from "../games/builtin.js";
import { Episode } from "../games/episode.js";
import type { Answers, Game, GameOptions } from "../games/game.js";
import { resolveOptions } from "../games/options.js";
import { type Rules, rulesOf } from "../games/rules.js";
import type { Engine } from "../models/engine.js";
import { expectedLevel, pairAsObject } from "../schema/answer.js";
import { memberOf } from "../schema/json.js";
import type { RenderedQuestion } from "../schema/question.js";
import type { DecisionRecord } from "../schema/record.js";
import type { State } from "../schema/state.js";
import { ModelPlayer, plays } from "./players.js";
import { recordsOfTick } from "./recording.js";
import type { AiStep, DecisionInfo, Gauge, KeyProbability, SessionQuestion, Snapshot, StepReport } from "./steps.js";
import { keepState } from "./visits.js";

const TIMING_WINDOW = 120;

type Shown = Pick<AiStep, "probs" | "secondary" | "others" | "info" | "state_text">;

const nothingShown = (): Shown => ({ probs: [], secondary: null, others: [], info: null, state_text: "" });

const byKey = ({ keys }: RenderedQuestion, p: ArrayLike<number>): KeyProbability[] =>
  keys.map((key, option) => ({ key, p: p[option] }));

function toGauge(question: RenderedQuestion, p: ArrayLike<number>): Gauge {
  const { id, type } = question;
  const value = type === "choice" ? p[argmax(p)] : expectedLevel(p);
  return { id, type, value, max: type === "score" ? p.length - 1 : 1, probs: byKey(question, p) };
}

/** One game, stepped a tick at a time by a model, the oracle or a person. */
export class GameSession {
  readonly #rules: Rules;
  readonly #options: GameOptions;
  readonly #controls: Map<string, Answers>;
  #episode: Episode;
  #recording = false;
  readonly #records: DecisionRecord[] = [];
  #decideEvery = 1;
  #action = "none";
  #shown = nothingShown();
  /** A key that was pressed between two due ticks. */
  #pressed: Answers | undefined;
  #player: ModelPlayer | undefined;
  readonly #micros = new Float64Array(TIMING_WINDOW);
  #timed = 0;
  #modelDecisions = 0;
  #layers = 0;

  constructor(game: Game | string, seed = 0, options: GameOptions = {}) {
    const found = findGame(game);
    this.#rules = rulesOf(found);
    this.#options = resolveOptions([found], options)[0];
    this.#controls = this.#rules.controls();
    this.#episode = new Episode(found, { seed: wholeNumber("the seed", seed, 0), episode: 0 }, this.#options, true);
  }

  /** Starts the seed's next episode, or the one with this number. */
  reset(episode?: number): void {
    const { game, id, vetoOn } = this.#episode;
    // As a click handler it is handed an event.
    const next = typeof episode === "number" ? wholeNumber("the episode", episode, 0) : id.episode + 1;
    this.#episode = new Episode(game, { ...id, episode: next }, this.#options, vetoOn);
    this.#action = "none";
    this.#shown = nothingShown();
    this.#pressed = undefined;
  }

  done(): boolean {
    return this.#episode.outcome !== null;
  }

  /** A proven veto keeps its promise only if it has been on since the episode began. */
  setVeto(on: boolean): void {
    this.#episode.vetoOn = Boolean(on);
  }

  /** Asks the model or oracle on every n-th due tick only. The veto still runs on all of them. */
  setDecideEvery(n: number): void {
    this.#decideEvery = wholeNumber("decideEvery", n, 1);
  }

  questions(): SessionQuestion[] {
    return this.#rules.questions.map(({ id, type, instructions, keys, options }) => ({
      id,
      type,
      instructions,
      keys: [...keys],
      options: [...options],
    }));
  }

  /** What `stepHuman` takes. */
  actionKeys(): string[] {
    return [...this.#controls.keys()];
  }

  /** For each of `actionKeys()`, the `KeyboardEvent.code`s that ask for it. */
  humanKeys(): Record<string, string[]> {
    const { humanKeys } = this.#rules.game;
    const codesOf = (key: string, index: number): string[] =>
      humanKeys ? [...((memberOf(humanKeys, key) as string[]) ?? [])] : index < 9 ? [`Digit${index + 1}`] : [];
    return pairAsObject(this.actionKeys(), this.actionKeys().map(codesOf));
  }

  snapshot(): Snapshot {
    const stats = this.#episode.stats();
    return { kind: this.#rules.game.name, score: stats.score, done: this.done(), stats, view: this.#episode.view() };
  }

  /** The state as a model would see it now. */
  observe(): State {
    return keepState(this.#episode);
  }

  /** While it is on, what `stepHuman` does on each due tick, after the veto, is kept for `records`. */
  setRecording(on: boolean): void {
    this.#recording = Boolean(on);
  }

  /** All that has been recorded, over every episode. */
  records(): DecisionRecord[] {
    return [...this.#records];
  }

  /** Over the last 120 ticks on which the model or oracle decided. */
  timing(): Timing {
    return summarizeTiming(this.#micros.subarray(0, this.#timed));
  }

  stepAi(engine: Engine): AiStep {
    const start = performance.now();
    if (!this.#episode.takeTurn(this.#decideEvery)) return this.#finish("model", false, undefined, start);
    const alreadyBound = this.#player !== undefined && this.#player.engine === engine;
    const player = alreadyBound ? (this.#player as ModelPlayer) : this.#bind(engine);
    this.#player = player;
    const answers = player.decide(this.#episode);
    const { family, layers, layersUsed } = player.model;
    const exits = player.exits;
    this.#layers += layersUsed;
    const info: DecisionInfo = {
      family,
      exit: player.bound[this.#rules.acts[0]].exit,
      n_exits: exits,
      layers_used: layersUsed,
      mean_layers: this.#layers / ++this.#modelDecisions,
      max_layers: layers,
      static_hit: alreadyBound,
      forwards: family === "s1" ? player.questions : 1,
      state_reused: family === "s2" && player.questions > 1,
    };
    this.#show(player.probabilities, player.state, info);
    return this.#finish("model", true, answers, start);
  }

  stepOracle(): AiStep {
    const start = performance.now();
    if (!this.#episode.takeTurn(this.#decideEvery)) return this.#finish("oracle", false, undefined, start);
    const labels = this.#episode.label();
    this.#show(labels, this.#episode.observe(), null);
    return this.#finish("oracle", true, this.#episode.likeliest(labels), start);
  }

  /** `key` is one of `actionKeys()`, and counts at the next due tick. An empty key, or `none`, presses nothing. */
  stepHuman(key = ""): StepReport {
    const control = this.#controls.get(key);
    if (!control && key !== "" && key !== "none") {
      const keys = listNames(this.#controls.keys(), 255);
      throw new InputError(`${this.#rules.game.name} has no key ${show(key)}. Use one of: ${keys}, or none.`);
    }
    const episode = this.#episode;
    const { humanIdle } = episode.game;
    if ((control || humanIdle) && !this.done()) {
      this.#pressed = { ...episode.held(), ...(humanIdle as Answers), ...control };
      this.#action = control ? key : "none";
    }
    const due = humanIdle ? episode.open : episode.due;
    const answers = due ? this.#pressed : undefined;
    if (answers) this.#pressed = undefined;
    const state = this.#recording && episode.due ? keepState(episode) : undefined;
    const report = this.#advance(answers, due);
    if (state !== undefined) this.#records.push(...recordsOfTick(episode, state));
    return report;
  }

  /** A model that learned from recorded play knows only the questions that act. */
  #bind(engine: Engine): ModelPlayer {
    const { game } = this.#rules;
    const acting = new ModelPlayer(engine, game, "acting");
    return plays(engine, game) ? new ModelPlayer(engine, game, "all") : acting;
  }

  #show(probabilities: readonly ArrayLike<number>[], state: State, info: DecisionInfo | null): void {
    const { questions, acts } = this.#rules;
    let secondary: Gauge | null = null;
    const others: Gauge[] = [];
    for (let index = 0; index < questions.length; index++) {
      if (index === acts[0] || !probabilities[index]) continue;
      const gauge = toGauge(questions[index], probabilities[index]);
      if (secondary) others.push(gauge);
      else secondary = gauge;
    }
    const probs = byKey(questions[acts[0]], probabilities[acts[0]]);
    const state_text = typeof state === "string" ? state : structuredClone(state);
    this.#shown = { probs, secondary, others, info, state_text };
  }

  #advance(answers: Answers | undefined, due?: boolean): StepReport {
    const episode = this.#episode;
    const over = episode.outcome !== null;
    episode.advance(answers, due);
    return {
      action: this.#action,
      executed: over ? "none" : this.#rules.nameOf(episode.executed),
      vetoed: episode.vetoReason !== null,
      veto_reason: episode.vetoReason,
      abstain_reason: episode.abstainReason,
      fallback: episode.ranFallback,
      event: episode.event,
      reward: episode.reward,
      done: episode.outcome !== null,
      score: episode.score,
    };
  }

  #finish(policy: AiStep["policy"], decided: boolean, answers: Answers | undefined, start: number): AiStep {
    if (answers) this.#action = this.#rules.nameOf(answers);
    this.#pressed = undefined;
    const { action, executed, vetoed, veto_reason, abstain_reason, fallback, event, reward, done, score } =
      this.#advance(answers);
    const micros = 1000 * (performance.now() - start);
    if (decided) this.#micros[this.#timed++ % TIMING_WINDOW] = micros;
    const { probs, secondary, others, info, state_text } = this.#shown;
    return {
      policy,
      decided,
      action,
      executed,
      probs,
      secondary,
      others,
      info,
      vetoed,
      veto_reason,
      abstain_reason,
      fallback,
      micros,
      state_text,
      event,
      reward,
      done,
      score,
    };
  }
}
