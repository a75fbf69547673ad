// The model that DAgger trains, with its data set. The progress, drafts and checkpoints of its fits are kept here.

import type { Metrics } from "../../arena/metrics.js";
import { yieldToEventLoop } from "../../base/pool.js";
import type { Example } from "../../datasets/dataset.js";
import { inferInputs } from "../../datasets/infer-inputs.js";
import type { Inputs } from "../../inputs/inputs.js";
import { Engine } from "../../models/engine.js";
import type { Weights } from "../../models/tensors.js";
import { fitExits, plansOf, predict } from "../calibrate/exits.js";
import type { Sample } from "../calibrate/samples.js";
import type { FitCheckpoint } from "../fit/checkpoint.js";
import { Fitter } from "../fit/fitter.js";
import type { Run } from "../run.js";
import { tuneExits } from "./exit-tuning.js";
import type { GameEpisodes } from "./game-episodes.js";
import { type Plan, reportRound, reportStage } from "./rounds.js";
import type { Candidate } from "./selection.js";

/** A model in the middle of its training. It is not calibrated yet. */
export interface Draft {
  /** A GGUF file. */
  bytes: Uint8Array;
  /** The examples seen so far, and the mean loss on the latest of them. */
  samples: number;
  loss: number | null;
}

export interface DaggerContext {
  run: Run;
  source: GameEpisodes;
  plan: Plan;
  /** The limits on labels, by game. */
  maxLabels: Record<string, number>;
  onDraft?: (draft: Draft) => void;
}

/** Play mostly depends on the action, so each other question has fewer turns. */
const SIDE_TURNS = 0.25;
/** Enough drafts for a curve. */
const MIN_PAUSES = 16;
/** Unlabelled states that widen a budgeted game's ranges, as a share of its labelled ones. */
const EXPLORED_SHARE = 0.25;

function inputsOf({ run, source }: DaggerContext, examples: readonly Example[][]): Inputs {
  const states = source.environments.map((environment, index) => {
    const labelled = examples[index].map(({ state }) => state);
    if (environment.budgetShare === undefined) return labelled;
    return [...labelled, ...source.explore(environment, Math.ceil(EXPLORED_SHARE * labelled.length))];
  });
  return inferInputs(states, { known: run.knownInputs, simulated: true });
}

export type TrainedPolicy = Awaited<ReturnType<typeof startPolicy>>;

/** The first examples settle the model's inputs. They are not yet in its data set. */
export async function startPolicy(context: DaggerContext, demonstrations: readonly Example[][]) {
  const { run, source, plan, maxLabels, onDraft } = context;
  const { family, pool } = run;
  const initial = run.begin(inputsOf(context, demonstrations), source.questions, demonstrations.flat());
  const { definition } = initial;
  const turns = source.environments.flatMap(({ questions, acts }) =>
    questions.map((question) => (question === acts[0] ? 1 : SIDE_TURNS)),
  );
  const fitter = await Fitter.start(pool, family, initial, { ...plan.schedule.recipe, turns }, run.seed);
  const store = family.createStore(definition, pool.sharesMemory);
  /** The examples to fit, as indices into the store. One that counts for more stands here more than once. */
  const rows: number[] = [];
  let latestFit: FitCheckpoint | undefined;

  function write(weights: Weights): Uint8Array {
    return family.write(definition, weights, run.precision ?? "f16");
  }

  /** Every round's states are kept: with only the newest, the model would unlearn what it once got wrong. */
  async function aggregate(examplesByGame: readonly Example[][], repeats: number): Promise<void> {
    for (const examples of examplesByGame) {
      for (const example of examples) {
        for (let repeat = 0; repeat < repeats; repeat++) rows.push(store.count);
        store.add(example);
      }
      await yieldToEventLoop(run.signal);
    }
  }

  /** Goes on from the latest weights, on all the examples so far. */
  async function fit(round: number): Promise<Omit<Candidate, "played">> {
    if (round === 0) run.claimProgress(initial, store, [plan.schedule, plan.states, maxLabels]);
    store.describe(definition.questions, false);
    if (round === 0) showDraft(null);
    const steps = stepsOf(round);
    latestFit = run.nextCheckpoint();
    await fitter.fit(store.packed(), rows, {
      steps,
      learningRate: plan.rounds[round].learningRate,
      signal: run.signal,
      saveTo: latestFit,
      pauseEvery: Math.ceil(steps / MIN_PAUSES),
      onPause: (done, loss) => {
        reportRound(run, plan, round, done / steps);
        if (loss !== null) showDraft(loss);
      },
    });
    const weights = fitter.weights();
    return { weights, bytes: write(weights) };
  }

  /** The latest fit's play on the selection episodes. A run that resumes does not play them again. */
  function evaluate(bytes: Uint8Array): Promise<Metrics[]> {
    const play = (): Promise<Metrics[]> => source.play({ bytes });
    return latestFit ? latestFit.checkpoint.remember(`${latestFit.key} play`, play) : play();
  }

  /** Sets the temperatures and the exit thresholds, from held-out states of the chosen model's own play. */
  async function calibrate(chosen: Candidate, heldOut: readonly Example[][], random: Metrics[]): Promise<void> {
    const { questions } = definition;
    // These states are healthy play too, so they widen what the model takes for usual.
    for (const example of heldOut.flat()) store.add(example);
    store.describe(questions, false);
    const { model } = (await Engine.load(chosen.bytes)).runtime;
    const plans = plansOf(questions[0]);
    const heads = plans.flatMap((plan) => plan.heads);
    const predictions = predict(
      questions,
      heldOut.flat().map((example) => ({ ...example, scores: model }) as Sample),
      heads,
    );
    await yieldToEventLoop(run.signal);
    const exits = fitExits(plans, heads, predictions, questions.map(run.family.temperatureGroup));
    for (const [index, question] of questions.entries()) question.exits = exits[index];
    if (plans.length === 1) return;
    reportStage(run, "tuning the early exit");
    const bytes = write(chosen.weights);
    await tuneExits(source, questions, { predictions, bytes, played: chosen.played, random });
  }

  function stepsOf(round: number): number {
    const { passes, isExtra } = plan.rounds[round];
    // Few labels need a shorter fit, but more passes over each.
    const fitShare = Math.sqrt(Math.max(...source.environments.map(({ budgetShare = 1 }) => budgetShare)));
    const games = isExtra ? 1 : source.environments.length;
    return Math.ceil((passes * plan.states * fitShare * games) / plan.schedule.recipe.batch);
  }

  function showDraft(loss: number | null): void {
    onDraft?.({ bytes: write(fitter.weights()), samples: fitter.samples, loss });
  }

  return { definition, fitter, store, write, aggregate, fit, evaluate, calibrate };
}
