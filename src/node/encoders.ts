// An encoder's files in Node: a folder, or the hub. The cache, its layout and the variables are those of Python's
// huggingface_hub, so that the two share what they download.
import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { mkdir, readFile, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join, relative, resolve } from "node:path";
import { InputError, messageOf } from "../base/errors.js";
import {
  DEFAULT_ENDPOINT,
  download,
  type EncoderFinder,
  type Hub,
  headersOf,
  hubId,
  isGenuine,
  namedId,
} from "../encoders/hub.js";
import type { EncoderFiles } from "../encoders/sentence-transformers.js";
import { writeAtomically } from "./write.js";

/** With a copy at hand, the hub gets this long to say whether it has a newer one. */
const CHECK_MS = 10_000;
const HASH = /^[\da-f]{40,64}$/;

async function readIfThere(path: string): Promise<Buffer | undefined> {
  try {
    return await readFile(path);
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code as string)) return undefined;
    throw new InputError(`${path} cannot be read (${messageOf(error)}).`);
  }
}

const makeFolder = (path: string): Promise<unknown> =>
  mkdir(path, { recursive: true }).catch((error) => {
    throw new InputError(`the cache ${path} cannot be made (${messageOf(error)}). Set HF_HOME to another folder.`);
  });

const variable = (...names: string[]): string | undefined => names.map((name) => process.env[name]).find(Boolean);
const isOn = (...names: string[]): boolean => /^(1|on|yes|true)$/i.test(variable(...names) ?? "");
const pathIn = (...names: string[]): string | undefined => variable(...names)?.replace(/^~(?=$|[/\\])/, homedir);
const home = (): string =>
  pathIn("HF_HOME") ?? join(pathIn("XDG_CACHE_HOME") ?? join(homedir(), ".cache"), "huggingface");

async function readToken(): Promise<string | undefined> {
  if (isOn("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return undefined;
  const token =
    variable("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN") ??
    (await readIfThere(pathIn("HF_TOKEN_PATH") ?? join(home(), "token")));
  return token?.toString().trim();
}

/** undici goes through proxies, and takes up a broken download where it stopped. */
async function connect(endpoint: string): Promise<Hub["fetch"]> {
  const proxyOf = (scheme: string): string =>
    variable(`${scheme}_proxy`, `${scheme.toUpperCase()}_PROXY`, "all_proxy", "ALL_PROXY")?.replace(
      /^(?!\w+:\/\/)/,
      "http://",
    ) ?? "";
  const [httpProxy, httpsProxy] = [endpoint.startsWith("http:") ? proxyOf("http") : "", proxyOf("https")];
  // It is CommonJS, which cannot load Node's modules from inside an ES module that esbuild has made.
  const undici = await import("undici").catch(() => undefined);
  if (!undici && !httpProxy && !httpsProxy) return undefined;
  if (!undici) throw new InputError("a proxy needs undici, which does not load. Have your bundler leave it external.");
  const { EnvHttpProxyAgent, RetryAgent, fetch } = undici;
  let agent: InstanceType<typeof EnvHttpProxyAgent>;
  try {
    agent = new EnvHttpProxyAgent({ httpProxy, httpsProxy, proxyTunnel: false });
  } catch {
    throw new InputError("HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is no proxy's address. Write it as http://host:port.");
  }
  const resuming = new RetryAgent(agent, { statusCodes: [], maxRetries: 3, minTimeout: 250 });
  return (url, init) => {
    // An offset into compressed bytes could not be resumed.
    const headers = { ...init.headers, "accept-encoding": "identity" };
    return fetch(url, { ...init, headers, dispatcher: resuming }) as Promise<unknown> as Promise<Response>;
  };
}

async function onHub(id: string, options: Parameters<EncoderFinder>[1]): Promise<EncoderFiles> {
  const cache = pathIn("SKYCMD_CACHE", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE") ?? join(home(), "hub");
  const folder = join(cache, `models--${id.replace("/", "--")}`);
  const ref = join(folder, "refs", "main");
  const known = (await readIfThere(ref))?.toString().trim();
  const inSnapshot = (commit: string, file: string): string => join(folder, "snapshots", commit, file);
  const cached = async (path: string, file: string): Promise<Uint8Array | undefined> => {
    const bytes = await readIfThere(path);
    return bytes && (await isGenuine(id, file, bytes)) ? bytes : undefined;
  };
  const offline = (why: string): EncoderFiles => ({
    origin: id,
    read: async (file) => (known ? cached(inSnapshot(known, file), file) : undefined),
    advice: `It is not in ${cache}, and ${why}`,
  });
  if (isOn("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"))
    return offline("HF_HUB_OFFLINE is set. Unset it, or give a folder.");

  const endpoint = variable("HF_ENDPOINT") ?? DEFAULT_ENDPOINT;
  const hub = { ...options, endpoint, token: await readToken(), fetch: await connect(endpoint) };
  const check = known ? AbortSignal.any([AbortSignal.timeout(CHECK_MS), options.signal ?? []].flat()) : options.signal;
  let latest: string;
  try {
    const patience = { signal: check, tries: known ? 1 : undefined };
    const headers = await headersOf({ ...hub, ...patience }, id, "config.json", "follow");
    latest = headers?.get("x-repo-commit") ?? "";
  } catch (error) {
    if (!known || options.signal?.aborted) throw error;
    return offline("the hub does not answer. Check the connection, and try again.");
  }
  // A plain mirror names no commit.
  const commit = HASH.test(latest) ? latest : (known ?? "main");
  const fetched: { file: string; blob: string; bytes: Uint8Array; isNew: boolean }[] = [];
  return {
    origin: id,
    // That the hub lacks a file is never remembered.
    async read(file) {
      const kept = await cached(inSnapshot(commit, file), file);
      const headers = kept ? undefined : await headersOf(hub, id, file, "manual");
      if (!headers) return kept;
      if (latest !== (headers.get("x-repo-commit") ?? latest))
        throw new InputError("it changed on the hub during the download. Try again.");
      await makeFolder(cache);
      const etag = (headers.get("x-linked-etag") ?? headers.get("etag") ?? "").replace(/^W\/|"/g, "");
      const unchanged = HASH.test(etag) ? await cached(join(folder, "blobs", etag), file) : undefined;
      const bytes = unchanged ?? (await download(hub, id, file));
      if (!bytes) return undefined;
      const name = HASH.test(etag) ? etag : createHash("sha256").update(bytes).digest("hex");
      fetched.push({ file, blob: join(folder, "blobs", name), bytes, isNew: !unchanged });
      return bytes;
    },
    async keep() {
      for (const { file, blob, bytes, isNew } of fetched) {
        const path = inSnapshot(commit, file);
        if (isNew) await writeAtomically(blob, bytes);
        await makeFolder(dirname(path));
        // Windows lets few users make links.
        await symlink(relative(dirname(path), blob), path).catch(() => writeAtomically(path, bytes));
      }
      if (commit !== known) await writeAtomically(ref, commit);
    },
  };
}

export const findEncoderInNode: EncoderFinder = async (name, options) =>
  !namedId(name) && statSync(name, { throwIfNoEntry: false })?.isDirectory()
    ? { origin: basename(resolve(name)), read: (file) => readIfThere(join(name, file)) }
    : onHub(hubId(name), options);
