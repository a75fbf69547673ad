// Joins s2 and the encoder's heads into two calibrated exits, on the rows that all of them held out.
import { sum } from "../../base/statistics.js";
import { makeTensor, storeValues } from "../../encoders/tensors.js";
import { type ScoredAnswer, scoreAnswer } from "../../eval/scored-answer.js";
import type { StoredTensor } from "../../gguf/read.js";
import { optionStarts } from "../../models/catalog.js";
import type { ModelDefinition } from "../../models/definition.js";
import { type EncoderPart, type Exits, HEADS, type Mix, paddedOptions, paddedSide } from "../../models/encoded/file.js";
import { bagReader, fitTopicality } from "../calibrate/topicality.js";
import type { Run } from "../run.js";
import type { HeldOutLogits } from "../supervised/race.js";
import { trainingRows } from "../supervised/splits.js";
import { centroidGate } from "./centroids.js";
import { distilledTensors, factorize, logitsThrough } from "./distill.js";
import { fitHeads } from "./features.js";
import type { Linear } from "./logistic.js";
import { fitMix, mixed } from "./mix.js";
import { PRIORS, type Teacher } from "./teacher.js";

const FIRST_PRIORS = [0.6, 0.5].map((own) => ({ mean: own, deviation: 0.5 }));
const SECOND_PRIORS = [{ mean: 0.2, deviation: 0.4 }, { mean: 0, deviation: 0.3 }, PRIORS.text, PRIORS.names];
const EXIT_THRESHOLDS = [0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99];
/** The accuracy that the first exit may cost. */
const MAX_LOSS = 0.004;
/** The first exit may well answer a text to which its token head alone gives this. */
const SURE_ALONE = 0.6;
/** What the first exit takes for another subject only goes on to the encoder, so its gate can be strict: most of all with few rows. */
const STRICT_GATE = { exchangeRate: 0.4, unlikeness: 1.5, minStopped: 0 };

export interface JoinedExits {
  /** By question, as the model would give them. */
  answers: ScoredAnswer[][];
  /** Given the held-out rows that get an answer: the model's part of the file, and the rows that its gate stops. */
  finish(answered: readonly number[]): Promise<{ part: EncoderPart; lost: Set<number> }>;
}

/** The text head with the names added to it, each at its question's weight. */
function foldNames({ head, names, dataset }: Teacher, mixes: readonly number[][]): Linear {
  const [starts, width] = [optionStarts(dataset.questions), names[0].length];
  const [weight, bias] = [new Float32Array(head.weight.length), new Float32Array(head.bias.length)];
  for (const [question, [, , ofText, ofNames]] of mixes.entries()) {
    for (let option = starts[question]; option < starts[question + 1]; option++) {
      bias[option] = ofText * head.bias[option];
      weight.set(
        names[option].map((value, channel) => ofNames * value + ofText * head.weight[option * width + channel]),
        option * width,
      );
    }
  }
  return { weight, bias };
}

/** The tensors of the second exit's heads. */
export function textTensors(
  { weight, bias }: Linear,
  centre: Float32Array,
  centroids: readonly Float32Array[],
): [string, StoredTensor][] {
  return [
    [HEADS.textWeight, storeValues([bias.length, centre.length], weight)],
    [HEADS.textBias, storeValues([bias.length], bias)],
    [HEADS.centre, storeValues([centre.length], centre)],
    [
      HEADS.centroids,
      makeTensor([paddedSide(centroids.length), centre.length], "q8_0", (row, into) =>
        centroids[row] ? into.set(centroids[row]) : into.fill(0),
      ),
    ],
  ];
}

/** The lowest τ from which the first exit costs little accuracy, or else the highest. */
function lowestExitThreshold(
  early: readonly ScoredAnswer[],
  late: readonly ScoredAnswer[],
  leaves: (index: number, threshold: number) => boolean,
): number {
  const costsLittle = (threshold: number): boolean => {
    const gaps = late.map(({ correct }, index) =>
      leaves(index, threshold) ? Number(correct) - Number(early[index].correct) : 0,
    );
    // With a standard error, and one more change than these rows show.
    return Math.max(0, sum(gaps)) + Math.sqrt(1 + sum(gaps.map(Math.abs))) <= MAX_LOSS * late.length;
  };
  const lowest = EXIT_THRESHOLDS.findLastIndex((candidate) => !costsLittle(candidate)) + 1;
  return EXIT_THRESHOLDS[Math.min(lowest, EXIT_THRESHOLDS.length - 1)];
}

