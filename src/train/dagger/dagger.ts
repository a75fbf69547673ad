import type { Metrics } from "../../arena/metrics.js";
import { wholeNumber } from "../../base/errors.js";
import { count, percent } from "../../base/format.js";
import { yieldToEventLoop } from "../../base/pool.js";
import { sum } from "../../base/statistics.js";
import type { Example } from "../../datasets/dataset.js";
import { inferInputs, kindsOf } from "../../datasets/infer-inputs.js";
import { type GameSource, toGameRef } from "../../games/builtin.js";
import type { GameOptions } from "../../games/game.js";
import { checkMaxLabels, rulesOf } from "../../games/rules.js";
import { Engine } from "../../models/engine.js";
import type { Weights } from "../../models/tensors.js";
import { fitTemperatures, predict } from "../calibrate/temperature.js";
import { Fitter } from "../fit/fitter.js";
import { Run, type Trained, type TrainOptions } from "../run.js";
import { type Environment, EpisodeSource } from "./episode-source.js";
import { tuneExits } from "./exit-tuning.js";
import { affordableLabels, budgetShareOf, planRounds } from "./rounds.js";
import { bestRound, shareOfOracle, shortfall } from "./selection.js";

export interface TrainGamesOptions extends TrainOptions {
  /** The states that the oracle labels for each game before the first fit. */
  states?: number;
  /** The number of DAgger rounds. The default is 2, and up to 3 longer ones while play falls short of the oracle's. */
  rounds?: number;
  /** The most calls of each game's oracle. By default only a slow one is limited, to what it gives in about 15 s. */
  maxLabels?: number;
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
  /** Each round's play on the selection episodes, by game. Round 0 learned from the oracle's play alone. */
  rounds: Record<string, Metrics>[];
  best_round: number;
  /** The finished model's play on fresh episodes, with the veto off. */
  games: Record<string, Metrics>;
  warnings: string[];
}

/** The model after a round, and its play on the selection episodes. */
interface Fitted {
  weights: Weights;
  bytes: Uint8Array;
  played: Metrics[];
}

/** Play mostly depends on the action, so each other question has fewer turns. */
const SIDE_TURNS = 0.25;
/** Enough drafts for a curve. */
const MIN_PAUSES = 16;
const LABELLING = "labelling the oracle's play";
/** Unlabelled states that widen a budgeted game's ranges, as a share of its labelled ones. */
const EXPLORED_SHARE = 0.25;
/** A game that falls no further short of its oracle than this needs no extra round. */
const NEAR_ENOUGH = 0.01;
const POOR_SHARE = 0.9;
/** A run with fewer states than usual also plays less, down to this share. */
const MIN_PLAY_SHARE = 0.1;
/** Most runs need no extra round, so these get less of the progress bar. */
const EXTRA_CHANCE = 0.1;
/** The shares of the progress bar at which the rounds begin and end. */
const ROUNDS_SPAN = [0.0625, 0.875];

const describePlay = (played: readonly Metrics[]): string =>
  played
    .map(({ game, success_rate, mean_score }) => `${game} ${percent(success_rate)} (score ${mean_score.toFixed(2)})`)
    .join(", ");

const bestOf = (rounds: readonly Fitted[], random: readonly Metrics[]): number =>
  bestRound(
    rounds.map(({ played }) => played),
    random,
  );

const byGame = (played: readonly Metrics[]): Record<string, Metrics> =>
  Object.fromEntries(played.map((metrics) => [metrics.game, metrics]));

/** Sets each game's share of the label budget, and returns the limits by name. Timing an oracle is the one step that differs between machines. */
function limitLabels(
  run: Run,
  source: EpisodeSource,
  given: TrainGamesOptions,
  budgetShare: (maxLabels: number) => number,
): Record<string, number> {
  const limits = source.environments.flatMap((environment) => {
    const { name, sampling } = environment.game;
    const stated = given.maxLabels ?? sampling?.maxLabels;
    // A slow family's run is long anyway, and has to come out the same when it resumes.
    const isTimed = stated === undefined && given.states === undefined && !run.family.isSlow;
    const limit = isTimed ? affordableLabels(run, environment) : checkMaxLabels("the most labels", stated ?? Infinity);
    if (limit === Infinity) return [];
    environment.budgetShare = budgetShare(limit);
    if (isTimed) {
      const note = `The oracle of ${name} is slow, so it gives at most ${count(limit)} labels. Set --max-labels for more, or to repeat this run exactly.`;
      run.report(LABELLING, 0, note);
    }
    return [[name, limit]];
  });
  return Object.fromEntries(limits);
}

