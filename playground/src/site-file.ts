import { messageOf } from "./format.js";

/** The site's small files come well within this on any connection that works. */
const PATIENCE_MS = 30_000;

/** One of the site's own small files. A download that fails or hangs ends in an error that names the file. */
export async function siteFile(url: string, name = url): Promise<File> {
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(new Error("it has stalled")), PATIENCE_MS);
  try {
    const response = await fetch(url, { signal: stop.signal });
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    return new File([await response.blob()], name);
  } catch (error) {
    throw new Error(`${name}: the download failed (${messageOf(error)}). Check the connection, and try again.`);
  } finally {
    clearTimeout(timer);
  }
}
