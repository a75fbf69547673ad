import { siteFile } from "../site-file.js";
import type { JOBS } from "./jobs.js";
import workerUrl from "./worker.ts?worker&url";

type Jobs = typeof JOBS;
type NewsOf<Name extends keyof Jobs> =
  Parameters<Jobs[Name]> extends [unknown, (news: infer News) => void] ? News : never;

export type ResultOf<Name extends keyof Jobs> = Awaited<ReturnType<Jobs[Name]>>;

let copy: Promise<string> | undefined;

/** The worker's script is held in memory, so that work goes on when the connection drops. */
function scriptFor(name: keyof Jobs): string | Promise<string> {
  // A copy is bound by the page's policy, which lets it reach no other site. Vite's dev server does not bundle.
  if (name === "fetchEncoder" || import.meta.hot) return workerUrl;
  copy ??= siteFile(workerUrl, "The page's worker").then(
    (file) => URL.createObjectURL(new Blob([file], { type: "text/javascript" })),
    (error) => {
      copy = undefined;
      throw error;
    },
  );
  return copy;
}

/** Runs a job in a new worker. The signal ends that worker at once, whatever it is in the middle of. */
export async function runJob<Name extends keyof Jobs>(
  name: Name,
  input: Parameters<Jobs[Name]>[0],
  signal: AbortSignal,
  onNews?: (news: NewsOf<Name>) => void,
): Promise<ResultOf<Name>> {
  const script = await scriptFor(name);
  signal.throwIfAborted();
  const worker = new Worker(script, { type: "module" });
  return new Promise<ResultOf<Name>>((resolve, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason));
    worker.onerror = (event) => {
      event.preventDefault();
      reject(new Error(`The page's worker stopped (${event.message ?? "its download failed"}). Try again.`));
    };
    worker.onmessage = ({ data }) => {
      if ("result" in data) resolve(data.result);
      else if ("fault" in data) reject(new Error(data.fault));
      else if (!signal.aborted) onNews?.(data.news);
    };
    worker.postMessage({ name, input });
  }).finally(() => worker.terminate());
}
