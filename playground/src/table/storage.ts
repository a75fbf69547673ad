// What outlasts a reload. Labels go to localStorage, which has them before the key is up. Files go to IndexedDB.
import { createStore, del, get, getMany, keys, set } from "idb-keyval";
import { setUnsaved } from "../unsaved.js";
import type { Setup, Source } from "./setup.js";

export interface Encoder {
  name: string;
  /** A model that holds the encoder, and lends it to each training run. */
  bytes: Uint8Array;
}

/** A table that has labels, with the time at which it was last open. */
export type SavedSource = Source & { key: string; opened?: number };

const slotOf = (key: string): string => `skycmd-labels-1:${key}`;
const files = createStore("skycmd", "files");

/** The setups that the browser would not store. They last as long as the tab. */
const refused = new Map<string, Setup>();

export const isStored = (key: string): boolean => !refused.has(key);

export function loadSetup(key: string): Setup | undefined {
  try {
    return refused.get(key) ?? JSON.parse(localStorage.getItem(slotOf(key)) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

/** With no setup, it removes the table's. */
export function saveSetup(key: string, setup?: Setup): void {
  refused.delete(key);
  try {
    if (setup) localStorage.setItem(slotOf(key), JSON.stringify(setup));
    else localStorage.removeItem(slotOf(key));
  } catch {
    if (setup) refused.set(key, setup);
  }
  setUnsaved(key, Boolean(refused.get(key)?.labelling?.marks.length));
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

export const loadEncoder = (): Promise<Encoder | undefined> => ifAllowed(() => get("encoder", files));

export const saveEncoder = (encoder: Encoder): Promise<unknown> => ifAllowed(() => set("encoder", encoder, files));

/** Version 0.2 kept one table, under the bare name. */
const SOURCE = "source";

/** Oldest first. */
export async function loadSources(): Promise<SavedSource[]> {
  const saved = await ifAllowed(async () => {
    const names = (await keys<string>(files)).filter((name) => name.startsWith(SOURCE));
    return getMany<SavedSource>(names, files);
  });
  return (saved ?? [])
    .flatMap((source) => (source && loadSetup(source.key)?.labelling ? source : []))
    .sort((first, second) => (first.opened ?? 0) - (second.opened ?? 0));
}

export const saveSource = (source: SavedSource): Promise<unknown> =>
  ifAllowed(() => set(`${SOURCE}:${source.key}`, { ...source, opened: Date.now() }, files));

export const forgetSource = (key: string): Promise<unknown> =>
  ifAllowed(async () => {
    await del(`${SOURCE}:${key}`, files);
    if ((await get<SavedSource>(SOURCE, files))?.key === key) await del(SOURCE, files);
  });
