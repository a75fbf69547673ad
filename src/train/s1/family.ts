import { readGguf } from "../../gguf/read.js";
import { optionStarts } from "../../models/catalog.js";
import { bucketOf, type S1Definition } from "../../models/s1/definition.js";
import { readS1, writeS1 } from "../../models/s1/file.js";
import { Prompter } from "../../models/s1/prompt.js";
import type { S1Shape } from "../../models/s1/shape.js";
import { TOKEN_TYPES } from "../../models/s1/tokenizer.js";
import type { Family } from "../family.js";
import { begin, LADDER } from "./initialize.js";
import { S1Learner, type S1Plan } from "./learner.js";
import { candidates, gameRecipe } from "./recipes.js";
import { S1Store } from "./store.js";
import { MAX_TRAINED_TOKENS, tokenizeWordings } from "./wordings.js";

const sizesOf = ({ width, heads, encoderUnits, headUnits, vocabulary }: S1Shape): string =>
  JSON.stringify([width, heads, encoderUnits, headUnits, vocabulary]);

export const s1: Family = {
  name: "s1",
  architectures: [...LADDER.keys()],
  minThreadBatch: 4,
  examplesPerRun: 1024,
  isSlow: true,
  isArch: (file, arch) =>
    file.family === "s1" && sizesOf(file.definition.shape) === sizesOf(LADDER.get(arch) as S1Shape),
  begin,
  createStore: (definition: S1Definition, shared) => new S1Store(definition, shared),
  plan(definition: S1Definition, recipe, threads): S1Plan {
    const { shape, rules, table, questions } = definition;
    const prompter = new Prompter(definition);
    return {
      ...recipe,
      family: "s1",
      threads,
      optionStarts: optionStarts(questions),
      shape: { ...shape, context: Math.min(shape.context, MAX_TRAINED_TOKENS) },
      rules,
      wordings: questions.map((question) => tokenizeWordings(question, prompter)),
      fillers: [...table.tokens.keys()].filter((id) => table.types[id] === TOKEN_TYPES.normal),
    };
  },
  createLearner: (plan: S1Plan) => new S1Learner(plan),
  // llama.cpp has no finer temperatures than these, and must give the same answers.
  temperatureGroup: ({ type, options }) => bucketOf(type, options.length),
  write(definition: S1Definition, weights, precision) {
    const temperatures = new Map(
      definition.questions.map(({ type, options, exits }) => [bucketOf(type, options.length), exits[0].temperature]),
    );
    return writeS1({ ...definition, temperatures }, weights, precision ?? "f16");
  },
  open: (definition, weights) => readS1(readGguf(s1.write(definition, weights, "f32"))),
  candidates,
  gameRecipe,
};
