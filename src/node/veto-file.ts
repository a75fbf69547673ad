import { access } from "node:fs/promises";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { InputError, messageOf } from "../base/errors.js";
import { checkVeto, type Veto } from "../schema/veto.js";
import { withFile } from "./file-errors.js";

let loads = 0;

/** A module's default export, as the file is now. The modules that it imports load only once. */
export async function loadVeto(path: string): Promise<Veto> {
  await withFile(path, () => access(path));
  const url = pathToFileURL(path);
  const require = createRequire(url);
  try {
    delete require.cache[require.resolve(resolve(path))];
    return checkVeto("its default export", (await import(`${url}?${loads++}`)).default);
  } catch (error) {
    throw new InputError(`${path}: ${messageOf(error)}`);
  }
}
