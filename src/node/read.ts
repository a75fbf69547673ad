import { createReadStream } from "node:fs";

/** The text of a file, or of standard input for `-`, a piece at a time. */
export async function* readText(path: string): AsyncGenerator<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  for await (const chunk of path === "-" ? process.stdin : createReadStream(path))
    yield decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}
