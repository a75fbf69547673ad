// What outlasts a reload. Labels go to localStorage, which has them before the key is up. Files go to IndexedDB.
import { createStore, del, get, set } from "idb-keyval";
import type { Setup, Source } from "./setup.js";

export interface Encoder {
  name: string;
  /** A model that holds the encoder, and lends it to each training run. */
  bytes: Uint8Array;
}

interface Files {
  /** The table that was labelled last. */
  source: Source & { key: string };
  encoder: Encoder;
}

const slotOf = (key: string): string => `skycmd-labels-1:${key}`;
const files = createStore("skycmd", "files");

export function loadSetup(key: string): Setup | undefined {
  try {
    return JSON.parse(localStorage.getItem(slotOf(key)) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

/** Only a setup with labelling is kept. Returns whether the browser allowed it. */
export function saveSetup(key: string, setup: Setup): boolean {
  try {
    if (setup.labelling) localStorage.setItem(slotOf(key), JSON.stringify(setup));
    else localStorage.removeItem(slotOf(key));
    return true;
  } catch {
    return !setup.labelling;
  }
}

/** Calls `follow` when another tab changes this table's labels. Returns the way to stop. */
export function watchSetup(key: string, follow: () => void): () => void {
  const listening = new AbortController();
  addEventListener("storage", (event) => event.key === slotOf(key) && follow(), listening);
  return () => listening.abort();
}

/** A browser may refuse storage. The visitor then has to pick or download the file again. */
async function ifAllowed<Value>(use: () => Promise<Value>): Promise<Value | undefined> {
  try {
    return await use();
  } catch {
    return undefined;
  }
}

export const loadFile = <Name extends keyof Files>(name: Name): Promise<Files[Name] | undefined> =>
  ifAllowed(() => get(name, files));

export const saveFile = <Name extends keyof Files>(name: Name, value: Files[Name]): Promise<unknown> =>
  ifAllowed(() => set(name, value, files));

export async function forgetSource(key: string): Promise<void> {
  if ((await loadFile("source"))?.key === key) await ifAllowed(() => del("source", files));
}
