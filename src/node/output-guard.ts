// Refuses an output that would replace an input, another output, or a file of another kind.
import { type BigIntStats, createReadStream, fstatSync, statSync } from "node:fs";
import { sep } from "node:path";
import { buffer } from "node:stream/consumers";
import { InputError } from "../base/errors.js";
import { option } from "../base/option-names.js";
import { withFile } from "./file-errors.js";
import type { FileKind } from "./file-kinds.js";
import { STDOUT } from "./streams.js";
import { checkWritable, destinationOf } from "./write.js";

export interface Input {
  /** `-` is standard input. */
  path: string;
  /** The option whose output is a new version of this input, and so may replace it. */
  updatedBy?: string;
}

export interface Output {
  path: string;
  /** The option that names it. */
  option: string;
  kind: FileKind;
}

const STDIN = 0;
const HEAD_BYTES = 16 * 2 ** 20;
const IGNORES_CASE = process.platform === "darwin" || process.platform === "win32";

/** The same for every name of a file, and for a descriptor that is open on it. Only a regular file has one. */
function identityOf(file: string | number): string | undefined {
  let found: BigIntStats;
  try {
    found = typeof file === "number" ? fstatSync(file, { bigint: true }) : statSync(file, { bigint: true });
  } catch {
    return undefined;
  }
  return found.isFile() ? `${found.dev}:${found.ino}` : undefined;
}

export const readHead = (path: string): Promise<Buffer> => buffer(createReadStream(path, { end: HEAD_BYTES - 1 }));

const isWithin = (inner: string, outer: string): boolean => `${inner}${sep}`.startsWith(`${outer}${sep}`);

/** One command's files. */
export class OutputGuard {
  readonly #inputs: (Input & { identity?: string })[];
  readonly #claims: { option: string; location: string; identity?: string; isStream: boolean }[] = [];

  /** With `force`, a file of another kind may be replaced. */
  constructor(
    inputs: readonly Input[],
    private readonly force: boolean,
  ) {
    this.#inputs = inputs.map((input) => ({ ...input, identity: identityOf(input.path === "-" ? STDIN : input.path) }));
    if (this.#isInput(identityOf(STDOUT))) {
      throw new InputError("standard output goes to a file that is also an input. Redirect it to another file.");
    }
  }

  /** Fails before anything is written, even a folder, if one of these outputs is refused. */
  async check(outputs: readonly Output[]): Promise<void> {
    const files = outputs.filter(({ path, kind }) => !(path === "-" && kind.prints));
    for (const output of files) await this.#claim(output);
    for (const { path, kind } of files) await checkWritable(path, kind.appends);
  }

  #isInput(identity: string | undefined, writer?: string): boolean {
    const same = this.#inputs.filter((input) => identity !== undefined && input.identity === identity);
    return same.some(({ updatedBy }) => writer === undefined || updatedBy !== writer);
  }

  async #claim({ path, option: name, kind }: Output): Promise<void> {
    if (path === "-") throw new InputError(`${option(name)} cannot be standard output. Name a file to write.`);
    const { target, isStream } = await destinationOf(path);
    const identity = identityOf(target);
    if (isStream && identity === undefined) return;
    const refusal = (why: string): InputError => new InputError(`${path}: ${why} Give ${option(name)} another file.`);
    if (this.#isInput(identity, isStream ? undefined : name)) {
      throw refusal("this is also an input, and would be overwritten.");
    }

    const location = IGNORES_CASE ? target.toLowerCase() : target;
    const rival = this.#claims.find((claim) => {
      if (claim.isStream && isStream) return false;
      const isSameFile = identity !== undefined && claim.identity === identity;
      return isSameFile || isWithin(location, claim.location) || isWithin(claim.location, location);
    });
    if (rival) throw refusal(`${option(rival.option)} writes there too.`);
    this.#claims.push({ option: name, location, identity, isStream });
    if (isStream || identity === undefined) return;
    if (!kind.appends && identity === identityOf(STDOUT)) throw refusal("standard output goes there too.");

    if (this.force) return;
    const head = await withFile(path, () => readHead(target));
    if (head.length === 0 || kind.matches(head)) return;
    const remedy = `Give ${option(name)} another file, or add --force to ${kind.appends ? "add to" : "replace"} it.`;
    throw new InputError(`${path}: this file exists, and is not ${kind.name}. ${remedy}`);
  }
}
