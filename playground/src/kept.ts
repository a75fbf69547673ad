import { type Dispatch, type StateUpdater, useReducer } from "preact/hooks";

const kept = new Map<string, unknown>();

/** State that outlasts its page, until the tab is closed or reloaded. One component at a time may use a key. */
export function useKept<Value>(key: string, initial: Value): [Value, Dispatch<StateUpdater<Value>>] {
  const [, refresh] = useReducer<number, void>((renders) => renders + 1, 0);
  if (!kept.has(key)) kept.set(key, initial);
  const set = (next: StateUpdater<Value>): void => {
    kept.set(key, next instanceof Function ? next(kept.get(key) as Value) : next);
    refresh();
  };
  return [kept.get(key) as Value, set];
}
