// A model from no rows: each option is its name's vector, and a text gets the nearest.

import { InputError, listNames } from "../../base/errors.js";
import { inferInputs } from "../../datasets/infer-inputs.js";
import type { EncoderDefinition } from "../../encoders/definition.js";
import { cleanText } from "../../inputs/clean-text.js";
import { PLAIN_TEXT } from "../../inputs/inputs.js";
import { splitWords } from "../../inputs/text-features.js";
import { type LearnedQuestion, uniqueIds } from "../../models/catalog.js";
import { HEADS } from "../../models/encoded/file.js";
import { Engine } from "../../models/engine.js";
import { type Exit, exitOf, type Familiarity, NONE_HEAD } from "../../models/policy.js";
import { type Questions, renderQuestions } from "../../schema/question.js";
import { lowestLevels } from "../calibrate/text-gates.js";
import { countWords, rowWords } from "../lexicon.js";
import type { Run, Trained } from "../run.js";
import { encodeTexts, optionPhrases, vectorTensors } from "./features.js";
import { loadEncoder } from "./load.js";

/** With these, an answer needs a cosine that leads the next by at least 0.15. */
const SHARPNESS = 20;
const ABSTAIN_BELOW = 0.955;
/** No cosine under this is a likeness at all, however it leads. */
const MIN_COSINE = 0.35;

/** Among options that differ, "none" is as likely as all the others would be together, at a cosine of 0.05. */
const OPEN_EXIT: Exit = {
  mix: [
    ["meaning", SHARPNESS],
    [NONE_HEAD, 1],
    ["rivals", 1],
  ],
  temperature: 1,
  encoder: true,
};
const OPEN_ABSTAIN_BELOW = 0.92;

export interface ZeroShotSummary {
  seconds: number;
  trained_rows: 0;
  measured_on: "nothing";
  warnings: string[];
}

export async function trainZeroShot(
  run: Run,
  asked: Questions,
  given: string | Engine,
): Promise<Trained<ZeroShotSummary>> {
  const all = renderQuestions(asked);
  const choices = all.filter(({ type, keys }) => type === "choice" && keys.length > 1);
  if (choices.length === 0)
    throw new InputError("only a choice of two or more options can be learned from no rows. Give some rows too.");
  const learned = choices.map(
    ({ id, type, instructions, keys, descriptions }): LearnedQuestion => ({
      ...{ id, type, source: "questions", instructions: instructions ? [instructions] : [] },
      options: keys.map((key, index) => ({ keys: [key], descriptions: [descriptions[index]] })),
      labels: { column: id, values: [...keys] },
      ...(run.isOpen && { open: { untaught: [...keys.keys()] } }),
    }),
  );
  const encoder = (await loadEncoder(run, given))?.stored as EncoderDefinition;
  if (encoder.config.logits)
    throw new InputError("a cross-encoder needs some labelled pairs. Give a table of them, or a sentence encoder.");
  const names = learned.flatMap(optionPhrases);
  const { raw } = await encodeTexts(run, encoder, [names], (done) => run.report("encoding the options", done));

  const inputs = inferInputs([names.map((name) => ({ [PLAIN_TEXT]: name }))], {
    formats: [{ name: PLAIN_TEXT, kind: "text" }],
  });
  const { definition, weights } = run.begin(inputs, learned, [], { width: 32, hidden: 32, blocks: 0 });
  for (const question of definition.questions) {
    question.inputs = [PLAIN_TEXT];
    const familiarity: Familiarity = { weights: [["nearness", 1]], from: MIN_COSINE };
    question.exits = [{ ...exitOf(HEADS.names, 1 / SHARPNESS), encoder: true, familiarity }];
    if (question.open) question.exits = [OPEN_EXIT];
    question.abstain_below.fill(question.open ? OPEN_ABSTAIN_BELOW : ABSTAIN_BELOW);
    Object.assign(question, lowestLevels(question));
  }
  // The names say which words a label negates, but not how long a message is.
  definition.lexicon = countWords(
    names.map((name, option) => ({ words: rowWords([splitWords(cleanText(name))]), labels: [option] })),
  );
  definition.inputs.texts[0].lengths = undefined;
  definition.training = { ...run.settings(), rows: 0, seen_rows: [] };
  const vectors = names.map(raw);
  const own = vectorTensors(learned, vectors, new Float32Array(encoder.config.width), vectors);
  const tensors = new Map([...encoder.tensors, ...own]);
  const bytes = run.family.write(definition, weights, run.precision, { ...encoder, tensors });
  const skipped = all.filter((question) => !choices.includes(question)).map(({ id }) => id);
  const warnings = [
    `${listNames(uniqueIds(learned))}: nothing was measured, as there are no rows. The model answers only very clear cases, by the options' names and descriptions. Label some rows, such as those that pick chooses, and train on them.`,
    ...(skipped.length > 0 ? [`${listNames(skipped)}: left out, as only a choice can be learned from no rows.`] : []),
  ];
  run.report("done", 1);
  return {
    bytes,
    engine: await Engine.load(bytes),
    summary: { seconds: run.seconds, trained_rows: 0, measured_on: "nothing", warnings },
  };
}
