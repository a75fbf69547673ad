// A learner's files. The model in use is the latest that is named as promoted, so one rename promotes or rolls back.
import { chmod, mkdir, readdir, readFile, rename, rm, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { InputError, listNames } from "../../base/errors.js";
import { withFile } from "../file-errors.js";
import { LogFile } from "../serve/log-file.js";
import { writeAtomically } from "../write.js";

export const FILES = { state: "learner.json", corrections: "corrections.jsonl", current: "current.gguf" };
const OWN_NAME = /^(\..*|lost\+found|log|models|learner\.json.*|corrections\.jsonl|current\.gguf)$/;
const MAX_MODELS = 5;
/** The log is cut into this many files or more, and the oldest goes whole. */
const SEGMENTS = 16;

type Stage = "" | ".candidate" | ".rolled-back";

/** None if there is no such file. */
export const linesAt = async (path: string): Promise<string[]> =>
  (await readFile(path, "utf8").catch((error) => (error.code === "ENOENT" ? "" : Promise.reject(error))))
    .split("\n")
    .filter(Boolean);

export interface LogBounds {
  ms: number;
  bytes: number;
}

export class Folder {
  #segment: { began: number; bytes: number; file: Promise<LogFile> } | undefined;

  readonly path: string;

  constructor(path: string) {
    if (typeof path !== "string" || path === "") throw new InputError("the learner's folder has no name. Give a path.");
    this.path = resolve(path);
  }

  at(...names: string[]): string {
    return join(this.path, ...names);
  }

  modelPath(model: number, stage: Stage = ""): string {
    return this.at("models", `${model}${stage}.gguf`);
  }

  create(): Promise<void> {
    return withFile(this.path, async () => {
      await mkdir(this.path, { recursive: true, mode: 0o700 });
      const names = await readdir(this.path);
      const strangers = names.includes(FILES.state) ? [] : names.filter((name) => !OWN_NAME.test(name));
      if (strangers.length > 0)
        throw new InputError(`it holds ${listNames(strangers, 3)}. Give a new or empty folder.`);
      await chmod(this.path, 0o700);
      for (const name of ["log", "models"]) await mkdir(this.at(name), { recursive: true, mode: 0o700 });
    });
  }

  /** The numbers in the names that end so, the highest first. */
  async #numbered(folder: string, ending: string): Promise<number[]> {
    const names = (await readdir(this.at(folder)).catch(() => [])).filter(
      (name) => name.replace(/^\d+/, "") === ending,
    );
    return names.map((name) => Number.parseInt(name, 10)).sort((first, second) => second - first);
  }

  models(stage: Stage = ""): Promise<number[]> {
    return this.#numbered("models", `${stage}.gguf`);
  }

  /** The latest first. Each is named for the time of its first line, in milliseconds. */
  async segments(): Promise<{ began: number; path: string }[]> {
    return (await this.#numbered("log", ".jsonl")).map((began) => ({ began, path: this.at("log", `${began}.jsonl`) }));
  }

  write(path: string, content: string | Uint8Array): Promise<void> {
    return writeAtomically(path, content, (draft) => chmod(draft, 0o600));
  }

  async publish(model: number): Promise<void> {
    await this.write(this.at(FILES.current), await readFile(this.modelPath(model)));
  }

  async append(line: string, bounds: LogBounds): Promise<void> {
    const { began = 0, bytes = 0 } = this.#segment ?? {};
    if (!this.#segment || Date.now() - began > bounds.ms / SEGMENTS || bytes > bounds.bytes / SEGMENTS) {
      const now = Math.max(Date.now(), began + 1);
      this.#segment = { began: now, bytes: 0, file: LogFile.open(this.at("log", `${now}.jsonl`)) };
      this.#segment.file.catch(() => (this.#segment = undefined));
    }
    this.#segment.bytes += Buffer.byteLength(line) + 1;
    await (await this.#segment.file).append(line);
  }

  async flush(): Promise<void> {
    await (await this.#segment?.file.catch(() => undefined))?.flush();
  }

  /** Deletes what is past the bounds, and the drafts that a kill has left. */
  async prune(bounds: LogBounds, candidate: number | undefined): Promise<void> {
    const doomed: string[] = [];
    let bytes = bounds.bytes / SEGMENTS;
    for (const { began, path } of await this.segments()) {
      if (began !== this.#segment?.began) bytes += (await stat(path)).size;
      if (bytes > bounds.bytes || Date.now() - began > bounds.ms) doomed.push(path);
    }
    for (const stage of ["", ".rolled-back", ".candidate"] as const)
      for (const [rank, model] of (await this.models(stage)).entries())
        if (stage === ".candidate" ? model !== candidate : rank >= MAX_MODELS)
          doomed.push(this.modelPath(model, stage));
    for (const folder of ["", "models"])
      for (const name of (await readdir(this.at(folder))).filter((own) => /^\..*\.[\da-f-]{36}\.tmp$/.test(own)))
        if (Date.now() - (await stat(this.at(folder, name))).mtimeMs > 60_000) doomed.push(this.at(folder, name));
    for (const path of doomed) await rm(path, { force: true });
  }

  /** It needs no lock: a learner that is running follows the names. */
  async rollBack(): Promise<[left: number, inUse: number]> {
    const [left, earlier] = await this.models();
    if (left === undefined)
      throw new InputError(`${this.path} holds no promoted model. Give the folder of skycmd serve --learn.`);
    if (earlier === undefined) throw new InputError(`${this.path} holds no earlier model than the one in use.`);
    await withFile(this.path, () => rename(this.modelPath(left), this.modelPath(left, ".rolled-back")));
    await this.publish(earlier);
    return [left, earlier];
  }
}
