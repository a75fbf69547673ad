import { readdir, readFile, stat } from "node:fs/promises";
import { InputError, listNames } from "../base/errors.js";
import { checkModelSize, fetchModel } from "../models/source.js";
import { explainFileError } from "./file-errors.js";

const SHIPPED = new URL("../../models/", import.meta.url);

export const DEFAULT_MODEL = "s2-nano";

const shippedNames = async (): Promise<string[]> =>
  (await readdir(SHIPPED).catch(() => []))
    .filter((name) => name.endsWith(".gguf"))
    .map((name) => name.slice(0, -".gguf".length));

async function readModelFile(path: string | URL): Promise<Uint8Array> {
  const found = await stat(path);
  if (!found.isFile()) throw new InputError("this is not a file. Give the path of a .gguf model.");
  checkModelSize(found.size);
  return readFile(path);
}

/** A shipped name, a path, or a URL. */
export async function readModelAt(place: string | URL): Promise<Uint8Array> {
  const text = String(place);
  if (/^(https?|data|blob):/i.test(text)) return fetchModel(place);
  const shipped = /^[\w-]+$/.test(text) ? await shippedNames() : [];
  try {
    if (shipped.includes(text)) return await readModelFile(new URL(`${text}.gguf`, SHIPPED));
    return await readModelFile(/^file:/i.test(text) ? new URL(text) : text);
  } catch (error) {
    const explained = explainFileError(error);
    if (explained instanceof InputError && shipped.length > 0)
      explained.message += ` The shipped models are: ${listNames(shipped)}.`;
    throw explained;
  }
}
