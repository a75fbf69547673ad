// The playground's files, as the package holds them: the built site, and the models beside it.
import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Hono } from "hono";
import { getMimeType } from "hono/utils/mime";
import { InputError } from "../base/errors.js";
import { FILE_KINDS } from "./file-kinds.js";
import { type Output, readHead } from "./output-guard.js";
import { writeAtomically } from "./write.js";

/** The content of each file, by its path in the site. */
export type Site = ReadonlyMap<string, Uint8Array<ArrayBuffer>>;

const ROOT = fileURLToPath(new URL("../../", import.meta.url));

async function readFolder(folder: string, prefix: string): Promise<[string, Uint8Array<ArrayBuffer>][]> {
  const files: [string, Uint8Array<ArrayBuffer>][] = [];
  for (const name of await readdir(folder, { recursive: true }).catch(() => [])) {
    const path = join(folder, name);
    if ((await stat(path)).isFile()) files.push([prefix + name.replaceAll("\\", "/"), await readFile(path)]);
  }
  return files;
}

/** It is a few megabytes. With all of it in memory, no request can name a file outside it. */
export async function readSite(): Promise<Site> {
  const site = new Map([
    ...(await readFolder(join(ROOT, "dist/playground"), "")),
    ...(await readFolder(join(ROOT, "models"), "models/")),
  ]);
  if (!site.has("index.html")) throw new InputError("the playground is not built. Run npm run build.");
  return site;
}

const isPlaygroundPage = (head: Buffer): boolean => head.includes("<noscript>The playground runs its models");

/** Each file may replace a copy of itself, or its own part of a playground that was written there before. */
export async function siteOutputs(site: Site, folder: string): Promise<Output[]> {
  const isOurs = await readHead(join(folder, "index.html")).then(isPlaygroundPage, () => false);
  const isOlderVersion = (name: string, head: Buffer): boolean => {
    if (name === "manifest.json") return /^\{"version":\d+,"models":/.test(head.toString());
    return isOurs && (!name.endsWith(".gguf") || FILE_KINDS.model.matches(head));
  };
  return [...site].map(([name, content]) => ({
    path: join(folder, name),
    option: "out",
    kind: { name: "a part of the playground", matches: (head) => head.equals(content) || isOlderVersion(name, head) },
  }));
}

/** The page goes last, so that it never names a file that is not there yet. */
export async function writeSite(site: Site, folder: string): Promise<void> {
  const files = [...site].sort(([first], [second]) => Number(first === "index.html") - Number(second === "index.html"));
  for (const [path, content] of files) await writeAtomically(join(folder, path), content);
}

export function siteHandler(site: Site): (request: Request) => Response | Promise<Response> {
  return new Hono().get("*", (context) => {
    const path = context.req.path.slice(1) || "index.html";
    const content = site.get(path);
    if (!content) return context.text("There is no such file in the playground.", 404);
    return context.body(content, 200, {
      "content-type": getMimeType(path) ?? "application/octet-stream",
      "cache-control": "no-cache",
    });
  }).fetch;
}
