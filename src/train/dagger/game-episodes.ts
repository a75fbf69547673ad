// All that DAgger needs of its games: labelled states, and the results of play.

import { firstEpisode, type Purpose } from "../../arena/episode-numbers.js";
import { mapJobs, measure } from "../../arena/evaluate.js";
import { sourceOf } from "../../arena/generate.js";
import { type Metrics, summarize } from "../../arena/metrics.js";
import { type PortableModel, type Rollout, type RolloutJob, rolloutTask } from "../../arena/rollout.js";
import { randomStates } from "../../arena/visits.js";
import { InputError } from "../../base/errors.js";
import { range } from "../../base/statistics.js";
import type { Example } from "../../datasets/dataset.js";
import { type GameRef, loadGame } from "../../games/builtin.js";
import type { Game, GameOptions } from "../../games/game.js";
import { resolveOptions, samplingOptions } from "../../games/options.js";
import { rulesOf } from "../../games/rules.js";
import { allWordings, wordingsOf } from "../../games/wordings.js";
import type { LearnedQuestion } from "../../models/catalog.js";
import type { State } from "../../schema/state.js";
import { ILLEGAL } from "../fit/examples.js";
import type { Run } from "../run.js";
import { type Collected, collectTask } from "./collect.js";

/** One of the games that a model learns. */
export interface Environment {
  ref: GameRef;
  game: Game;
  /** The settings for collecting and selecting, and those for the final report. */
  samplingOptions: GameOptions;
  options: GameOptions;
  /** Its questions, and those of them that act, as indices into the source's questions. */
  questions: number[];
  acts: number[];
  /** The scores of the whole episodes that its oracle played while it labelled. */
  demonstrated: number[];
  /** Under 1 where its steps are slow. */
  playShare: number;
  /** Whether it takes a score's expected level, which an early exit would blur. */
  takesLevels: boolean;
  /** The share of the usual labels that its oracle gives. The trainer sets it where their number is limited. */
  budgetShare?: number;
}

const STATES_PER_JOB = 2500;
const MIN_JOBS = 4;
/** Play is cut into parts that each take their own episodes in order, until they have made their share of the decisions. */
const PARTS = 4;
const DECISIONS = { selection: 120_000, report: 120_000, oracle: 30_000 };
const MAX_EPISODES_PER_PART = 1000;

/** Lists come back with an item for each environment that was asked for, by default all. Play has the veto off. */
export class GameEpisodes {
  readonly environments: Environment[] = [];
  readonly questions: LearnedQuestion[] = [];
  /** The states labelled and kept so far. */
  labels = 0;
  #batches = 0;
  readonly #oraclePlay = new Map<Environment, Rollout[]>();

  private constructor(
    private readonly run: Run,
    private readonly playShare: number,
  ) {}

  /** `playShare` scales how long a model plays. */
  static async open(
    run: Run,
    refs: readonly GameRef[],
    playShare: number,
    given: GameOptions = {},
  ): Promise<GameEpisodes> {
    const games = await Promise.all(refs.map(loadGame));
    if (games.length === 0) throw new InputError("name at least one game to train on.");
    const twin = games.find(({ name }, index) => games.findIndex((other) => other.name === name) < index);
    if (twin) throw new InputError(`two of the games are named ${twin.name}. Give each once, under its own name.`);
    const options = resolveOptions(games, given);
    const sampling = samplingOptions(games, given);
    const source = new GameEpisodes(run, playShare);
    games.forEach((game, index) => {
      const firstQuestion = source.questions.length;
      const { questions, acts, continuous } = rulesOf(game);
      source.environments.push({
        questions: questions.map((_, question) => firstQuestion + question),
        acts: acts.map((question) => firstQuestion + question),
        demonstrated: [],
        playShare: game.sampling?.playShare ?? 1,
        takesLevels: continuous.length > 0,
        ref: refs[index],
        game,
        samplingOptions: sampling[index],
        options: options[index],
      });
      for (const question of questions) {
        const wordings = allWordings(question, wordingsOf(game, question));
        source.questions.push({ id: question.id, source: sourceOf(game), type: question.type, ...wordings });
      }
    });
    return source;
  }

