// From a file's bytes, on a disk or in a page, to what the readers of tables take.
import { InputError, show } from "../base/errors.js";
import { option } from "../base/option-names.js";
import type { FileSource } from "./table.js";

/** Its methods explain their own failures. */
export interface RawFile {
  name: string;
  size: number;
  chunks(): AsyncIterable<Uint8Array>;
  bytes(): Promise<Uint8Array<ArrayBuffer>>;
}

function decoderFor(encoding: string, lenient: boolean): TextDecoder {
  try {
    return new TextDecoder(encoding, { fatal: !lenient });
  } catch {
    throw new InputError(
      `there is no encoding ${show(encoding)}. Give one such as utf-8, utf-16le, windows-1252 or shift_jis.`,
    );
  }
}

export async function* decodeText(
  name: string,
  chunks: AsyncIterable<Uint8Array>,
  encoding = "utf-8",
  lenient = false,
): AsyncGenerator<string> {
  const decoder = decoderFor(encoding, lenient);
  const decode = (chunk?: Uint8Array): string => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch (cause) {
      throw new InputError(
        `${name}: this is not ${encoding.toUpperCase()} text. Save it again as UTF-8 or, for a table, name its encoding with ${option("encoding")}.`,
        { cause },
      );
    }
  };
  for await (const chunk of chunks) yield decode(chunk);
  yield decode();
}

export function fileSource(file: RawFile, encoding?: string): FileSource {
  const { name } = file;
  return {
    name,
    text: (lenient) => decodeText(name, file.chunks(), encoding, lenient),
    async bytes(max) {
      if (file.size <= max) return file.bytes();
      throw new InputError(
        `${name}: it has more than ${max / 2 ** 20} MiB, the limit for its format. Split it, or save it as CSV.`,
      );
    },
  };
}
