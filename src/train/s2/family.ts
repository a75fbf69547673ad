import type { StoredTensor } from "../../gguf/read.js";
import { fieldRowStarts, maxFeatures } from "../../inputs/inputs.js";
import { optionStarts } from "../../models/catalog.js";
import { attachmentOf } from "../../models/encoded/file.js";
import { FORMAT_VERSION } from "../../models/file-checks.js";
import { type Definition, networkShape } from "../../models/s2/definition.js";
import { writeS2 } from "../../models/s2/file.js";
import type { Family } from "../family.js";
import { zScores } from "./initial-weights.js";
import { ARCHITECTURES, begin } from "./initialize.js";
import { S2Learner, type S2Plan } from "./learner.js";
import { candidates, gameRecipe } from "./recipes.js";
import { S2Store } from "./store.js";

/** A table of this many text rows is most of the file, and loses nothing that shows at 8 bits. */
const MIN_ROWS_TO_QUANTISE = 4096;

export const s2: Family = {
  name: "s2",
  architectures: [...ARCHITECTURES.keys()],
  minThreadBatch: 32,
  examplesPerRun: 32_768,
  isSlow: false,
  isArch: (file, arch) =>
    file.family === "s2" && JSON.stringify(file.definition.sizes) === JSON.stringify(ARCHITECTURES.get(arch)),
  begin,
  createStore: ({ inputs }, shared) => new S2Store(inputs, shared),
  plan(definition: Definition, recipe, threads): S2Plan {
    const { inputs, questions } = definition;
    const rowStarts = fieldRowStarts(inputs);
    return {
      ...recipe,
      family: "s2",
      threads,
      shape: networkShape(definition, recipe.batch * maxFeatures(inputs)),
      fields: inputs.fields.map(({ knots, categories }, field) => ({
        firstRow: rowStarts[field],
        zScores: zScores(knots),
        categories: categories.length,
      })),
      optionStarts: optionStarts(questions),
      ordered: questions.map(({ type }) => type === "score"),
    };
  },
  createLearner: (plan: S2Plan) => new S2Learner(plan),
  temperatureGroup: (_question, index) => String(index),
  write(definition: Definition, weights, precision, encoder) {
    const isLarge = definition.inputs.vocabulary.hashes.length > MIN_ROWS_TO_QUANTISE;
    return writeS2(definition, weights, precision ?? (isLarge ? "q8_0" : "f16"), encoder && [attachmentOf(encoder)]);
  },
  open(definition: Definition, weights, encoder) {
    const tensors = new Map<string, StoredTensor>();
    for (const [name, { buffer, length }] of weights)
      tensors.set(name, { shape: [length], precision: "f32", data: new DataView(buffer) });
    return { family: "s2", version: FORMAT_VERSION, precision: "f32", definition, tensors, encoder };
  },
  candidates,
  gameRecipe,
};
