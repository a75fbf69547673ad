// Work that only this tab holds. While there is some, the browser asks before it closes or reloads the tab.
const unsaved = new Set<unknown>();

const ask = (event: BeforeUnloadEvent): void => event.preventDefault();

/** `work` is whatever stands for it: a run, a model's bytes, a table's key. */
export function setUnsaved(work: unknown, isUnsaved: boolean): void {
  if (isUnsaved) unsaved.add(work);
  else unsaved.delete(work);
  // A page that always listens is kept out of the browser's back-forward cache.
  if (unsaved.size > 0) addEventListener("beforeunload", ask);
  else removeEventListener("beforeunload", ask);
}
