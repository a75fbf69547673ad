// The estimator of an encoder's heads. It gives a model two exits: s2 with the tokens' head, and then the encoder itself.
import { groupBy } from "../../base/collections.js";
import { argmax, sum } from "../../base/statistics.js";
import type { Dataset } from "../../datasets/dataset.js";
import { toUnitLength } from "../../encoders/bert.js";
import type { EncoderDefinition } from "../../encoders/definition.js";
import { Encoder } from "../../encoders/encoder.js";
import { HEADS } from "../../models/encoded/file.js";
import { Vectors } from "../../models/encoded/vectors.js";
import type { State } from "../../schema/state.js";
import type { ExitPlan } from "../calibrate/exits.js";
import type { Prior } from "../calibrate/log-linear.js";
import type { Estimator } from "../estimator.js";
import type { Run } from "../run.js";
import { allFits, type Splits } from "../supervised/splits.js";
import { distilledTensors } from "./distill.js";
import { ENCODED_AT, vectorsOf } from "./encode.js";
import { type Encoded, fitHeads, headTensors, MIN_HIDDEN_ROWS, meanOf, vectorTensors } from "./features.js";
import { PRIORS, trainTeacher } from "./teacher.js";

export { withCrossEncoder } from "./cross-encoder.js";

const MAX_CENTROIDS = 256;

/** No weight is under 0: a head that points away from the labels does so by chance. */
const prior = (mean: number, deviation: number): Prior => ({ mean, deviation, min: 0 });

const exitsAfter = (network: string): ExitPlan[] => [
  { heads: [network, HEADS.tokens], priors: [prior(0.6, 0.5), prior(0.5, 0.5)] },
  {
    heads: [network, HEADS.tokens, HEADS.text, HEADS.names],
    priors: [prior(0.2, 0.4), prior(0, 0.3), ...PRIORS],
    encoder: true,
  },
];

/** The mean vector of each label. They are not centred, as what a model's texts share is their subject. */
function centroidsOf(
  { rows, questions }: Dataset,
  encoded: readonly Encoded[],
  fitted: readonly number[],
): Float32Array[] {
  const labelOf = (row: number): string =>
    rows[row].labels.map(({ question, target }) => `${question} ${argmax(target)}`).join();
  const groups = [
    ...groupBy(
      fitted.filter((row) => !encoded[row].isEmpty),
      labelOf,
    ).values(),
  ]
    .filter(({ length }) => length >= MIN_HIDDEN_ROWS)
    .sort((first, second) => second.length - first.length)
    .slice(0, Math.max(MAX_CENTROIDS, ...questions.map(({ options }) => options.length)));
  // With many labels of a row or two, the centroids would cover too little of the subject.
  if (sum(groups.map(({ length }) => length)) < fitted.length / 2) return [];
  return groups.map((group) =>
    toUnitLength(
      meanOf(
        group.map((row) => encoded[row].uncentred),
        encoded[0].uncentred.length,
      ),
    ),
  );
}

/** `student` makes the network's estimator, for the rows together with those that the encoder has labelled. */
export async function withEncoder(
  student: (dataset: Dataset, splits: Splits) => Promise<Estimator>,
  run: Run,
  encoder: EncoderDefinition,
  dataset: Dataset,
  splits: Splits,
  { unlabelled, distill }: { unlabelled: readonly State[]; distill: boolean },
): Promise<Estimator> {
  const onEncoded = (done: number): void => run.report("encoding the texts", 0.05 + (ENCODED_AT - 0.05) * done);
  const teacher = await trainTeacher(run, encoder, dataset, splits, unlabelled, onEncoded);
  run.advance(ENCODED_AT);
  const { encoded, centre, names } = teacher;
  const fits = allFits(teacher.splits).map(({ rows }, fit) => ({ rows, heldOut: [], named: teacher.namesIn(fit) }));
  const tokenHeads = await fitHeads(run, "tokens", teacher.dataset, encoded, fits);
  const network = await student(teacher.dataset, teacher.splits);
  const vectors = new Vectors(await Encoder.start(encoder), vectorsOf(encoder));

  const wholeTensors = (fit: number) => {
    const fitted = [...new Set(allFits(splits)[fit].rows.map((row) => splits.copyOf[row]))];
    return [
      ...encoder.tensors,
      ...headTensors(HEADS.tokens, tokenHeads[fit]),
      ...headTensors(HEADS.text, teacher.heads[fit]),
      ...vectorTensors(dataset.questions, names, centre, centroidsOf(dataset, encoded, fitted)),
    ];
  };
  return async (fit) => {
    const model = await network(fit);
    const tensors = new Map(distill ? await distilledTensors(encoder, tokenHeads[fit]) : wholeTensors(fit));
    const exits = exitsAfter(model.exits[model.exits.length - 1].heads[0]).slice(0, distill ? 1 : 2);
    return { ...model, exits, encoder: { ...encoder, tensors }, vectors };
  };
}
