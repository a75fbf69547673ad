// Fine-tunes an encoder on a dataset's rows, and keeps the result only if held-out rows prefer it.

import { count } from "../../base/format.js";
import { createRandom, type Random, uniform } from "../../base/random.js";
import { maxOf, mean, range, standardDeviation } from "../../base/statistics.js";
import type { Dataset } from "../../datasets/dataset.js";
import { convertEncoder } from "../../encoders/convert.js";
import { CLASSIFIER, type EncoderDefinition, MAX_LOGITS, POOLER, TYPE_TABLE } from "../../encoders/definition.js";
import { unpooledIn } from "../../encoders/network.js";
import { makeTensor, readRows, storeValues } from "../../encoders/tensors.js";
import { Tokenizer } from "../../encoders/tokenizer.js";
import type { StoredTensor } from "../../gguf/read.js";
import { optionStarts } from "../../models/catalog.js";
import { paddedOptions } from "../../models/encoded/file.js";
import { crossEncoded } from "../../models/encoded/heads.js";
import type { EncoderChoice, Judge } from "../estimator.js";
import { Checkpoint } from "../fit/checkpoint.js";
import { rateShare } from "../fit/fitter.js";
import type { Run } from "../run.js";
import { parseFilters, writeFilters } from "../supervised/seen-rows.js";
import type { Splits } from "../supervised/splits.js";
import { inBetterOrder } from "./cross-encoder.js";
import { encodeAll } from "./encode.js";
import { asEncoded, fitHeads, optionPhrases, tokensOf } from "./features.js";
import type { Linear } from "./logistic.js";
import { storeEncoder } from "./quantize.js";
import { Tuner, type TuningExample } from "./tuner.js";
import { affordable, planBatches, tuningSplits } from "./tuning-rows.js";

const LEARNING_RATE = 1e-4;
/** Without it, the encoder is as sure of its mistakes as of the rest. */
const LABEL_SMOOTHING = 0.1;
/** The sizes of the random vectors that mark the second text's tokens, and those that both have. */
const MARKS = [0.5, 1];
/** The head is tuned too, so it need not start from more. */
const HEAD_ROWS = 3000;
const WARM_UP_SHARE = 0.1;
/** An open choice's logits are its options' cosines times this. */
const SHARPNESS = 20;
/** Of its rows, the share that its options' own texts add, so that those move with the rows. */
const OPTION_SHARE = 0.1;
/** The tuned encoder leaves fewer rows for the thresholds. Where those are few, its lead must be this many standard errors. */
const MIN_LEAD = { errors: 2, underRows: 500 };
/** Its part of the progress bar. */
const TUNING = { from: 0.1, to: 0.85 };

/**
 * A sentence encoder that reads both texts of a pair at once. Its logits begin as random mixtures of its vector. A few thousand
 * rows would not teach it where each token is and whether the other text has it too, so marks show that.
 */
function asCrossEncoder(given: EncoderDefinition, random: Random): EncoderDefinition {
  const { width } = given.config;
  const types = given.tensors.get(TYPE_TABLE) as StoredTensor;
  const reach = width ** -0.5;
  const [side, shared] = MARKS.map((size) => range(width).map(() => size * uniform(random, -reach, reach)));
  const tensors = new Map(given.tensors)
    .set(
      TYPE_TABLE,
      makeTensor([4, width], "f32", (row, into) =>
        into.set(readRows(types, 0, into).map((value, at) => value + (row % 2) * side[at] + (row >> 1) * shared[at])),
      ),
    )
    .set(
      `${POOLER}.weight`,
      makeTensor([width, width], "f32", (row, into) => into.fill(0).fill(1, row, row + 1)),
    )
    .set(
      `${CLASSIFIER}.weight`,
      makeTensor([MAX_LOGITS, width], "f32", (_, into) => into.set(into.map(() => uniform(random, -reach, reach)))),
    )
    .set(`${POOLER}.bias`, storeValues([width], new Float32Array(width)))
    .set(`${CLASSIFIER}.bias`, storeValues([MAX_LOGITS], new Float32Array(MAX_LOGITS)));
  return { ...given, config: { ...given.config, logits: MAX_LOGITS, marks_shared: true, prompt: "" }, tensors };
}

/** Tuning starts from a head that suits the frozen encoder, or its first steps would undo what that knows. */
async function frozenHead(
  run: Run,
  encoder: EncoderDefinition,
  dataset: Dataset,
  fitted: number[],
  ids: number[][],
): Promise<Linear> {
  const onProgress = (done: number): void => run.report("encoding the texts", 0.05 + (TUNING.from - 0.05) * done);
  const encoded = (
    await encodeAll(
      run,
      encoder,
      fitted.map((row) => ids[row]),
      onProgress,
    )
  ).map(asEncoded);
  const own = { questions: dataset.questions, rows: fitted.map((row) => dataset.rows[row]) };
  return (
    await fitHeads(run, "text", own, encoded, [{ rows: range(fitted.length), heldOut: [], named: new Map() }])
  )[0];
}

/**
 * An open choice must suit options that have no rows. So its head becomes its options' own vectors, which draws each state
 * towards its option's text, and those texts become examples, which holds them in place.
 */
