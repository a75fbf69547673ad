import { loadS1 } from "#load-s1";
import { InputError, show } from "../base/errors.js";
import { readGguf } from "../gguf/read.js";
import { fitRarities } from "../inputs/similarity.js";
import type { Vectors } from "./encoded/vectors.js";
import { OWN_KEYS } from "./file-checks.js";
import { LexiconScorer } from "./lexicon.js";
import { assumeLegalOnly } from "./migrate.js";
import { Model } from "./model.js";
import { OpenChoiceScorer } from "./open-choice.js";
import type { S1File } from "./s1/file.js";
import { readS2, ARCHITECTURE as S2, type S2File } from "./s2/file.js";
import { S2Scorer } from "./s2/scorer.js";
import type { RunOptions, Scorer } from "./scorer.js";

export type ModelFile = S1File | S2File;

/** A program with no such model never loads this code. */
const loadEncoded = () => import("./encoded/scorer.js");

async function readFamilyFile(bytes: Uint8Array): Promise<ModelFile> {
  const gguf = readGguf(bytes);
  const architecture = gguf.metadata.get("general.architecture");
  if (architecture === S2) {
    const file = readS2(gguf);
    if (!gguf.metadata.has(OWN_KEYS.encoder)) return file;
    return { ...file, encoder: (await loadEncoded()).readEncoderPart(gguf.metadata, file.tensors, file.definition) };
  }
  const { ARCHITECTURE: S1, readS1 } = await loadS1();
  if (architecture === S1) return readS1(gguf);
  throw new InputError(
    `this GGUF file's architecture is ${show(architecture)}, and skycmd runs "${S1}" and "${S2}". Give a Laya decision model, or one that skycmd train wrote.`,
  );
}

export async function readModelFile(bytes: Uint8Array): Promise<ModelFile> {
  const file = await readFamilyFile(bytes);
  if (file.version !== null && file.version < 3) assumeLegalOnly(file.definition.questions);
  return file;
}

/** Composes a file's scorers. Training lends the `vectors` that it has. */
export async function startModel(file: ModelFile, options: RunOptions, vectors?: Vectors): Promise<Model> {
  if (file.family === "s1")
    return new Model("s1", file.definition, await (await loadS1()).S1Scorer.start(file, options));
  const network = await S2Scorer.start(file, options);
  const [{ lexicon, questions }, { featurizer }] = [file.definition, network];
  const others: Scorer[] = lexicon ? [new LexiconScorer(lexicon, questions, featurizer)] : [];
  if (file.encoder)
    others.push(await (await loadEncoded()).EncoderScorer.start(file.encoder, questions, featurizer, options, vectors));
  if (questions.some(({ open }) => open)) {
    const { rarities = fitRarities([]) } = file.definition.inputs;
    others.push(new OpenChoiceScorer(questions, rarities, featurizer, [network, ...others]));
  }
  return new Model("s2", file.definition, network, others);
}
