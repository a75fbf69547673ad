import { useLayoutEffect, useState } from "preact/hooks";
import type { Progress } from "skycmd/train";
import { messageOf } from "../format.js";
import { useRefresh } from "../kept.js";
import { setUnsaved } from "../unsaved.js";

/** How the other pages speak of a run, and lead back to it. */
export interface Heading {
  title: string;
  href: string;
  onReturn?(): void;
}

type Work = (signal: AbortSignal, onProgress: (progress: Progress) => void) => Promise<void>;

const keptTasks = new Map<string, Task>();
let onKeptChange = (): void => {};

/** One piece of work at a time, with its progress and its fault. */
export class Task {
  /** Set while it runs. */
  progress: Progress | undefined;
  fault = "";
  isCancelled = false;
  /** Set until a page has shown how the run ended. */
  heading: Heading | undefined;
  #watcher: (() => void) | undefined;
  #current: AbortController | undefined;

  get isWatched(): boolean {
    return this.#watcher !== undefined;
  }

  /** Ends the work before, and starts this. */
  async run(stage: string, work: Work, heading?: Heading): Promise<void> {
    this.#current?.abort();
    this.#current = new AbortController();
    const { signal } = this.#current;
    const report = (state: Partial<Task>): void => void (signal.aborted || this.#set(state));
    report({ progress: { stage, fraction: 0 }, fault: "", isCancelled: false, heading });
    try {
      await work(signal, (progress) => report({ progress }));
      report({ progress: undefined });
    } catch (error) {
      report({ progress: undefined, fault: messageOf(error) });
    }
  }

  readonly cancel = (): void => {
    this.#current?.abort();
    this.#set({ progress: undefined, fault: "", isCancelled: Boolean(this.progress), heading: undefined });
  };

  /** Takes a run that has ended off the other pages. */
  readonly dismiss = (): void => this.#set(this.progress ? {} : { heading: undefined });

  watch(watcher: (() => void) | undefined): void {
    this.#watcher = watcher;
    this.#set({});
  }

  #set(state: Partial<Task>): void {
    Object.assign(this, state);
    if (this.#watcher && !this.progress) this.heading = undefined;
    setUnsaved(this, Boolean(this.progress && this.heading));
    this.#watcher?.();
    onKeptChange();
  }
}

/** Leaving the page ends a task's work, unless it has a key. One component at a time may use a key. */
export function useTask(key?: string): Task {
  const [own] = useState(() => new Task());
  if (key && !keptTasks.has(key)) keptTasks.set(key, new Task());
  const task = (key && keptTasks.get(key)) || own;
  const refresh = useRefresh();
  useLayoutEffect(() => {
    task.watch(refresh);
    return () => {
      task.watch(undefined);
      if (!key) task.cancel();
    };
  }, [task]);
  return task;
}

/** The runs that were left, whether they go on or have ended since. */
export function useLeftRuns(): [Task, Heading][] {
  onKeptChange = useRefresh();
  return [...keptTasks.values()].flatMap((task) => (task.heading && !task.isWatched ? [[task, task.heading]] : []));
}