/**
 * The games that another round could help: those that gained from the latest one, and those short of their oracle. A
 * budgeted oracle has no labels to spare for that comparison, and its later rounds are already paid for.
 */
async function gamesBehind(
  source: EpisodeSource,
  rounds: readonly Fitted[],
  random: readonly Metrics[],
): Promise<Environment[]> {
  const { bytes } = rounds[bestOf(rounds, random)];
  const lagging: Environment[] = [];
  for (const [index, environment] of source.environments.entries()) {
    const isShort = (played: Metrics, better: Metrics): boolean =>
      shortfall(played, better, random[index]) > NEAR_ENOUGH;
    const earlier = rounds.map(({ played }) => played[index]);
    const latest = earlier.pop() as Metrics;
    const mayBeDone = environment.budgetShare === undefined && !earlier.every((played) => isShort(played, latest));
    const comparison = mayBeDone && (await source.compare({ bytes }, environment));
    if (!comparison || isShort(comparison.model, comparison.oracle)) lagging.push(environment);
  }
  return lagging;
}

async function warnOfPoorPlay(
  run: Run,
  source: EpisodeSource,
  bytes: Uint8Array,
  random: readonly Metrics[],
): Promise<void> {
  for (const [index, environment] of source.environments.entries()) {
    if (environment.budgetShare !== undefined) continue;
    const { model, oracle } = await source.compare({ bytes }, environment);
    const share = shareOfOracle(model, oracle, random[index]);
    if (share >= POOR_SHARE) continue;
    run.warnings.push(
      `in ${environment.game.name}, the model gets ${percent(share)} of the way from random play's score to the oracle's. The oracle may use something that observe leaves out: skycmd check looks for that.`,
    );
  }
}

