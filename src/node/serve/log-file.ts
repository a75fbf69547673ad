// The traffic log on disk. Whatever goes wrong with it costs lines, and never answers.
import { constants, openSync, type Stats } from "node:fs";
import { type FileHandle, open, stat } from "node:fs/promises";
import { Socket } from "node:net";
import type { Writable } from "node:stream";
import { InputError } from "../../base/errors.js";
import { withFile } from "../file-errors.js";
import { STDOUT, writeToDescriptor } from "../streams.js";
import { destinationOf } from "../write.js";

const MAX_WAITING_CHARACTERS = 32 * 2 ** 20;
const LINE_FEED = 10;
/** A log holds users' states, so it is its owner's alone. */
const MODE = 0o600;

type Write = (text: string) => Promise<void>;

/** Someone else may have made the file, as `touch` and logrotate do. */
async function makePrivate(file: FileHandle): Promise<Stats> {
  const found = await file.stat();
  if (!found.isFile() || (found.mode & 0o077) === 0) return found;
  await file.chmod(MODE).catch(() => {
    // Some disks know no modes.
    if (found.mode & constants.S_IROTH && found.uid !== process.getuid?.())
      throw new InputError("everyone can read it, and only its owner can change that. Name a file of your own.");
  });
  return found;
}

/** Opens the file anew, so that a log may be moved away, and starts on a new line if a crash or a full disk tore the last. */
async function appendLines(path: string, text: string, isDurable: boolean): Promise<void> {
  const file = await open(path, "a+", MODE);
  try {
    const { size } = await makePrivate(file);
    const isTorn = size > 0 && (await file.read(new Uint8Array(1), 0, 1, size - 1)).buffer[0] !== LINE_FEED;
    await file.appendFile(isTorn && text ? `\n${text}` : text);
    if (isDurable && text) await file.datasync();
  } finally {
    await file.close();
  }
}

function writerTo(stream: Writable): Write {
  // The callback of each write hears of the error.
  stream.on("error", () => {});
  return (text) => new Promise((resolve, reject) => stream.write(text, (error) => (error ? reject(error) : resolve())));
}

async function writerAt(path: string, isDurable: boolean): Promise<Write> {
  if ((await stat(path).catch(() => undefined))?.isFIFO()) {
    // Opened so, a pipe waits for its next reader, and blocks no thread that the process would need in order to end.
    return writerTo(new Socket({ fd: openSync(path, constants.O_RDWR), readable: false }));
  }
  await appendLines(path, "", false);
  return (text) => appendLines(path, text, isDurable);
}

export class LogFile {
  #waiting = "";
  /** The write that the waiting lines will be part of. */
  #next: Promise<void> | undefined;
  #last: Promise<unknown> = Promise.resolve();

  private constructor(private readonly write: Write) {}

  /** `-` is standard output. A line that `isDurable` outlives a power cut once it is appended. */
  static async open(path: string, isDurable = false): Promise<LogFile> {
    const descriptor = path === "-" ? STDOUT : (await destinationOf(path)).descriptor;
    if (descriptor !== undefined) return new LogFile((text) => writeToDescriptor(descriptor, text));
    const write = await withFile(path, () => writerAt(path, isDurable));
    return new LogFile((text) => withFile(path, () => write(text)));
  }

  /** Lines that come while one write is under way share the next. */
  append(line: string): Promise<void> {
    if (this.#waiting.length > MAX_WAITING_CHARACTERS) {
      return Promise.reject(new InputError("they come faster than they can be written."));
    }
    this.#waiting += `${line}\n`;
    if (!this.#next) {
      this.#next = this.#last.then(() => {
        const text = this.#waiting;
        this.#waiting = "";
        this.#next = undefined;
        return this.write(text);
      });
      this.#last = this.#next.catch(() => {});
    }
    return this.#next;
  }

  async flush(): Promise<void> {
    await this.#last;
  }
}
