// Finds the inputs and outputs of the running command among its arguments, and hands them to the guard.
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Command } from "commander";
import { FILE_KINDS } from "../node/file-kinds.js";
import { shippedNames } from "../node/models.js";
import { type Input, type Output, OutputGuard } from "../node/output-guard.js";
import { packageFile } from "../node/package-files.js";
import { destinationOf } from "../node/write.js";
import { commaList } from "./flags/parsers.js";

/** The kind of each output, by its flag. A command hands the files of a `folder` to `guardFiles` once it knows them. */
export type Outputs = Record<string, keyof typeof FILE_KINDS | "folder">;

export interface Declaration {
  writes: Outputs;
  /** The flag or argument of an input that `--out` may replace with its new version. */
  updates?: string;
  /** It saves its progress beside `--out`. */
  checkpoints?: boolean;
}

/** A flag or an argument names inputs if its help calls its value by one of these words, as in `--from <model>`. */
const INPUT_WORD = /^(file|path|folder|trace|model|encoder|game)s?$/;
const MODEL_PART = /(config|tokenizer).*\.json$|\.safetensors$/;

let guard: OutputGuard;

/** The files of a model that is a folder. They lie at most one level down. */
async function modelParts(folder: string, depth = 0): Promise<string[]> {
  const parts: string[] = [];
  for (const name of await readdir(folder).catch(() => [])) {
    if (MODEL_PART.test(name)) parts.push(join(folder, name));
    else if (depth === 0) parts.push(...(await modelParts(join(folder, name), 1)));
  }
  return parts;
}

async function inputsNamed(word: string, value: string, updatedBy: string | undefined): Promise<Input[]> {
  if (word.startsWith("game")) return commaList(value).flatMap((path) => (/[./\\]/.test(path) ? { path } : []));
  if (!/^(model|encoder)/.test(word)) return [{ path: value }];
  const shipped = /^[\w-]+$/.test(value) && packageFile(`models/${value}.gguf`);
  if (shipped) return [{ path: shipped }];
  const path = /^file:\/\/\//i.test(value) ? fileURLToPath(value) : value;
  return [{ path, updatedBy }, ...(await modelParts(path)).map((part) => ({ path: part }))];
}

async function inputsOf(command: Command, { writes, updates }: Declaration): Promise<Input[]> {
  const given = command.options
    .filter((option) => !Object.hasOwn(writes, option.attributeName()))
    .map((option) => {
      const name = option.attributeName();
      return { name, word: /[<[](\w+)/.exec(option.flags)?.[1] ?? "", value: command.getOptionValue(name) };
    });
  for (const [index, argument] of command.registeredArguments.entries()) {
    const name = argument.name();
    const value = command.processedArgs[index];
    // A model that is left out is a shipped one.
    given.push({ name, word: name, value: name.startsWith("model") && !value?.length ? await shippedNames() : value });
  }
  const inputs: Input[] = [];
  for (const { name, word, value } of given.filter(({ word }) => INPUT_WORD.test(word))) {
    for (const text of [value ?? []].flat()) {
      inputs.push(...(await inputsNamed(word, String(text), name === updates ? "out" : undefined)));
    }
  }
  return inputs;
}

/** Nothing is kept beside a stream, such as /dev/stdout. */
export async function checkpointPath(out: string): Promise<string | undefined> {
  return (await destinationOf(out)).isStream ? undefined : `${out}.checkpoint`;
}

export async function guardCommand(command: Command, declaration: Declaration): Promise<void> {
  const flags = command.opts();
  guard = new OutputGuard(await inputsOf(command, declaration), flags.force === true);
  const outputs = Object.entries(declaration.writes).flatMap(([option, kind]): Output[] =>
    flags[option] === undefined || kind === "folder" ? [] : [{ path: flags[option], option, kind: FILE_KINDS[kind] }],
  );
  const checkpoint = declaration.checkpoints && (await checkpointPath(flags.out));
  if (checkpoint) outputs.push({ path: checkpoint, option: "out", kind: FILE_KINDS.checkpoint });
  await guard.check(outputs);
}

/** For the files of an output that was declared as a folder. */
export const guardFiles = (outputs: readonly Output[]): Promise<void> => guard.check(outputs);
