// An encoder's files in Node: a folder, or the hub through a cache.
import { statSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { InputError, messageOf } from "../base/errors.js";
import { DEFAULT_ENDPOINT, download, type EncoderFinder, hubId, isGenuine, namedId } from "../encoders/hub.js";
import { writeAtomically } from "./write.js";

/** An empty file of this ending says that the hub has no such file, so that it is not asked again. */
const ABSENT = ".absent";

async function readIfThere(path: string): Promise<Uint8Array | undefined> {
  try {
    return await readFile(path);
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code as string)) return undefined;
    throw new InputError(`${path} cannot be read (${messageOf(error)}).`);
  }
}

const cacheFolder = ({ SKYCMD_CACHE, XDG_CACHE_HOME } = process.env): string =>
  join(SKYCMD_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "skycmd"), "encoders");

const makeFolder = (path: string): Promise<unknown> =>
  mkdir(path, { recursive: true }).catch((error) => {
    throw new InputError(`the cache ${path} cannot be made (${messageOf(error)}). Set SKYCMD_CACHE to another folder.`);
  });

export const findEncoderInNode: EncoderFinder = (name, options) => {
  if (!namedId(name) && statSync(name, { throwIfNoEntry: false })?.isDirectory())
    return { origin: basename(resolve(name)), read: (file) => readIfThere(join(name, file)) };
  const id = hubId(name);
  const { HF_ENDPOINT, HF_TOKEN, HF_HUB_OFFLINE = "" } = process.env;
  const folder = join(cacheFolder(), id);
  const hub = { ...options, endpoint: HF_ENDPOINT || DEFAULT_ENDPOINT, token: HF_TOKEN?.trim() };
  const fetched = new Map<string, Uint8Array | undefined>();
  return {
    origin: id,
    async read(file) {
      const path = join(folder, file);
      const cached = await readIfThere(path);
      if (cached && (await isGenuine(id, file, cached))) return cached;
      if (await readIfThere(path + ABSENT)) return undefined;
      if (/^(1|on|yes|true)$/i.test(HF_HUB_OFFLINE))
        throw new InputError(`${file} is not in ${folder}, and HF_HUB_OFFLINE is set. Unset it, or give a folder.`);
      await makeFolder(cacheFolder());
      return fetched.set(path, await download(hub, id, file)).get(path);
    },
    async keep() {
      for (const [path, bytes] of fetched) {
        await makeFolder(dirname(path));
        await writeAtomically(bytes ? path : path + ABSENT, bytes ?? new Uint8Array(0));
      }
    },
  };
};
