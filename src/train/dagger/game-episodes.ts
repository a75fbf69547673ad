// The source of episodes for games that run in this process, on its threads.

import { firstEpisode, type Purpose } from "../../arena/episode-numbers.js";
import { poolFor } from "../../arena/evaluate.js";
import { sourceOf } from "../../arena/generate.js";
import { type Metrics, summarize } from "../../arena/metrics.js";
import { timeOracle } from "../../arena/oracle-pace.js";
import { type PortableModel, type Rollout, type RolloutJob, rolloutTask } from "../../arena/rollout.js";
import { randomStates } from "../../arena/visits.js";
import { InputError } from "../../base/errors.js";
import { mapTasks, type Task } from "../../base/pool.js";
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
import type { Comparison, Environment, EpisodeSource } from "./episode-source.js";

interface GameEnvironment extends Environment {
  ref: GameRef;
  game: Game;
  /** The settings for collecting and selecting, and those for the final report. */
  samplingOptions: GameOptions;
  options: GameOptions;
}

const STATES_PER_JOB = 2500;
const MIN_JOBS = 4;
/** Play is cut into parts that each take their own episodes in order, until they have made their share of the decisions. */
const PARTS = 4;
const DECISIONS = { selection: 120_000, report: 120_000, oracle: 30_000 };
const MAX_EPISODES_PER_PART = 1000;

export class GameEpisodes implements EpisodeSource {
  readonly environments: GameEnvironment[] = [];
  readonly questions: LearnedQuestion[] = [];
  /** The states labelled and kept so far. */
  labels = 0;
  #batches = 0;
  readonly #oraclePlay = new Map<GameEnvironment, Rollout[]>();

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
        name: game.name,
        version: game.version ?? 1,
        questions: questions.map((_, question) => firstQuestion + question),
        acts: acts.map((question) => firstQuestion + question),
        maxLabels: game.sampling?.maxLabels,
        demonstrated: [],
        playShare: game.sampling?.playShare ?? 1,
        takesLevels: continuous.length > 0,
        ref: refs[index],
        game,
        samplingOptions: sampling[index],
        options: options[index],
      });
      for (const question of questions) {
        const { id, type } = question;
        source.questions.push({
          id,
          source: sourceOf(game),
          type,
          ...allWordings(question, wordingsOf(game, question)),
        });
      }
    });
    return source;
  }

  async collect(
    count: number,
    purpose: "training" | "calibration",
    model?: PortableModel,
    environments: readonly GameEnvironment[] = this.environments,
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
    const collected = await this.#perform(collectTask, jobs);
    const examples = environments.map((environment, index) =>
      collected[index].flatMap((part) => toExamples(environment, part)),
    );
    for (const [index, environment] of environments.entries())
      environment.demonstrated = environment.demonstrated.concat(...collected[index].map(({ scores }) => scores));
    for (const { length } of examples) this.labels += length;
    return examples;
  }

  async explore({ game, samplingOptions: options }: GameEnvironment, count: number): Promise<State[]> {
    const first = { seed: this.run.seed, firstEpisode: firstEpisode("training", this.#batches++) };
    return randomStates(game, { ...first, options }, count);
  }

  play(
    contender: RolloutJob["contender"],
    environments: readonly GameEnvironment[] = this.environments,
  ): Promise<Metrics[]> {
    const decisions = this.playShare * (contender === "random" ? DECISIONS.oracle : DECISIONS.selection);
    return this.#measure(environments, (environment) => this.#parts(environment, contender, "selection", decisions));
  }

  test(model: PortableModel): Promise<Metrics[]> {
    return this.#measure(this.environments, (environment) =>
      this.#parts(environment, model, "report", this.playShare * DECISIONS.report),
    );
  }

  async compare(model: PortableModel, environment: GameEnvironment): Promise<Comparison> {
    const { game } = environment;
    let oracle = this.#oraclePlay.get(environment);
    if (!oracle) {
      const episodes = Math.ceil((game.oracleEpisodes ?? Infinity) / PARTS) || 1;
      const jobs = this.#parts(environment, "oracle", "selection", this.playShare * DECISIONS.oracle);
      [oracle] = await this.#perform(rolloutTask, [
        jobs.map((job) => ({ ...job, episodes: Math.min(job.episodes, episodes) })),
      ]);
      this.#oraclePlay.set(environment, oracle);
    }
    const same = oracle.map(({ results }) => results.length);
    const [played] = await this.#measure([environment], () =>
      this.#parts(environment, model, "selection", this.playShare * DECISIONS.selection).map((job, part) => ({
        ...job,
        episodes: same[part],
      })),
    );
    return { model: played, oracle: summarize(game.name, oracle) };
  }

  async labelsPerSecond({ ref, game, samplingOptions: options }: GameEnvironment): Promise<number> {
    const { pool, seed } = this.run;
    return poolFor(pool, [ref]).threads / timeOracle(game, { seed, options });
  }

  #parts(
    environment: GameEnvironment,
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
      enoughDecisions: (environment.playShare * decisions) / PARTS,
      veto: false,
      decideEvery: 1,
    }));
  }

  async #measure(
    environments: readonly GameEnvironment[],
    jobsOf: (environment: GameEnvironment) => RolloutJob[],
  ): Promise<Metrics[]> {
    const rollouts = await this.#perform(rolloutTask, environments.map(jobsOf));
    return environments.map(({ game }, index) => summarize(game.name, rollouts[index]));
  }

  /** Runs groups of jobs across the pool, and returns their results in the same groups. */
  async #perform<Job extends { game: GameRef }, Result>(task: Task<Job, Result>, groups: Job[][]): Promise<Result[][]> {
    const { pool, signal } = this.run;
    const jobs = groups.flat();
    const threads = poolFor(
      pool,
      jobs.map(({ game }) => game),
    );
    const results = await mapTasks(threads, task, jobs, { signal });
    return groups.map(({ length }) => results.splice(0, length));
  }
}

function toExamples({ game, questions: indices }: GameEnvironment, { states, targets }: Collected): Example[] {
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
