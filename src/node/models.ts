import * as fs from "node:fs";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { InputError, listNames, locate } from "../base/errors.js";
import { checkModelSize, fetchModel, type ShapeCheck } from "../models/source.js";
import { explainFileError } from "./file-errors.js";
import { packageFile } from "./package-files.js";

// node:fs/promises brings in streams and readline, which would add a tenth to the time of `skycmd ask`.
const [readdir, readFile, stat] = [promisify(fs.readdir), promisify(fs.readFile), promisify(fs.stat)];

export const DEFAULT_MODEL = "s2-nano";

const SHIPPED_NAME = /^s[12]-[a-z]+$/;

export async function shippedNames(): Promise<string[]> {
  const folder = packageFile("models");
  const files = folder ? await readdir(folder) : [];
  return files.filter((name) => name.endsWith(".gguf")).map((name) => basename(name, ".gguf"));
}

async function readModelFile(path: string): Promise<Uint8Array> {
  const found = await stat(path);
  if (!found.isFile()) throw new InputError("this is not a file. Give the path of a .gguf model, or of a Laya folder.");
  checkModelSize(found.size);
  return readFile(path);
}

async function readLayaFolder(folder: string, checkShape?: ShapeCheck): Promise<Uint8Array> {
  const { layaToGguf } = await import("../models/s1/laya.js");
  const read = (file: string): Promise<Uint8Array> =>
    readModelFile(join(folder, file)).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ENOENT") throw locate(file, explainFileError(error));
      throw new InputError(`this folder has no ${file}, which a Laya folder needs. Give one, or a .gguf file.`);
    });
  return layaToGguf(basename(resolve(folder)), read, checkShape);
}

async function shippedHint(name: string): Promise<string> {
  const names = await shippedNames();
  if (names.length > 0) return ` The shipped models are: ${listNames(names)}.`;
  if (!SHIPPED_NAME.test(name)) return "";
  return ` A bundle holds no shipped model. Install skycmd beside it, or copy skycmd/models/${name}.gguf and give its path or bytes.`;
}

/** A shipped name, the path of a file or a Laya folder, or a URL. */
export async function readModelAt(location: string | URL, checkShape?: ShapeCheck): Promise<Uint8Array> {
  const text = String(location);
  if (/^(https?|data|blob):/i.test(text)) return fetchModel(location);
  const isName = /^[\w-]+$/.test(text);
  const shipped = isName ? packageFile(`models/${text}.gguf`) : undefined;
  try {
    if (shipped) return await readModelFile(shipped);
    const path = /^file:/i.test(text) ? fileURLToPath(text) : text;
    return await ((await stat(path)).isDirectory() ? readLayaFolder(path, checkShape) : readModelFile(path));
  } catch (error) {
    const explained = explainFileError(error);
    if ((error as NodeJS.ErrnoException).code === "ENOENT" && explained instanceof InputError && isName)
      explained.message += await shippedHint(text);
    throw explained;
  }
}
