// Writes to the descriptors that the process was started with, such as standard output.
import { fstatSync, writeFileSync } from "node:fs";
import { locate } from "../base/errors.js";
import { explainFileError } from "./file-errors.js";

export const STDOUT = 1;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Keys and labels are users' text, and must not be able to steer a terminal. */
export const printable = (text: string): string => text.replace(/(?!\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, escaped);

/** As `printable`, for rows, whose tabs and line ends stay. JSON stays valid, and means the same. */
export const forTerminal = (text: string): string => text.replace(/[^\t\r]+|\r(?!\n)/g, printable);

/** Writes all of the piece after what is there, or fails. Only standard output and error may be other than files. */
export async function writeToDescriptor(descriptor: number, piece: string | Uint8Array): Promise<void> {
  try {
    // Node's own stream for a file takes a short write for a whole one.
    if (fstatSync(descriptor).isFile()) return writeFileSync(descriptor, piece);
    const stream = descriptor === STDOUT ? process.stdout : process.stderr;
    const shown = stream.isTTY ? forTerminal(Buffer.from(piece).toString()) : piece;
    await new Promise<void>((resolve, reject) => stream.write(shown, (error) => (error ? reject(error) : resolve())));
  } catch (error) {
    throw locate(descriptor === STDOUT ? "standard output" : `/dev/fd/${descriptor}`, explainFileError(error));
  }
}