  /** `count` fresh labelled states, or the budget's share of them. Without a model, the oracle plays. */
  async collect(
    count: number,
    purpose: "training" | "calibration",
    model?: PortableModel,
    environments = this.environments,
  ): Promise<Example[][]> {
    const jobs = environments.map(({ ref, samplingOptions, budgetShare }) => {
      const total = Math.floor(count * (budgetShare ?? 1));
      const parts = Math.max(MIN_JOBS, Math.ceil(total / STATES_PER_JOB));
      return range(parts).map((part) => ({
        game: ref,
        seed: this.run.seed,
        options: samplingOptions,
        model,
        purpose,
        budgeted: budgetShare !== undefined,
        firstEpisode: firstEpisode(purpose, this.#batches++),
        count: Math.floor((total + part) / parts),
      }));
    });
    const collected = await mapJobs(this.run.pool, collectTask, jobs, this.run);
    const examples = environments.map((environment, index) =>
      collected[index].flatMap((part) => toExamples(environment, part)),
    );
    for (const [index, environment] of environments.entries())
      environment.demonstrated = environment.demonstrated.concat(...collected[index].map(({ scores }) => scores));
    for (const { length } of examples) this.labels += length;
    return examples;
  }

  /** States that cost no label. On a label budget, the few episodes may not show every range and category. */
  explore({ game, samplingOptions: options }: Environment, count: number): State[] {
    const first = { seed: this.run.seed, firstEpisode: firstEpisode("training", this.#batches++) };
    return randomStates(game, { ...first, options }, count);
  }

  /** Plays the selection episodes. They are the same every time, so results compare. */
  play(contender: RolloutJob["contender"], environments = this.environments): Promise<Metrics[]> {
    const decisions = contender === "random" ? DECISIONS.oracle : DECISIONS.selection;
    return this.#measure(
      environments.map((environment) => this.#parts(environment, contender, "selection", decisions)),
    );
  }

  /** Plays whole episodes that had no part in training or selection. */
  test(model: PortableModel): Promise<Metrics[]> {
    return this.#measure(this.environments.map((own) => this.#parts(own, model, "report", DECISIONS.report)));
  }

  /** The model and the oracle on the first selection episodes. */
  async compare(model: PortableModel, environment: Environment): Promise<{ model: Metrics; oracle: Metrics }> {
    let oracle = this.#oraclePlay.get(environment);
    if (!oracle) {
      const max = Math.ceil((environment.game.oracleEpisodes ?? Infinity) / PARTS) || 1;
      const jobs = this.#parts(environment, "oracle", "selection", DECISIONS.oracle);
      for (const job of jobs) job.episodes = Math.min(job.episodes, max);
      [oracle] = await mapJobs(this.run.pool, rolloutTask, [jobs], this.run);
      this.#oraclePlay.set(environment, oracle);
    }
    const jobs = this.#parts(environment, model, "selection", DECISIONS.selection);
    for (const [part, job] of jobs.entries()) job.episodes = oracle[part].results.length;
    const [played] = await this.#measure([jobs]);
    return { model: played, oracle: summarize(environment.game.name, oracle) };
  }

  #parts(
    environment: Environment,
    contender: RolloutJob["contender"],
    purpose: Purpose,
    decisions: number,
  ): RolloutJob[] {
    return range(PARTS).map((part) => ({
      game: environment.ref,
      options: purpose === "report" ? environment.options : environment.samplingOptions,
      contender,
      seed: this.run.seed,
      firstEpisode: firstEpisode(purpose, part),
      episodes: MAX_EPISODES_PER_PART,
      enoughDecisions: (environment.playShare * (this.playShare * decisions)) / PARTS,
      veto: false,
      decideEvery: 1,
    }));
  }

  #measure(groups: RolloutJob[][]): Promise<Metrics[]> {
    return measure(this.run.pool, groups, this.run);
  }
}

function toExamples({ game, questions: indices }: Environment, { states, targets }: Collected): Example[] {
  const { questions } = rulesOf(game);
  let end = 0;
  return states.map((state) => ({
    state,
    labels: questions.map(({ keys }, index) => {
      end += keys.length;
      const label = { question: indices[index], target: targets.subarray(end - keys.length, end), weight: 1 };
      if (!label.target.includes(ILLEGAL)) return label;
      const legal = Uint8Array.from(label.target, (share) => Number(share !== ILLEGAL));
      return { ...label, target: label.target.map((share) => Math.max(0, share)), legal };
    }),
  }));
}
