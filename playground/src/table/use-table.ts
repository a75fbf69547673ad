import { useEffect } from "preact/hooks";
import { fileNames } from "../format.js";
import { useKept } from "../kept.js";
import { runJob } from "../work/run-job.js";
import { useTask } from "../work/task.js";
import { fitSetup, type Setup, type Source, type Table } from "./setup.js";
import { forgetSource, loadSetup, loadSources, saveSetup, saveSource, watchSetup } from "./storage.js";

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
  /** The tables that have labels, by key. */
  const [labelled, setLabelled] = useKept<ReadonlyMap<string, Source>>("labelled tables", new Map());
  const [tab] = useKept("tab", { hasPicked: false });
  const reading = useTask("reading the table");

  function open(given: Source | Promise<Source>, sheets: string[] = []): Promise<void> {
    tab.hasPicked = true;
    return reading.run("reading the file", async (signal) => {
      const source = await given;
      signal.throwIfAborted();
      fileNames.add(source.file.name);
      setPicked({ source, sheets });
      setOpened(undefined);
      let table = await runJob("peekTable", { ...source, file: await copyOf(source.file) }, signal);
      // A table is read as it was when its rows were labelled.
      const saved = source.header === undefined && table.header !== undefined ? loadSetup(table.key) : undefined;
      const header = saved && (saved.header ?? true);
      if (saved && header !== table.header) table = await runJob("peekTable", { ...table.source, header }, signal);
      if (table.isRequests && loadSetup(table.key)?.labelling)
        table = await runJob("peekTable", { ...table.source, asRows: true }, signal);
      setPicked({ source: table.source, sheets: table.sheets });
      setOpened({ table, setup: fitSetup(table, loadSetup(table.key)) });
    });
  }
  const reopen = (own: Table): void => {
    reading.cancel();
    setPicked({ source: own.source, sheets: own.sheets });
    setOpened({ table: own, setup: fitSetup(own, loadSetup(own.key)) });
  };
  useEffect(() => {
    loadSources().then((saved) => {
      setLabelled((before) => new Map([...saved.map((source) => [source.key, source] as const), ...before]));
      const last = saved.at(-1);
      if (last && !tab.hasPicked) open(last);
    });
  }, []);

  const table = opened?.table;
  const isLabelling = Boolean(opened?.setup.labelling);
  useEffect(() => {
    if (!table || !isLabelling) return;
    saveSource({ ...table.source, key: table.key });
    setLabelled((before) => new Map(before).set(table.key, table.source));
  }, [table, isLabelling]);
  // Two tabs on one table share its labels, or each would write over the other's.
  useEffect(() => {
    if (!table) return;
    const follow = (): void =>
      setOpened((now) => (now?.table === table ? { table, setup: fitSetup(table, loadSetup(table.key)) } : now));
    follow();
    return watchSetup(table.key, follow);
  }, [table]);

  const change: Change = (changes) =>
    setOpened((before) => {
      // A late change, such as a round's, is not for a table that was opened since.
      if (!before || before.table !== table) return before;
      const changed = changes instanceof Function ? changes(before.setup) : changes;
      const setup = fitSetup(table, { ...before.setup, ...changed });
      const isDeleted = before.setup.labelling && !setup.labelling;
      saveSetup(table.key, isDeleted ? undefined : setup);
      if (isDeleted) forgetSource(table.key);
      return { table, setup };
    });
  return { picked, opened, labelled, reading, open, reopen, change };
}
