import type { Metrics } from "../arena/metrics.js";
import { wholeNumber } from "../base/errors.js";
import { percent } from "../base/format.js";
import { breathe } from "../base/pool.js";
import { range, sum } from "../base/statistics.js";
import { type GameSource, toGameRef } from "../games/builtin.js";
import type { GameOptions } from "../games/game.js";
import { rulesOf } from "../games/rules.js";
import { Engine, runtimeOf } from "../models/engine.js";
import type { Weights } from "../models/tensors.js";
import { fitTemperatures, predict } from "./calibration.js";
import type { Example } from "./examples.js";
import { tuneExits } from "./exit-tuning.js";
import { Fitter } from "./fitter.js";
import { inferInputs, kindsOf } from "./infer-inputs.js";
import { Run, type Trained, type TrainOptions } from "./run.js";
import { School } from "./school.js";
import { bestRound } from "./selection.js";

export interface TrainGamesOptions extends TrainOptions {
  /** The states that the oracle labels for each game before the first fit. */
  states?: number;
  /** The number of DAgger rounds. */
  rounds?: number;
  /** The games' own settings. */
  options?: GameOptions;
  /** Called before the first step and now and then after it, so that the newest weights can be watched as they play. */
  onDraft?: (draft: Draft) => void;
}

/** A model in the middle of its training. It is not calibrated yet. */
export interface Draft {
  /** A GGUF file. */
  bytes: Uint8Array;
  /** The examples seen so far, and the mean loss on the latest of them. */
  samples: number;
  loss: number | null;
}

export interface GamesSummary {
  seconds: number;
  /** The states that the oracle labelled, and the examples that the fit saw, repeats included. */
  labels: number;
  samples: number;
  /** Each round's play on the selection courses, by game. Round 0 learned from the oracle's play alone. */
  rounds: Record<string, Metrics>[];
  best_round: number;
  /** The finished model's play on fresh courses, with the reflex off. */
  games: Record<string, Metrics>;
  warnings: string[];
}

/** Play mostly depends on the action, so each other question has fewer turns. */
const SIDE_TURNS = 0.25;
/** Enough drafts for a curve. */
const LEAST_PAUSES = 16;
const LEAST_COURSES = 4;
/** The shares of the progress bar at which the rounds begin and end. */
const ROUNDS_SPAN = [0.08, 0.88];

const describePlay = (played: readonly Metrics[]): string =>
  played
    .map(({ game, success_rate, mean_score }) => `${game} ${percent(success_rate)} (score ${mean_score.toFixed(2)})`)
    .join(", ");

const byGame = (played: readonly Metrics[]): Record<string, Metrics> =>
  Object.fromEntries(played.map((metrics) => [metrics.game, metrics]));

