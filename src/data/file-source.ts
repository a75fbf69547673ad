// From a file's bytes, on a disk or in a page, to what the readers of tables take.
import { concat } from "../base/collections.js";
import { InputError, show } from "../base/errors.js";
import { option } from "../base/option-names.js";
import type { FileSource } from "./table.js";
import { unpack } from "./unpack.js";

/** Its methods explain their own failures. */
export interface RawFile {
  name: string;
  /** A pipe has none. */
  size?: number;
  chunks(): AsyncIterable<Uint8Array>;
  /** Of a pipe: the next reading is the last, so nothing more has to be held. */
  release?(): void;
}

/** How each kind of file starts, with a character for a byte. */
const SIGNATURES = Object.entries({
  "a JPEG image": /^\xff\xd8\xff/,
  "a PNG image": /^\x89PNG/,
  "a GIF image": /^GIF8[79]a/,
  "a TIFF image": /^(II\*\0|MM\0\*)/,
  "an image, sound or video": /^(RIFF.{4}(WEBP|WAVE|AVI )|\0.{3}ftyp|OggS\0|fLaC\0|ID3.\0)/s,
  "a PDF document": /^%PDF-/,
  "a zip archive": /^PK.[^ -~]..?\0/s,
  "an old or password-protected Office file": /^\xd0\xcf.\xe0/s,
  "a gzip archive": /^[^ -~]\x8b/,
  "a compressed archive": /^(BZh\d1AY|\xfd7zXZ|\(\xb5\/\xfd|7z\xbc\xaf|Rar![^ -~])/,
  "a Parquet file": /^PAR1[^ -~]/,
  "an Arrow or Feather file": /^(ARROW1\0|\xff{4})/,
  "an SQLite database": /^SQLite format 3\0/,
  "a DuckDB database": /^.{8}DUCK.\0/s,
  "a NumPy or pickle file": /^(\x93NUMPY|\x80.\x95)/s,
  "a model": /^GGUF.\0/s,
  "a program": /^(\x7fELF|MZ\x90\0|\0asm)/,
});

const MARKS = Object.entries({ "utf-8": "\xef\xbb\xbf", "utf-16le": "\xff\xfe", "utf-16be": "\xfe\xff" });

const startOf = (chunk: Uint8Array): string => String.fromCharCode(...chunk.subarray(0, 32));
const markedEncoding = (start: string): string | undefined => MARKS.find(([, mark]) => start.startsWith(mark))?.[0];

/** What a file is, if it is of a known kind that holds no text. */
export const binaryKind = (start: string): string | undefined =>
  SIGNATURES.find(([, signature]) => signature.test(start))?.[0];

function decoderFor(encoding: string, lenient: boolean): TextDecoder {
  try {
    return new TextDecoder(encoding, { fatal: !lenient });
  } catch {
    throw new InputError(
      `there is no encoding ${show(encoding)}. Give one such as utf-8, utf-16le, windows-1252 or shift_jis.`,
    );
  }
}

/** The same bytes, with a first chunk that is long enough to hold a byte-order mark. */
async function* withWholeStart(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let start: Uint8Array | undefined = new Uint8Array();
  for await (const chunk of chunks) {
    const joined: Uint8Array = start?.length ? Uint8Array.from([...start, ...chunk]) : chunk;
    start = start && joined.length < 3 ? joined : undefined;
    if (!start) yield joined;
  }
  if (start) yield start;
}

async function firstBytes(chunks: AsyncIterable<Uint8Array>): Promise<string> {
  for await (const chunk of withWholeStart(chunks)) return startOf(chunk);
  return "";
}

function notText(name: string, encoding: string, chunk?: Uint8Array): InputError {
  const kind = chunk && binaryKind(startOf(chunk));
  if (kind) return new InputError(`${name} is ${kind}, and not text. Check the path.`);
  const fix = `Save it again as UTF-8 or, for a table, name its encoding with ${option("encoding")}.`;
  return new InputError(
    chunk?.includes(0) && encoding === "utf-8"
      ? `${name} is a binary file, or UTF-16 with no byte-order mark. ${fix}`
      : `${name}: this is not ${encoding.toUpperCase()} text. ${fix}`,
  );
}

/** A byte-order mark outranks `encoding`, as it does in a browser. */
export async function* decodeText(
  name: string,
  chunks: AsyncIterable<Uint8Array>,
  encoding = "utf-8",
  lenient = false,
): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  const decode = (chunk?: Uint8Array): string => {
    decoder ??= decoderFor(markedEncoding(startOf(chunk as Uint8Array)) ?? encoding, lenient);
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw notText(name, decoder.encoding, chunk);
    }
  };
  for await (const chunk of withWholeStart(chunks)) {
    const mayBeBinary = !decoder && !lenient;
    const text = decode(chunk);
    if (mayBeBinary && text.slice(0, 8).includes("\0")) throw notText(name, "utf-8", chunk);
    yield text;
  }
  yield decode();
}

/** A gzip file stands for what it holds. */
export function fileSource(file: RawFile, encoding?: string): FileSource {
  const { name, size, release } = file;
  let isGzip: boolean | undefined;
  async function* chunks(): AsyncGenerator<Uint8Array> {
    isGzip ??= (await firstBytes(file.chunks())).startsWith("\x1f\x8b");
    yield* isGzip ? unpack(name, file.chunks(), "gzip") : file.chunks();
  }
  return {
    name,
    size,
    release,
    text: (lenient) => decodeText(name, chunks(), encoding, lenient),
    async start() {
      const bytes = await firstBytes(chunks());
      const marked = markedEncoding(bytes);
      return { bytes, bom: marked !== undefined, encoding: decoderFor(marked ?? encoding ?? "utf-8", true).encoding };
    },
    async bytes(max) {
      const check = (total: number): void => {
        if (total <= max) return;
        throw new InputError(
          `${name}: it has more than ${max / 2 ** 20} MiB, the limit for its format. Split it, or save it as CSV or JSONL.`,
        );
      };
      check(size ?? 0);
      const parts: Uint8Array[] = [];
      let total = 0;
      for await (const chunk of chunks()) {
        total += chunk.length;
        check(total);
        parts.push(chunk);
      }
      return concat(Uint8Array, parts) as Uint8Array<ArrayBuffer>;
    },
  };
}
