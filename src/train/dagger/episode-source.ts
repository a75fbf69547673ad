// The games of one training run: where its labelled states come from, and where its models are tried.
import { firstEpisode, type Purpose } from "../../arena/episode-numbers.js";
import { poolFor } from "../../arena/evaluate.js";
import { sourceOf } from "../../arena/generate.js";
import { type Metrics, summarize } from "../../arena/metrics.js";
import { type PortableModel, type Rollout, type RolloutJob, rolloutTask } from "../../arena/rollout.js";
import { randomStates } from "../../arena/visits.js";
import { InputError } from "../../base/errors.js";
import { mapTasks, type Task } from "../../base/pool.js";
import { range } from "../../base/statistics.js";
import { type GameRef, loadGame } from "../../games/builtin.js";
import type { Game, GameOptions } from "../../games/game.js";
import { resolveOptions, samplingOptions } from "../../games/options.js";
import { rulesOf } from "../../games/rules.js";
import { allWordings, wordingsOf } from "../../games/wordings.js";
import type { LearnedQuestion } from "../../models/catalog.js";
import type { State } from "../../schema/state.js";
import type { Example } from "../fit/examples.js";
import type { Run } from "../run.js";
import { type Collected, collectTask } from "./collect.js";

export interface Subject {
  ref: GameRef;
  game: Game;
  /** The settings for collecting and selecting, and those for the final report. */
  samplingOptions: GameOptions;
  options: GameOptions;
  /** The place of the game's first question in the model. */
  firstQuestion: number;
  /** The share of the usual labels that its oracle gives, if their number is limited. */
  ration?: number;
}

/** A model and the oracle on the same courses. */
export interface Standing {
  model: Metrics;
  oracle: Metrics;
}

const STATES_A_JOB = 2500;
const FEWEST_JOBS = 4;
/** Play is cut into parts that each take their own courses in order, until they have made their share of the decisions. */
const PARTS = 4;
const DECISIONS = { selection: 120_000, report: 120_000, oracle: 30_000 };
const MOST_COURSES_A_PART = 1000;

export class School {
  readonly subjects: Subject[] = [];
  readonly questions: LearnedQuestion[] = [];
  /** The states labelled and kept so far. */
  labels = 0;
  #batches = 0;
  readonly #oraclePlay = new Map<Subject, Rollout[]>();

  private constructor(
    private readonly run: Run,
    private readonly playShare: number,
  ) {}

  /** `playShare` scales how long a model plays. */
  static async open(run: Run, refs: readonly GameRef[], playShare: number, given: GameOptions = {}): Promise<School> {
    const games = await Promise.all(refs.map(loadGame));
    if (games.length === 0) throw new InputError("name at least one game to train on.");
    const twin = games.find(({ name }, index) => games.findIndex((other) => other.name === name) < index);
    if (twin) throw new InputError(`two of the games are named ${twin.name}. Give each once, under its own name.`);
    const options = resolveOptions(games, given);
    const sampling = samplingOptions(games, given);
    const school = new School(run, playShare);
    games.forEach((game, index) => {
      const firstQuestion = school.questions.length;
      school.subjects.push({
        ref: refs[index],
        game,
        samplingOptions: sampling[index],
        options: options[index],
        firstQuestion,
      });
      for (const question of rulesOf(game).questions) {
        const { id, type } = question;
        school.questions.push({
          id,
          source: sourceOf(game),
          type,
          ...allWordings(question, wordingsOf(game, question)),
        });
      }
    });
    return school;
  }

