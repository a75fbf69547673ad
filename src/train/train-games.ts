import type { Metrics } from "../arena/metrics.js";
import { wholeNumber } from "../base/errors.js";
import { percent } from "../base/format.js";
import { breathe } from "../base/pool.js";
import { range, sum } from "../base/statistics.js";
import { type GameSource, toGameRef } from "../games/builtin.js";
import type { GameOptions } from "../games/game.js";
import { Engine, runtimeOf } from "../models/engine.js";
import type { Weights } from "../models/s2/definition.js";
import { writeS2 } from "../models/s2/file.js";
import { fitTemperatures, predict } from "./calibration.js";
import { type Example, ExampleStore } from "./examples.js";
import { tuneExits } from "./exit-tuning.js";
import { Fitter, type Recipe } from "./fitter.js";
import { inferInputs, kindsOf } from "./infer-inputs.js";
import { Run, type Trained, type TrainOptions } from "./run.js";
import { School } from "./school.js";
import { bestRound } from "./selection.js";

export interface TrainGamesOptions extends TrainOptions {
  /** The states that the oracle labels for each game before the first fit. Each round adds a third as many. */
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

const DEFAULT_STATES = 24_000;
const DEFAULT_ROUNDS = 3;
const RECIPE: Recipe = {
  batch: 256,
  weightDecay: 0.01,
  featureDropout: 0.1,
  fieldDropout: 0,
  labelSmoothing: 0,
  levelSmoothing: 0,
};
/** The first fit and each round, as passes over the first states, and their peak rates. */
const FIRST_FIT = { passes: 10, peak: { dense: 0.006, sparse: 3 } };
const ROUND_FIT = { passes: 6, peak: { dense: 0.003, sparse: 1.5 } };
const CALIBRATION_SHARE = 0.5;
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
  const states = wholeNumber("the number of states", given.states ?? DEFAULT_STATES, 100, 1e7);
  const roundCount = wholeNumber("the number of rounds", given.rounds ?? DEFAULT_ROUNDS, 0, 100);
  run.report("labelling the oracle's play", 0);
  const school = await School.open(run, sources.map(toGameRef), given.options);
  const random = await school.play("random");
  let fresh: Example[][] = await school.collect(states, "training");
  const inputs = inferInputs(
    fresh.map((examples) => examples.map(({ state }) => state)),
    kindsOf(run.from?.definition.inputs),
  );
  const { definition, weights } = run.begin(inputs, school.questions);
  const store = new ExampleStore(definition.inputs, run.pool.sharesMemory);
  const fitter = await Fitter.start(run.pool, definition, weights, RECIPE, run.seed);
  const write = (values: Weights): Uint8Array => writeS2(definition, values, run.precision ?? "f16");

  const rounds: { weights: Weights; bytes: Uint8Array; played: Metrics[] }[] = [];
  const fits = range(roundCount + 1).map((round) => (round === 0 && !run.from ? FIRST_FIT : ROUND_FIT));
  const fractionAt = (passes: number): number =>
    ROUNDS_SPAN[0] + ((ROUNDS_SPAN[1] - ROUNDS_SPAN[0]) * passes) / sum(fits.map((fit) => fit.passes));
  let passesDone = 0;
  for (const [round, { passes, peak }] of fits.entries()) {
    const stage = round === 0 ? "fitting" : `DAgger round ${round} of ${roundCount}`;
    run.report(stage, fractionAt(passesDone));
    // Every round's states are kept: with only the newest, the model would unlearn what it once got wrong.
    if (round > 0) fresh = await school.collect(Math.ceil(states / 3), "training", { bytes: rounds[round - 1].bytes });
    for (const examples of fresh) {
      for (const example of examples) store.add(example);
      await breathe(run.signal);
    }
    const steps = Math.ceil((passes * states * sources.length) / RECIPE.batch);
    for (const [place, question] of definition.questions.entries()) question.inputs = store.inputsOf(place);
    const showDraft = (loss: number | null): void =>
      given.onDraft?.({ bytes: write(fitter.weights()), samples: fitter.samples, loss });
    if (round === 0) showDraft(null);
    const onPause = (done: number, loss: number): void => {
      run.report(stage, fractionAt(passesDone + (passes * done) / steps));
      showDraft(loss);
    };
    await fitter.fit(store.packed(), range(store.count), { steps, peak, signal: run.signal, onPause });
    passesDone += passes;
    const fitted = fitter.weights();
    const bytes = write(fitted);
    const played = await school.play({ bytes });
    rounds.push({ weights: fitted, bytes, played });
    run.report(stage, fractionAt(passesDone), `round ${round}: ${describePlay(played)}`);
  }
  const best_round = bestRound(
    rounds.map(({ played }) => played),
    random,
  );
  const best = rounds[best_round];

  run.report("calibrating", ROUNDS_SPAN[1]);
  const played = await school.collect(Math.ceil(states * CALIBRATION_SHARE), "calibration", { bytes: best.bytes });
  const predictions = predict(runtimeOf(await Engine.load(best.bytes)).model, played.flat());
  for (const [place, question] of definition.questions.entries()) {
    question.temperatures = fitTemperatures(predictions[place], question.temperatures.length);
    await breathe(run.signal);
  }
  run.report("tuning the early exit", 0.92);
  await tuneExits(school, definition.questions, {
    predictions,
    bytes: write(best.weights),
    played: best.played,
    random,
  });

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
    warnings: run.warnings,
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