/** Sets each question's τ in `definition`, and the gate of its first exit. */
export async function joinExits(
  run: Run,
  teacher: Teacher,
  definition: ModelDefinition,
  heldOut: readonly (readonly HeldOutLogits[])[],
  isDistilled: boolean,
): Promise<JoinedExits> {
  const { dataset, splits, encoded, encoder, centre } = teacher;
  const [starts, options] = [optionStarts(dataset.questions), paddedOptions(dataset.questions)];
  const fits = teacher.fits.map((rows, fit) => ({
    rows,
    heldOut: Array.from(splits.folds[fit]?.heldOut ?? [], (row) => encoded[row]),
  }));
  const lastFit = fits[fits.length - 1];
  const firstBackground = lastFit.heldOut.length;
  lastFit.heldOut.push(...teacher.background);
  const tokenHeads = await fitHeads(run, "tokens", dataset, encoded, fits, teacher.nameRows);
  const factors = isDistilled && tokenHeads.map(({ weight }) => factorize(weight, centre.length));
  const tokenLogits = (fit: number, slot: number, question: number): Float32Array =>
    (factors
      ? logitsThrough(factors[fit], tokenHeads[fit].bias, fits[fit].heldOut[slot].tokens)
      : tokenHeads[fit].logits.subarray(slot * options)
    ).subarray(starts[question], starts[question + 1]);
  const cases = heldOut.map((own, question) =>
    own.map(({ logits, ...held }) => {
      const { fold, slot, row } = held;
      return {
        ...held,
        logits: [logits, tokenLogits(fold, slot, question), ...teacher.logitsOf(fold, slot, row, question)],
      };
    }),
  );
  const telling = cases.map((own) => own.filter((held) => teacher.knows(held.fold, held)));
  const first = telling.map((own) => fitMix(own, FIRST_PRIORS));
  const early = cases.map((own, question) =>
    own.map((held) => scoreAnswer(mixed(held, first[question]), held.target, false)),
  );
  const { weight, bias } = tokenHeads[tokenHeads.length - 1];
  const partWith = (exits: Exits, tensors: Iterable<[string, StoredTensor]>): EncoderPart => ({
    ...encoder,
    exits,
    tensors: new Map([...tensors, [HEADS.tokenBias, storeValues([options], bias)]]),
  });
  const mixesOf = (weights: number[][]): Mix[] => weights.map(([s2, tokens]) => [s2, tokens]);
  if (factors) {
    const part = partWith({ first: mixesOf(first) }, await distilledTensors(encoder, factors[factors.length - 1]));
    return { answers: early, finish: async () => ({ part, lost: new Set() }) };
  }

  const second = telling.map((own) =>
    fitMix(
      own.filter(({ row }) => !encoded[row].isEmpty),
      SECOND_PRIORS,
    ),
  );
  const fitted = [...new Set(trainingRows(splits).map((row) => splits.copyOf[row]))];
  const originals = [...new Set(cases.flat().map(({ row }) => splits.copyOf[row]))];
  const { inputs } = definition;
  const gate = centroidGate(
    dataset.rows,
    encoded,
    fitted.filter((row) => row < teacher.labelled),
  );
  const isFar = gate.areFar(originals, teacher.background);
  // Only what the first exit would be sure of needs stopping there. s2 is not fitted yet, so the token head speaks for both.
  const isSure = telling.map((own, question) => {
    const alone = fitMix(
      own.map(({ logits, target }) => ({ logits: [logits[1]], target })),
      [PRIORS.text],
    );
    return (text: number): boolean => {
      const logits = tokenLogits(fits.length - 1, firstBackground + text, question);
      return Math.max(...mixed({ logits: [logits] }, alone)) >= SURE_ALONE;
    };
  });
  const bagOf = bagReader(inputs);
  const { lost: strange, ...topicality } =
    fitTopicality(
      inputs,
      (row) => bagOf(dataset.rows[row].state),
      fitted,
      originals,
      (_, text) => isFar[text] && isSure.some((holds) => holds(text)),
      { ...STRICT_GATE, max: Math.min(0.25, 0.015 + 70 / originals.length) },
    ) ?? {};
  if ("scores" in topicality) definition.inputs = { ...inputs, vocabulary: { ...inputs.vocabulary, topicality } };
  const encodedRows = new Set<number>();
  const answers = cases.map((own, question) => {
    const late = own.map((held, index) =>
      encoded[held.row].isEmpty
        ? early[question][index]
        : scoreAnswer(mixed(held, second[question]), held.target, false),
    );
    const leaves = (index: number, threshold: number): boolean =>
      early[question][index].probability >= threshold && !strange?.has(splits.copyOf[own[index].row]);
    const threshold = lowestExitThreshold(early[question], late, leaves);
    definition.questions[question].exit_threshold = threshold;
    for (const [index, { row }] of own.entries()) if (!leaves(index, threshold)) encodedRows.add(row);
    return late.map((answer, index) => (leaves(index, threshold) ? early[question][index] : answer));
  });

  return {
    answers,
    async finish(answered) {
      const threshold = gate.thresholdFor(answered, teacher.background);
      const isStopped = (row: number): boolean =>
        encodedRows.has(row) && !encoded[row].isEmpty && gate.nearnessOf(row) < (threshold ?? -1);
      const tensors = [
        ...encoder.tensors,
        [HEADS.tokenWeight, storeValues([options, centre.length], weight)] as [string, StoredTensor],
        ...textTensors(foldNames(teacher, second), centre, gate.centroids),
      ];
      return {
        part: partWith({ first: mixesOf(first), second: mixesOf(second), on_topic_from: threshold }, tensors),
        lost: new Set(answered.filter(isStopped)),
      };
    },
  };
}
