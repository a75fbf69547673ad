import { useEffect, useRef } from "preact/hooks";
import { useKept } from "../kept.js";
import { runJob, useTask } from "../work/run-job.js";
import { freshSetup, type Setup, type Source, type Table } from "./setup.js";
import { forgetSource, loadFile, loadSetup, saveFile, saveSetup, watchSetup } from "./storage.js";

const MAX_COPIED_BYTES = 128 * 2 ** 20;

/** A picked file cannot be read once it changes on disk, and its labels could then not be written out. */
async function copyOf(file: File): Promise<File> {
  if (file.size > MAX_COPIED_BYTES) return file;
  return file.arrayBuffer().then(
    (bytes) => new File([bytes], file.name),
    () => file,
  );
}

export type Change = (changes: Partial<Setup> | ((before: Setup) => Partial<Setup>)) => void;

/** The open table and what the visitor has chosen for it. After a reload, that is the table that was labelled last. */
export function useTable() {
  const [picked, setPicked] = useKept<{ source: Source; sheets: string[] } | undefined>("source", undefined);
  const [opened, setOpened] = useKept<{ table: Table; setup: Setup } | undefined>("table", undefined);
  const [isSaved, setSaved] = useKept("labels are saved", true);
  const reading = useTask();
  const hasPicked = useRef(Boolean(picked));

  function open(given: Source | Promise<Source>, sheets: string[] = []): Promise<void> {
    hasPicked.current = true;
    return reading.run("reading the file", async (signal) => {
      const source = await given;
      signal.throwIfAborted();
      setPicked({ source, sheets });
      setOpened(undefined);
      const table = await runJob("peekTable", { ...source, file: await copyOf(source.file) }, signal);
      setPicked({ source: table.source, sheets: table.sheets });
      setOpened({ table, setup: loadSetup(table.key) ?? freshSetup(table) });
      setSaved(true);
    });
  }
  useEffect(() => {
    loadFile("source").then((saved) => {
      if (saved && !hasPicked.current && loadSetup(saved.key)) open(saved);
    });
  }, []);

  const table = opened?.table;
  const isLabelling = Boolean(opened?.setup.labelling);
  useEffect(() => {
    if (table && isLabelling) saveFile("source", { ...table.source, key: table.key });
  }, [table, isLabelling]);
  // Two tabs on one table share its labels, or each would write over the other's.
  useEffect(() => {
    if (!table) return;
    const follow = (): void => setOpened({ table, setup: loadSetup(table.key) ?? freshSetup(table) });
    if (isSaved && loadSetup(table.key)) follow();
    return watchSetup(table.key, follow);
  }, [table]);

  const change: Change = (changes) =>
    setOpened((before) => {
      if (!before) return before;
      const { key } = before.table;
      const setup = { ...before.setup, ...(changes instanceof Function ? changes(before.setup) : changes) };
      setSaved(saveSetup(key, setup));
      if (before.setup.labelling && !setup.labelling) forgetSource(key);
      return { ...before, setup };
    });
  return { picked, opened, reading, isSaved, open, change };
}
