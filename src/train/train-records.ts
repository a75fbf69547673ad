import { groupBy } from "../base/collections.js";
import { at, InputError } from "../base/errors.js";
import { createRandom, shuffle } from "../base/random.js";
import { argmax, clamp, mean, sum } from "../base/statistics.js";
import { Engine, runtimeOf } from "../models/engine.js";
import type { Weights } from "../models/s2/definition.js";
import { writeS2 } from "../models/s2/file.js";
import { type DecisionRecord, validateRecord } from "../schema/record.js";
import { crossEntropy, fitTemperatures, type Prediction, predict } from "./calibration.js";
import { type Example, ExampleStore } from "./examples.js";
import { Fitter } from "./fitter.js";
import { inferInputs } from "./infer-inputs.js";
import { findQuestions } from "./record-questions.js";
import { Run, type Trained, type TrainOptions } from "./run.js";

export interface RecordsSummary {
  seconds: number;
  rows: { train: number; val: number; test: number };
  /** On the test records: how often the model's likeliest option is the target's. */
  questions: { id: string; source: string; rows: number; accuracy: number }[];
  warnings: string[];
}

const HELD_OUT_SHARE = 0.1;
const CHECKPOINTS = 8;
const FIELDS = {
  batch: 256,
  epochs: 80,
  peak: { dense: 0.006, sparse: 0 },
  featureDropout: 0,
  labelSmoothing: 0,
  weightDecay: 0.01,
};
const TEXT = {
  batch: 32,
  epochs: 8,
  peak: { dense: 0.003, sparse: 30 },
  featureDropout: 0.4,
  labelSmoothing: 0.05,
  weightDecay: 0.01,
};
const STEP_RANGE = [400, 16_000] as const;

/** Without validation records, some groups of the training records serve. */
function holdOut(records: readonly DecisionRecord[], seed: number): Set<DecisionRecord> {
  const groups = [...groupBy(records, ({ group, state }) => group ?? JSON.stringify(state).toLowerCase()).values()];
  return new Set(
    shuffle(createRandom(seed, 2), groups)
      .slice(0, Math.floor(HELD_OUT_SHARE * groups.length))
      .flat(),
  );
}

async function train(run: Run, records: DecisionRecord[]): Promise<Trained<RecordsSummary>> {
  run.report("reading the records", 0);
  const ofSplit = (wanted: string): DecisionRecord[] => records.filter(({ split }) => split === wanted);
  if (ofSplit("train").length === 0)
    throw new InputError('no record has "split": "train", so there is nothing to learn from.');
  const held = ofSplit("val").length > 0 ? new Set(ofSplit("val")) : holdOut(ofSplit("train"), run.seed);
  const fitted = ofSplit("train").filter((record) => !held.has(record));
  const { questions, labelOf } = findQuestions(records);
  const toExample = (record: DecisionRecord): Example => ({
    state: record.state,
    labels: [{ ...labelOf(record), weight: record.weight ?? 1 }],
  });
  const sources = [...groupBy(fitted, ({ src }) => src).values()].map((part) => part.map(({ state }) => state));
  const { definition, weights } = run.begin(inferInputs(sources, run.from?.definition.inputs), questions);
  const store = new ExampleStore(definition.inputs, run.pool.sharesMemory);
  for (const record of fitted) store.add(toExample(record));
  for (const [place, question] of definition.questions.entries()) question.inputs = store.inputsOf(place);

  const predictWith = async (values: Weights, examples: Example[]): Promise<Prediction[][]> =>
    predict(runtimeOf(await Engine.load(writeS2(definition, values, run.precision))).model, examples);
  const recipe = definition.inputs.texts.length > 0 ? TEXT : FIELDS;
  const fitter = await Fitter.start(run.pool, definition, weights, recipe, run.seed);
  const steps = clamp(Math.ceil((recipe.epochs * store.count) / recipe.batch), ...STEP_RANGE);
  const pauseEvery = Math.ceil(steps / CHECKPOINTS);
  const validation = [...held].map(toExample);
  let best = { loss: Number.POSITIVE_INFINITY, weights, predictions: [] as Prediction[][] };
  const onPause = async (done: number): Promise<undefined> => {
    run.report("fitting", done / steps);
    if (done % pauseEvery !== 0 && done < steps) return;
    const values = fitter.weights();
    const predictions = await predictWith(values, validation);
    const loss = sum(predictions.map((part) => part.length * crossEntropy(part, definition.sizes.blocks, 1)));
    if (loss <= best.loss) best = { loss, weights: values, predictions };
  };
  await fitter.fit(store, { steps, peak: recipe.peak, signal: run.signal, onPause, pauseEvery });
  for (const [place, question] of definition.questions.entries()) {
    question.temperatures = fitTemperatures(best.predictions[place], question.temperatures.length);
  }
  definition.training = { ...run.settings(), records: fitted.length, samples: fitter.samples };
  const tested = await predictWith(best.weights, ofSplit("test").map(toExample));
  const bytes = writeS2(definition, best.weights, run.precision);
  const summary = {
    seconds: run.seconds,
    rows: { train: fitted.length, val: held.size, test: ofSplit("test").length },
    questions: definition.questions.map(({ id, source }, place) => ({
      id,
      source,
      rows: tested[place].length,
      accuracy: mean(
        tested[place].map(({ logits, target }) =>
          Number(target[argmax(logits[definition.sizes.blocks])] === target[argmax(target)]),
        ),
      ),
    })),
    warnings: run.warnings,
  };
  return { bytes, engine: await Engine.load(bytes), summary };
}

/** Trains one model for every question in the records. */
export function trainRecords(
  records: Iterable<DecisionRecord>,
  options: TrainOptions = {},
): Promise<Trained<RecordsSummary>> {
  return Run.perform(options, (run) =>
    train(
      run,
      Array.from(records, (record, index) => at(`record ${index + 1}`, () => validateRecord(record))),
    ),
  );
}