async function train(
  run: Run,
  sources: readonly GameSource[],
  given: TrainGamesOptions,
): Promise<Trained<GamesSummary>> {
  const { family } = run;
  const plan = family.gameRecipe(run.from);
  const states = wholeNumber("the number of states", given.states ?? plan.states, 100, 1e7);
  if (given.rounds !== undefined) wholeNumber("the number of rounds", given.rounds, 0, 100);
  const planned = planRounds(plan, states, given.rounds);
  const calibrationStates = Math.ceil(states * plan.calibrationShare);
  run.report(LABELLING, 0);
  const playShare = Math.min(plan.selectionShare, Math.max(MIN_PLAY_SHARE, states / plan.states));
  const source = await EpisodeSource.open(run, sources.map(toGameRef), playShare, given.options);
  const max_labels = limitLabels(run, source, given, (limit) => budgetShareOf(limit, planned, calibrationStates));
  // Few labels need a shorter fit, but more passes over each.
  const fitShare = Math.sqrt(Math.max(...source.environments.map(({ budgetShare = 1 }) => budgetShare)));
  let fresh: Example[][] = await source.collect(states, "training");
  const random = await source.play("random");
  const inputs = inferInputs(
    source.environments.map((environment, index) => [
      ...fresh[index].map(({ state }) => state),
      ...(environment.budgetShare === undefined
        ? []
        : source.explore(environment, Math.ceil(EXPLORED_SHARE * fresh[index].length))),
    ]),
    kindsOf(run.from?.definition.inputs),
  );
  const start = run.begin(inputs, source.questions, fresh.flat());
  const { definition } = start;
  const store = family.createStore(definition, run.pool.sharesMemory);
  const turns = source.environments.flatMap(({ game }) => {
    const { questions, acts } = rulesOf(game);
    return questions.map((_, questionIndex) => (questionIndex === acts[0] ? 1 : SIDE_TURNS));
  });
  const fitter = await Fitter.start(run.pool, family, start, { ...plan.recipe, turns }, run.seed);
  const write = (values: Weights): Uint8Array => family.write(definition, values, run.precision ?? "f16");

  const rows: number[] = [];
  const rounds: Fitted[] = [];
  const efforts = planned.map(({ passes, isExtra }) => (isExtra ? passes * EXTRA_CHANCE : passes));
  const fractionAt = (round: number, share: number): number =>
    ROUNDS_SPAN[0] +
    ((ROUNDS_SPAN[1] - ROUNDS_SPAN[0]) * (sum(efforts.slice(0, round)) + share * efforts[round])) / sum(efforts);
  const usualRounds = planned.filter(({ isExtra }) => !isExtra).length - 1;
  for (const [round, { states: wanted, passes, learningRate, isExtra }] of planned.entries()) {
    const active = isExtra ? await gamesBehind(source, rounds, random) : source.environments;
    if (active.length === 0) break;
    const stage = round === 0 ? "fitting" : `DAgger round ${round}${isExtra ? "" : ` of ${usualRounds}`}`;
    run.report(stage, fractionAt(round, 0));
    // Every round's states are kept: with only the newest, the model would unlearn what it once got wrong.
    if (round > 0) fresh = await source.collect(wanted, "training", { bytes: rounds[round - 1].bytes }, active);
    for (const examples of fresh) {
      for (const example of examples) {
        for (let repeat = round === 0 ? 1 : plan.roundRepeats; repeat > 0; repeat--) rows.push(store.count);
        store.add(example);
      }
      await yieldToEventLoop(run.signal);
    }
    const steps = Math.ceil((passes * states * fitShare * (isExtra ? 1 : sources.length)) / plan.recipe.batch);
    if (round === 0) run.claimProgress(start, store, [plan, states, max_labels]);
    for (const [questionIndex, question] of definition.questions.entries())
      store.describe(question, questionIndex, false);
    const showDraft = (loss: number | null): void =>
      given.onDraft?.({ bytes: write(fitter.weights()), samples: fitter.samples, loss });
    if (round === 0) showDraft(null);
    const onPause = (done: number, loss: number | null): void => {
      run.report(stage, fractionAt(round, done / steps));
      if (loss !== null) showDraft(loss);
    };
    const entry = run.nextCheckpoint();
    const pauseEvery = Math.ceil(steps / MIN_PAUSES);
    await fitter.fit(store.packed(), rows, { steps, learningRate, signal: run.signal, onPause, pauseEvery, entry });
    const fitted = fitter.weights();
    const bytes = write(fitted);
    const played = await (entry?.checkpoint.remember(`${entry.key} play`, () => source.play({ bytes })) ??
      source.play({ bytes }));
    rounds.push({ weights: fitted, bytes, played });
    run.report(stage, fractionAt(round, 1), `round ${round}: ${describePlay(played)}`);
  }
  const best_round = bestOf(rounds, random);
  const best = rounds[best_round];

  run.report("calibrating", ROUNDS_SPAN[1]);
  const played = await source.collect(calibrationStates, "calibration", { bytes: best.bytes });
  const predictions = predict((await Engine.load(best.bytes)).runtime, played.flat());
  const exits = definition.questions[0].temperatures.length;
  await yieldToEventLoop(run.signal);
  const temperatures = fitTemperatures(predictions, definition.questions.map(family.temperatureGroup), exits);
  for (const [questionIndex, question] of definition.questions.entries())
    question.temperatures = temperatures[questionIndex];
  if (exits > 1) {
    run.report("tuning the early exit", 0.92);
    await tuneExits(source, definition.questions, {
      predictions,
      bytes: write(best.weights),
      played: best.played,
      random,
    });
  }

  const { labels } = source;
  const { samples } = fitter;
  const games = Object.fromEntries(source.environments.map(({ game }) => [game.name, game.version ?? 1]));
  definition.training = { ...run.settings(), games, states, rounds: rounds.length - 1, best_round, labels, samples };
  if (Object.keys(max_labels).length > 0) definition.training.max_labels = max_labels;
  const bytes = write(best.weights);
  run.report("playing fresh episodes", 0.96);
  const finalPlay = await source.test({ bytes });
  if (planned.some(({ isExtra }) => isExtra)) await warnOfPoorPlay(run, source, best.bytes, random);
  run.report("done", 1);
  const summary = {
    seconds: run.seconds,
    labels,
    samples,
    rounds: rounds.map((round) => byGame(round.played)),
    best_round,
    games: byGame(finalPlay),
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
