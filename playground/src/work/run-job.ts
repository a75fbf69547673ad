import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Progress } from "skycmd/train";
import { messageOf } from "../format.js";
import { PATIENCE_MS } from "../site-file.js";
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
  let timer: ReturnType<typeof setTimeout>;
  return new Promise<ResultOf<Name>>((resolve, reject) => {
    const fail = (why: string): void => reject(new Error(`the page's worker stopped (${why}). Reload the page.`));
    timer = setTimeout(() => fail("its download has stalled"), PATIENCE_MS);
    signal.addEventListener("abort", () => reject(signal.reason));
    worker.onerror = (event) => {
      event.preventDefault();
      fail(event.message ?? "its download failed");
    };
    worker.onmessage = ({ data }) => {
      if ("started" in data) clearTimeout(timer);
      else if ("result" in data) resolve(data.result);
      else if ("fault" in data) reject(new Error(data.fault));
      else if (!signal.aborted) onNews?.(data.news);
    };
    worker.postMessage({ name, input });
  }).finally(() => {
    clearTimeout(timer);
    worker.terminate();
  });
}

/** Gives a function that stops the work before and returns the signal for the next. Leaving the page stops that too. */
export function useFreshSignal(): () => AbortSignal {
  const current = useRef<AbortController | undefined>(undefined);
  useLayoutEffect(() => () => current.current?.abort(), []);
  return () => {
    current.current?.abort();
    current.current = new AbortController();
    return current.current.signal;
  };
}

export interface Task {
  /** Set while it runs. */
  progress?: Progress;
  fault: string;
  isCancelled: boolean;
  /** Ends the work before, and starts this. */
  run(
    stage: string,
    work: (signal: AbortSignal, onProgress: (progress: Progress) => void) => Promise<void>,
  ): Promise<void>;
  cancel(): void;
}

/** One piece of work at a time, with its progress and its fault. */
export function useTask(): Task {
  const [state, setState] = useState<Partial<Task>>({});
  const freshSignal = useFreshSignal();
  return {
    fault: "",
    isCancelled: false,
    ...state,
    async run(stage, work) {
      const signal = freshSignal();
      setState({ progress: { stage, fraction: 0 } });
      const ending = await work(signal, (progress) => setState({ progress })).then(
        () => ({}),
        (error) => ({ fault: messageOf(error) }),
      );
      if (!signal.aborted) setState(ending);
    },
    cancel() {
      freshSignal();
      setState(({ progress }) => ({ isCancelled: Boolean(progress) }));
    },
  };
}
