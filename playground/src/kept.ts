import { type Dispatch, type StateUpdater, useLayoutEffect, useReducer } from "preact/hooks";

const kept = new Map<string, unknown>();
const watchers = new Map<() => void, string>();

export const useRefresh = (): (() => void) => useReducer<number, void>((renders) => renders + 1, 0)[1];

/** State that outlasts its page, until the tab is closed or reloaded. Work that ends after the page was left can set it. */
export function useKept<Value>(key: string, initial: Value): [Value, Dispatch<StateUpdater<Value>>] {
  const refresh = useRefresh();
  useLayoutEffect(() => {
    watchers.set(refresh, key);
    return () => void watchers.delete(refresh);
  }, [key]);
  if (!kept.has(key)) kept.set(key, initial);
  const set = (next: StateUpdater<Value>): void => {
    kept.set(key, next instanceof Function ? next(kept.get(key) as Value) : next);
    refresh();
    for (const [watcher, own] of watchers) if (own === key) watcher();
  };
  return [kept.get(key) as Value, set];
}