async function anchorOptions(
  run: Run,
  encoder: EncoderDefinition,
  { questions }: Dataset,
  head: Linear,
  examples: TuningExample[],
): Promise<void> {
  const [tokenizer, starts, rows] = [new Tokenizer(encoder), optionStarts(questions), examples.length];
  const taught = new Set(
    examples.flatMap(({ targets }) => [...targets.keys()].filter((option) => targets[option] > 0)),
  );
  for (const [question, learned] of questions.entries()) {
    if (!learned.open) continue;
    const texts = optionPhrases(learned).map((text) => tokenizer.encode(text));
    for (const [index, vector] of (await encodeAll(run, encoder, texts)).entries()) {
      const option = starts[question] + index;
      if (index === learned.open.none) continue;
      head.weight.set(
        vector.map((value) => SHARPNESS * value),
        option * vector.length,
      );
      // An option that tuning has no rows of must not become one to avoid.
      head.bias[option] = taught.has(option) ? 0 : -SHARPNESS;
      const targets = head.bias.map((_, other) => Number(other === option));
      for (let copy = 0; taught.has(option) && copy < (OPTION_SHARE * rows) / texts.length; copy++)
        examples.push({ ids: texts[index], targets });
    }
  }
}

async function tune(
  run: Run,
  given: EncoderDefinition,
  head: Linear,
  { questions }: Dataset,
  examples: TuningExample[],
  batches: number[][],
): Promise<EncoderDefinition> {
  const tuner = await Tuner.start(run.pool, given, head, {
    unpooled: unpooledIn(given, new Tokenizer(given).promptLength),
    starts: optionStarts(questions),
    tokens: maxOf(examples.map(({ ids }) => ids.length)),
  });
  const checkpoint = new Checkpoint(run.options);
  checkpoint.claim([
    run.settings(),
    batches,
    ...examples.flatMap(({ ids, targets }) => [ids, targets]),
    ...tuner.regions.weights,
  ]);
  const [first, began] = [checkpoint.restore("encoder", tuner.regions), run.seconds];
  for (let step = first; step < batches.length; step++) {
    run.signal?.throwIfAborted();
    const rate = LEARNING_RATE * rateShare((step + 0.5) / batches.length, WARM_UP_SHARE);
    const batch = batches[step].map((index) => examples[index]);
    await tuner.step(batch, rate, step + 1);
    await checkpoint.record("encoder", tuner.regions, step + 1, false);
    const fraction = TUNING.from + ((TUNING.to - TUNING.from) * (step + 1)) / batches.length;
    const secondsLeft = ((run.seconds - began) * (batches.length - step - 1)) / (step + 1 - first);
    run.report("fine-tuning the encoder", fraction, { secondsLeft });
  }
  return tuner.encoder();
}

/** `source` holds what `frozen` was stored from. */
export async function fineTune(
  run: Run,
  { source, stored: frozen }: Record<"stored" | "source", EncoderDefinition>,
  dataset: Dataset,
  given: Splits,
  judge: Judge,
): Promise<EncoderChoice> {
  const { questions, rows, inputs } = dataset;
  const random = createRandom(run.seed, 6);
  const { splits, tuned: allowed } = tuningSplits(dataset, given, run.seed);
  const store = (encoder: EncoderDefinition) => storeEncoder(encoder, run.precision ?? "q8_0");
  const becomesCross =
    crossEncoded(inputs) !== undefined && !frozen.config.logits && !questions.some(({ open }) => open);
  const floats = convertEncoder(becomesCross ? asCrossEncoder(source, random) : source, "f32");
  const before = becomesCross ? await store(floats) : await inBetterOrder(run, frozen, dataset, allowed);
  const start = { ...floats, config: { ...floats.config, reversed: before.config.reversed } };

  const ids = tokensOf(
    start,
    inputs,
    rows.map(({ state }) => state),
  );
  const tuned = affordable(allowed, (row) => ids[row].length, random);
  const head = await frozenHead(run, before, dataset, tuned.slice(0, HEAD_ROWS), ids);
  const starts = optionStarts(questions);
  const examples = tuned.map((row) => {
    const targets = new Float32Array(paddedOptions(questions));
    for (const { question, target, weight } of rows[row].labels)
      targets.set(
        Array.from(target, (share) => weight * (share + LABEL_SMOOTHING * (1 / target.length - share))),
        starts[question],
      );
    return { ids: ids[row], targets };
  });
  await anchorOptions(run, before, dataset, head, examples);
  // A cross-encoder knows such a task already, and more epochs would only have it learn the rows by heart.
  const batches = planBatches(examples, questions.length, random, frozen.config.logits ? 0 : undefined);
  const after = await store(await tune(run, start, head, dataset, examples, batches));
  // With no list of its rows, it may have seen any.
  after.config.tuned_on =
    writeFilters(dataset, Int32Array.from(tuned), parseFilters(frozen.config.tuned_on ?? []) ?? []) ?? true;

  run.advance(TUNING.to);
  const [now, old] = [await judge({ encoder: after, splits }), await judge({ encoder: frozen, splits })];
  const gains = old.map((loss, index) => loss - now[index]);
  const [withTuned, withFrozen] = [now, old].map((losses) => mean(losses).toFixed(3));
  const note = `The log loss of ${count(gains.length)} held-out answers is ${withTuned} with the tuned encoder, and ${withFrozen} with the frozen one.`;
  run.report("choosing the encoder", 0, { note });
  const lead = splits.folds[0].heldOut.length < MIN_LEAD.underRows ? MIN_LEAD.errors : 0;
  if (mean(gains) * Math.sqrt(gains.length) > lead * standardDeviation(gains)) return { encoder: after, splits };
  run.warnings.push("fine-tuning did not clearly help on held-out rows, so the model has the encoder as it was.");
  return { encoder: frozen, splits: given };
}
