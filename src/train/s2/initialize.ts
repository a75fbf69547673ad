// The model that a run begins with: a new one, or an older one widened to fit the new data.

import { range } from "../../base/statistics.js";
import { type FieldInput, fieldRowStarts, type Inputs, inputNames } from "../../inputs/inputs.js";
import { type LearnedQuestion, optionStarts } from "../../models/catalog.js";
import type { Sizes } from "../../models/definition.js";
import { type Definition, s2Head } from "../../models/s2/definition.js";
import { decodeWeights, type S2File } from "../../models/s2/file.js";
import { type Initialization, type InitialModel, uncalibrated } from "../family.js";
import { union, warmStartQuestions } from "../warm-start.js";
import { initialWeights } from "./initial-weights.js";

export const NANO: Sizes = { width: 64, hidden: 128, blocks: 2 };

export const ARCHITECTURES: ReadonlyMap<string, Sizes> = new Map([
  ["s2-pico", { width: 32, hidden: 64, blocks: 2 }],
  ["s2-nano", NANO],
  ["s2-micro", { width: 128, hidden: 256, blocks: 3 }],
]);

export function startFresh(
  name: string,
  sizes: Sizes,
  inputs: Inputs,
  learned: LearnedQuestion[],
  seed: number,
  fieldSpread?: number,
): InitialModel & { definition: Definition } {
  const questions = learned.map((question) => uncalibrated(question, range(sizes.blocks + 1).map(s2Head)));
  const definition = { name, sizes, inputs, questions, training: {} };
  return { definition, weights: initialWeights(definition, seed, fieldSpread), warnings: [] };
}

/** Old knots stay where they are, and new ones only extend their range. */
function widenField(old: FieldInput, fresh: FieldInput | undefined): FieldInput {
  if (!fresh) return old;
  const outside = fresh.knots.filter((knot) => !(knot >= old.knots[0] && knot <= old.knots[old.knots.length - 1]));
  const knots = [...old.knots, ...outside].sort((first, second) => first - second);
  const ends = old.range && [...old.range, ...knots];
  return {
    ...old,
    ...fresh,
    knots,
    categories: union(old.categories, fresh.categories),
    ...(ends && { range: [Math.min(...ends), Math.max(...ends)] }),
  };
}

function widenInputs(old: Inputs, fresh: Inputs): Inputs {
  const freshFields = new Map(fresh.fields.map((field) => [field.name, field]));
  const oldNames = new Set(inputNames(old));
  const oldHashes = new Set(old.vocabulary.hashes);
  const isNew = (_: number, entry: number): boolean => !oldHashes.has(fresh.vocabulary.hashes[entry]);
  return {
    fields: [
      ...old.fields.map((field) => widenField(field, freshFields.get(field.name))),
      ...fresh.fields.filter(({ name }) => !oldNames.has(name)),
    ],
    texts: [...old.texts, ...fresh.texts.filter(({ name }) => !oldNames.has(name))],
    dates: union(old.dates, fresh.dates),
    lists: fresh.lists,
    formats: [...new Map([...old.formats, ...fresh.formats].map((format) => [format.name, format])).values()],
    pairs: old.pairs || fresh.pairs,
    ...(fresh.comparisons && { comparisons: fresh.comparisons, rarities: fresh.rarities }),
    vocabulary: {
      unknownWeight: old.vocabulary.unknownWeight || fresh.vocabulary.unknownWeight,
      hashes: Int32Array.from([...old.vocabulary.hashes, ...fresh.vocabulary.hashes.filter(isNew)]),
      weights: Float32Array.from([...old.vocabulary.weights, ...fresh.vocabulary.weights.filter(isNew)]),
    },
  };
}

/** Pairs of a new table row and the old row that it starts from. */
function* tableRowMoves(old: Inputs, widened: Inputs): Generator<[to: number, from: number]> {
  const [oldStarts, starts] = [fieldRowStarts(old), fieldRowStarts(widened)];
  for (const [field, { knots, categories }] of old.fields.entries()) {
    const newKnots = widened.fields[field].knots;
    for (let knot = 0; knots.length > 0 && knot < newKnots.length; knot++) {
      const below = knots.findLastIndex((value) => value <= newKnots[knot]);
      yield [starts[field] + knot, oldStarts[field] + Math.max(0, below)];
    }
    for (const category of categories.keys()) {
      yield [starts[field] + newKnots.length + category, oldStarts[field] + knots.length + category];
    }
  }
  for (const entry of old.vocabulary.hashes.keys()) {
    yield [starts[widened.fields.length] + entry, oldStarts[old.fields.length] + entry];
  }
}

function startFrom(file: S2File, name: string, inputs: Inputs, learned: LearnedQuestion[], seed: number): InitialModel {
  const old = file.definition;
  const { questions, matches, warnings } = warmStartQuestions(old.questions, learned);
  const { definition, weights } = startFresh(name, old.sizes, widenInputs(old.inputs, inputs), questions, seed);

  const [oldStarts, starts] = [optionStarts(old.questions), optionStarts(questions)];
  const optionMoves = matches.flatMap(
    (match, question) =>
      match?.options.flatMap((from, to) =>
        from < 0 ? [] : [[starts[question] + to, oldStarts[match.question] + from]],
      ) ?? [],
  );
  for (const [tensor, values] of decodeWeights(file)) {
    const into = weights.get(tensor) as Float32Array;
    const rowLength = tensor.endsWith(".bias") ? 1 : old.sizes.width;
    const moves = tensor.startsWith("exit.") ? optionMoves : tableRowMoves(old.inputs, definition.inputs);
    if (tensor.startsWith("blk.")) into.set(values);
    else
      for (const [to, from] of moves)
        into.set(values.subarray(from * rowLength, (from + 1) * rowLength), to * rowLength);
  }
  return { definition, weights, warnings };
}

export function begin(initialization: Initialization): InitialModel {
  const { name, arch, from, seed, inputs, questions, suggested, fieldSpread } = initialization;
  if (from) return startFrom(from as S2File, name ?? from.definition.name, inputs, questions, seed);
  const sizes = ARCHITECTURES.get(arch ?? "") ?? suggested ?? NANO;
  return startFresh(name ?? arch ?? (suggested ? "s2" : "s2-nano"), sizes, inputs, questions, seed, fieldSpread);
}