  /** For each of the games, `count` fresh labelled states, or its ration of them. */
  async collect(
    count: number,
    purpose: "training" | "calibration",
    model?: PortableModel,
    subjects = this.subjects,
  ): Promise<Example[][]> {
    const jobs = subjects.map(({ ref, samplingOptions, ration }) => {
      const total = Math.floor(count * (ration ?? 1));
      const parts = Math.max(FEWEST_JOBS, Math.ceil(total / STATES_A_JOB));
      return range(parts).map((part) => ({
        game: ref,
        seed: this.run.seed,
        options: samplingOptions,
        model,
        purpose,
        frugal: ration !== undefined,
        firstEpisode: firstEpisode(purpose, this.#batches++),
        count: Math.floor((total + part) / parts),
      }));
    });
    const collected = await this.#perform(collectTask, jobs);
    const examples = subjects.map((subject, index) => collected[index].flatMap((part) => toExamples(subject, part)));
    for (const { length } of examples) this.labels += length;
    return examples;
  }

  /** States that cost no label. A rationed oracle's few episodes may not show every range and category. */
  explore({ game, samplingOptions: options }: Subject, count: number): State[] {
    const course = { seed: this.run.seed, firstEpisode: firstEpisode("training", this.#batches++) };
    return randomStates(game, { ...course, options }, count);
  }

  /** Plays the selection courses with the reflex off. They are the same every time, so results compare. */
  play(contender: RolloutJob["contender"], subjects = this.subjects): Promise<Metrics[]> {
    const decisions = this.playShare * (contender === "random" ? DECISIONS.oracle : DECISIONS.selection);
    return this.#measure(subjects, (subject) => this.#parts(subject, contender, "selection", decisions));
  }

  /** Plays whole episodes, with the reflex off, on courses that had no part in training or selection. */
  examine(model: PortableModel): Promise<Metrics[]> {
    return this.#measure(this.subjects, (subject) =>
      this.#parts(subject, model, "report", this.playShare * DECISIONS.report),
    );
  }

  /** Plays the first selection courses of a game, which its oracle plays too. */
  async compare(model: PortableModel, subject: Subject): Promise<Standing> {
    const { game } = subject;
    let oracle = this.#oraclePlay.get(subject);
    if (!oracle) {
      const episodes = Math.ceil((game.oracleEpisodes ?? Infinity) / PARTS) || 1;
      const jobs = this.#parts(subject, "oracle", "selection", this.playShare * DECISIONS.oracle);
      [oracle] = await this.#perform(rolloutTask, [
        jobs.map((job) => ({ ...job, episodes: Math.min(job.episodes, episodes) })),
      ]);
      this.#oraclePlay.set(subject, oracle);
    }
    const same = oracle.map(({ results }) => results.length);
    const [played] = await this.#measure([subject], () =>
      this.#parts(subject, model, "selection", this.playShare * DECISIONS.selection).map((job, part) => ({
        ...job,
        episodes: same[part],
      })),
    );
    return { model: played, oracle: summarize(game.name, oracle) };
  }

  #parts(subject: Subject, contender: RolloutJob["contender"], purpose: Purpose, decisions: number): RolloutJob[] {
    return range(PARTS).map((part) => ({
      game: subject.ref,
      options: purpose === "report" ? subject.options : subject.samplingOptions,
      contender,
      seed: this.run.seed,
      firstEpisode: firstEpisode(purpose, part),
      episodes: MOST_COURSES_A_PART,
      enoughDecisions: decisions / PARTS,
      veto: false,
      decideEvery: 1,
    }));
  }

  async #measure(subjects: readonly Subject[], jobsOf: (subject: Subject) => RolloutJob[]): Promise<Metrics[]> {
    const rollouts = await this.#perform(rolloutTask, subjects.map(jobsOf));
    return subjects.map(({ game }, index) => summarize(game.name, rollouts[index]));
  }

  /** Runs groups of jobs across the pool, and returns their results in the same groups. */
  async #perform<Job extends { game: GameRef }, Result>(task: Task<Job, Result>, groups: Job[][]): Promise<Result[][]> {
    const { pool, signal } = this.run;
    const jobs = groups.flat();
    const lanes = poolFor(
      pool,
      jobs.map(({ game }) => game),
    );
    const results = await mapTasks(lanes, task, jobs, { signal });
    return groups.map(({ length }) => results.splice(0, length));
  }
}

function toExamples({ game, firstQuestion }: Subject, { states, targets }: Collected): Example[] {
  const { questions } = rulesOf(game);
  let end = 0;
  return states.map((state) => ({
    state,
    labels: questions.map(({ keys }, place) => {
      end += keys.length;
      return { question: firstQuestion + place, target: targets.subarray(end - keys.length, end), weight: 1 };
    }),
  }));
}
