// The games of one training run: where its labelled states come from, and where its models are tried.
import { firstEpisode, type Purpose } from "../arena/courses.js";
import { evaluateAll, poolFor } from "../arena/evaluate.js";
import { sourceOf } from "../arena/generate.js";
import type { Metrics } from "../arena/metrics.js";
import type { PortableModel, RolloutJob } from "../arena/rollout.js";
import { InputError } from "../base/errors.js";
import { mapTasks } from "../base/pool.js";
import { clamp, range } from "../base/statistics.js";
import { type GameRef, loadGame } from "../games/builtin.js";
import type { Game, GameOptions } from "../games/game.js";
import { resolveOptions, samplingOptions } from "../games/options.js";
import { rulesOf } from "../games/rules.js";
import { allWordings, wordingsOf } from "../games/wordings.js";
import type { LearnedQuestion } from "../models/catalog.js";
import { type Collected, collectTask } from "./collect.js";
import type { Example } from "./examples.js";
import type { Run } from "./run.js";

export interface Subject {
  ref: GameRef;
  game: Game;
  /** The settings for collecting and selecting, and those for the final report. */
  samplingOptions: GameOptions;
  options: GameOptions;
  /** The place of the game's first question in the model. */
  firstQuestion: number;
  /** How many selection courses it takes to reach `SELECTION_DECISIONS`. */
  courses: number;
}

const STATES_A_JOB = 2500;
const SELECTION_DECISIONS = 150_000;
const COURSE_RANGE = [8, 1500] as const;
const PROBE_COURSES = 4;

export class School {
  readonly subjects: Subject[] = [];
  readonly questions: LearnedQuestion[] = [];
  /** The states labelled and kept so far. */
  labels = 0;
  #batches = 0;

  private constructor(private readonly run: Run) {}

  static async open(run: Run, refs: readonly GameRef[], given: GameOptions = {}): Promise<School> {
    const games = await Promise.all(refs.map(loadGame));
    if (games.length === 0) throw new InputError("name at least one game to train on.");
    const twin = games.find(({ name }, index) => games.findIndex((other) => other.name === name) < index);
    if (twin) throw new InputError(`two of the games are named ${twin.name}. Give each once, under its own name.`);
    const options = resolveOptions(games, given);
    const sampling = samplingOptions(games, given);
    const school = new School(run);
    games.forEach((game, index) => {
      const firstQuestion = school.questions.length;
      school.subjects.push({
        ref: refs[index],
        game,
        samplingOptions: sampling[index],
        options: options[index],
        firstQuestion,
        courses: PROBE_COURSES,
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
    const probes = await school.play("oracle");
    school.subjects.forEach((subject, index) => {
      subject.courses = clamp(
        Math.ceil((SELECTION_DECISIONS * PROBE_COURSES) / probes[index].decisions),
        ...COURSE_RANGE,
      );
    });
    return school;
  }

  /** About `count` fresh labelled states for each game. */
  async collect(count: number, purpose: "training" | "calibration", model?: PortableModel): Promise<Example[][]> {
    const { seed, pool, signal } = this.run;
    const parts = Math.ceil(count / STATES_A_JOB);
    const jobs = this.subjects.flatMap(({ ref, samplingOptions }) =>
      range(parts).map(() => ({
        game: ref,
        seed,
        options: samplingOptions,
        model,
        purpose,
        firstEpisode: firstEpisode(purpose, this.#batches++),
        count: Math.ceil(count / parts),
      })),
    );
    const collected = await mapTasks(
      poolFor(
        pool,
        jobs.map(({ game }) => game),
      ),
      collectTask,
      jobs,
      { signal },
    );
    const examples = this.subjects.map((subject, index) =>
      collected.slice(index * parts, (index + 1) * parts).flatMap((part) => toExamples(subject, part)),
    );
    for (const { length } of examples) this.labels += length;
    return examples;
  }

  /** Plays the selection courses with the reflex off. They are the same every time, so results compare. */
  play(contender: RolloutJob["contender"], subjects = this.subjects): Promise<Metrics[]> {
    return this.#evaluate(
      contender,
      "selection",
      subjects.map(({ ref, samplingOptions, courses }) => [ref, samplingOptions, courses]),
    );
  }

  /** Plays whole episodes, with the reflex off, on courses that had no part in training or selection. */
  examine(model: PortableModel): Promise<Metrics[]> {
    return this.#evaluate(
      model,
      "report",
      this.subjects.map(({ ref, options, courses }) => [ref, options, Math.ceil(courses / 4)]),
    );
  }

  #evaluate(
    contender: RolloutJob["contender"],
    purpose: Purpose,
    games: [GameRef, GameOptions, number][],
  ): Promise<Metrics[]> {
    const { seed, pool, signal } = this.run;
    const base = { contender, seed, firstEpisode: firstEpisode(purpose), veto: false, decideEvery: 1 };
    return evaluateAll(
      pool,
      games.map(([game, options, episodes]) => ({ ...base, game, options, episodes })),
      { signal },
    );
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
