import { useEffect, useRef } from "preact/hooks";
import type { JOBS } from "./jobs.js";

type Jobs = typeof JOBS;
type NewsOf<Name extends keyof Jobs> =
  Parameters<Jobs[Name]> extends [unknown, (news: infer News) => void] ? News : never;

export type ResultOf<Name extends keyof Jobs> = Awaited<ReturnType<Jobs[Name]>>;

/** Runs a job in a new worker. The signal ends that worker at once, whatever it is in the middle of. */
export function runJob<Name extends keyof Jobs>(
  name: Name,
  input: Parameters<Jobs[Name]>[0],
  signal: AbortSignal,
  onNews?: (news: NewsOf<Name>) => void,
): Promise<ResultOf<Name>> {
  signal.throwIfAborted();
  const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
  return new Promise<ResultOf<Name>>((resolve, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason));
    worker.onerror = (event) => {
      event.preventDefault();
      reject(new Error(`the page's worker stopped (${event.message ?? "its download failed"}). Reload the page.`));
    };
    worker.onmessage = ({ data }) => {
      if ("result" in data) resolve(data.result);
      else if ("fault" in data) reject(new Error(data.fault));
      else if (!signal.aborted) onNews?.(data.news);
    };
    worker.postMessage({ name, input });
  }).finally(() => worker.terminate());
}

/** Gives a function that stops the work before and returns the signal for the next. Leaving the page stops that too. */
export function useFreshSignal(): () => AbortSignal {
  const current = useRef<AbortController | undefined>(undefined);
  useEffect(() => () => current.current?.abort(), []);
  return () => {
    current.current?.abort();
    current.current = new AbortController();
    return current.current.signal;
  };
}