async function train(
  run: Run,
  sources: readonly GameSource[],
  given: TrainGamesOptions,
): Promise<Trained<GamesSummary>> {
  const { family } = run;
  const plan = family.gameRecipe(run.from);
  const states = wholeNumber("the number of states", given.states ?? plan.states, 100, 1e7);
  const roundCount = wholeNumber("the number of rounds", given.rounds ?? plan.rounds, 0, 100);
  run.report("labelling the oracle's play", 0);
  const school = await School.open(run, sources.map(toGameRef), given.options);
  for (const subject of school.subjects) {
    subject.courses = Math.max(LEAST_COURSES, Math.ceil(plan.selectionShare * subject.courses));
  }
  const random = await school.play("random");
  let fresh: Example[][] = await school.collect(states, "training");
  const inputs = inferInputs(
    fresh.map((examples) => examples.map(({ state }) => state)),
    kindsOf(run.from?.definition.inputs),
  );
  const start = run.begin(inputs, school.questions, fresh.flat());
  const { definition } = start;
  const store = family.createStore(definition, run.pool.sharesMemory);
  const turns = school.subjects.flatMap(({ game }) => {
    const { questions, acts } = rulesOf(game);
    return questions.map((_, place) => (place === acts[0] ? 1 : SIDE_TURNS));
  });
  const fitter = await Fitter.start(run.pool, family, start, { ...plan.recipe, turns }, run.seed);
  const write = (values: Weights): Uint8Array => family.write(definition, values, run.precision ?? "f16");

  const rows: number[] = [];
  const rounds: { weights: Weights; bytes: Uint8Array; played: Metrics[] }[] = [];
  const fits = range(roundCount + 1).map((round) => (round === 0 ? plan.first : plan.round));
  const fractionAt = (passes: number): number =>
    ROUNDS_SPAN[0] + ((ROUNDS_SPAN[1] - ROUNDS_SPAN[0]) * passes) / sum(fits.map((fit) => fit.passes));
  let passesDone = 0;
  for (const [round, { passes, peak }] of fits.entries()) {
    const stage = round === 0 ? "fitting" : `DAgger round ${round} of ${roundCount}`;
    run.report(stage, fractionAt(passesDone));
    // Every round's states are kept: with only the newest, the model would unlearn what it once got wrong.
    if (round > 0)
      fresh = await school.collect(Math.ceil(states * plan.roundShare), "training", { bytes: rounds[round - 1].bytes });
    for (const examples of fresh) {
      for (const example of examples) {
        for (let repeat = round === 0 ? 1 : plan.roundRepeats; repeat > 0; repeat--) rows.push(store.count);
        store.add(example);
      }
      await breathe(run.signal);
    }
    const steps = Math.ceil((passes * states * sources.length) / plan.recipe.batch);
    if (round === 0) run.claimProgress(start, store, [plan, states]);
    for (const [place, question] of definition.questions.entries()) store.describe(question, place, false);
    const showDraft = (loss: number | null): void =>
      given.onDraft?.({ bytes: write(fitter.weights()), samples: fitter.samples, loss });
    if (round === 0) showDraft(null);
    const onPause = (done: number, loss: number | null): void => {
      run.report(stage, fractionAt(passesDone + (passes * done) / steps));
      if (loss !== null) showDraft(loss);
    };
    const entry = run.nextEntry();
    const pauseEvery = Math.ceil(steps / LEAST_PAUSES);
    await fitter.fit(store.packed(), rows, { steps, peak, signal: run.signal, onPause, pauseEvery, entry });
    passesDone += passes;
    const fitted = fitter.weights();
    const bytes = write(fitted);
    const played = await (entry?.journal.remember(`${entry.key} play`, () => school.play({ bytes })) ??
      school.play({ bytes }));
    rounds.push({ weights: fitted, bytes, played });
    run.report(stage, fractionAt(passesDone), `round ${round}: ${describePlay(played)}`);
  }
  const best_round = bestRound(
    rounds.map(({ played }) => played),
    random,
  );
  const best = rounds[best_round];

  run.report("calibrating", ROUNDS_SPAN[1]);
  const played = await school.collect(Math.ceil(states * plan.calibrationShare), "calibration", { bytes: best.bytes });
  const predictions = predict(runtimeOf(await Engine.load(best.bytes)), played.flat());
  const exits = definition.questions[0].temperatures.length;
  await breathe(run.signal);
  const temperatures = fitTemperatures(predictions, definition.questions.map(family.temperatureGroup), exits);
  for (const [place, question] of definition.questions.entries()) question.temperatures = temperatures[place];
  if (exits > 1) {
    run.report("tuning the early exit", 0.92);
    await tuneExits(school, definition.questions, {
      predictions,
      bytes: write(best.weights),
      played: best.played,
      random,
    });
  }

  const { labels } = school;
  const { samples } = fitter;
  const games = Object.fromEntries(school.subjects.map(({ game }) => [game.name, game.version ?? 1]));
  definition.training = { ...run.settings(), games, states, rounds: roundCount, best_round, labels, samples };
  const bytes = write(best.weights);
  run.report("playing fresh courses", 0.96);
  const examined = await school.examine({ bytes });
  run.report("done", 1);
  const summary = {
    seconds: run.seconds,
    labels,
    samples,
    rounds: rounds.map((round) => byGame(round.played)),
    best_round,
    games: byGame(examined),
    warnings: [...run.warnings, ...store.warnings()],
  };
  return { bytes, engine: await Engine.load(bytes), summary };
}

/** Trains one model for the given games from nothing but their oracles: label, fit, DAgger, calibrate. */
export function trainGames(
  games: GameSource | readonly GameSource[],
  options: TrainGamesOptions = {},
): Promise<Trained<GamesSummary>> {
  return Run.perform(options, (run) => train(run, [games].flat(), options));
}
