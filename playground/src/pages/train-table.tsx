import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Engine } from "skycmd";
import type { Inferred, Progress } from "skycmd/train";
import sampleUrl from "../../../examples/tickets.csv?url";
import { count, fileSize, messageOf } from "../format.js";
import { loadEngine } from "../models.js";
import { Command, DownloadButton, FileButton, Notice, ProgressBar, Scroll } from "../parts/controls.js";
import { TrainButton } from "../parts/train-button.js";
import { type ResultOf, runJob, useFreshSignal } from "../work/run-job.js";
import { AskForm } from "./ask-form.js";
import { MoreSettings, optionsOf, Setting, type Settings } from "./table-settings.js";

type Table = ResultOf<"peekTable">;
type Trained = ResultOf<"trainTable"> & { engine: Engine };

const ENCODINGS = ["utf-8", "windows-1252", "utf-16le", "shift_jis", "gbk", "windows-1251"];
const PREVIEW = { rows: 5, columns: 40, characters: 200 };
const MODEL_FILE = "model.gguf";

const isWorkbook = ({ name }: File): boolean => /\.xls[xm]$/i.test(name);

/** The last column whose values repeat, as a label's do. */
function likelyLabel({ columns, firstRows }: Table): string {
  const repeats = (place: number): boolean => {
    const values = new Set(firstRows.map((row) => row[place]).filter(Boolean));
    return values.size > 0 && values.size <= firstRows.length / 2;
  };
  return columns.findLast((_, place) => repeats(place)) ?? columns[columns.length - 1];
}

function Preview({ table, label }: { table: Table; label: string }): JSX.Element {
  const columns = table.columns.slice(0, PREVIEW.columns);
  const marked = (column: string): string | undefined => (column === label ? "label" : undefined);
  return (
    <Scroll label="The first rows">
      <table class="preview">
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column} scope="col" class={marked(column)}>
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {table.firstRows.slice(0, PREVIEW.rows).map((row, number) => (
            <tr key={number}>
              {columns.map((column, place) => (
                <td key={column} class={marked(column)}>
                  {row[place].slice(0, PREVIEW.characters)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroll>
  );
}

/** A page in a frame that may run no script, as tall as its content. */
function Report({ html }: { html: string }): JSX.Element {
  const frame = useRef<HTMLIFrameElement>(null);
  const [page, setPage] = useState<HTMLElement>();
  useEffect(() => {
    if (!page) return;
    const sizes = new ResizeObserver(() =>
      requestAnimationFrame(() => frame.current?.style.setProperty("height", `${page.offsetHeight + 1}px`)),
    );
    sizes.observe(page);
    return () => sizes.disconnect();
  }, [page]);
  return (
    <iframe
      class="card report"
      title="Report"
      sandbox="allow-same-origin"
      srcdoc={html}
      ref={frame}
      onLoad={({ currentTarget }) => setPage(currentTarget.contentDocument?.body)}
    />
  );
}

const remarksOn = ({ left_out, skipped, notes }: Inferred): string[] => [
  ...left_out.map(({ name, reason }) => `Left out ${name}: ${reason}`),
  ...skipped.map(({ reason, rows, first }) => `Rows skipped for ${reason}: ${count(rows)} (the first is ${first})`),
  ...notes,
];

function Outcome({ trained, table }: { trained: Trained; table: Table }): JSX.Element {
  const { engine, bytes, summary, report } = trained;
  return (
    <>
      <div class="card panel">
        <section aria-label="Ask the model">
          <h2>Ask it</h2>
          <AskForm engine={engine} table={table} />
        </section>
        <section aria-label="The model's file">
          <div class="row">
            <DownloadButton bytes={bytes} name={MODEL_FILE} />
            <Command text={`npx skycmd info ${MODEL_FILE}`} />
            <p class="hint">
              {fileSize(bytes.length)}, trained on {count(summary.trained_rows)} rows in {summary.seconds.toFixed(1)} s.
            </p>
          </div>
          {remarksOn(summary.inferred).map((remark) => (
            <p class="hint" key={remark}>
              {remark}
            </p>
          ))}
        </section>
      </div>
      <Report html={report} />
    </>
  );
}

export function TrainTable(): JSX.Element {
  const [source, setSource] = useState<{ file: File; encoding: string; sheet?: string }>();
  const [table, setTable] = useState<Table>();
  const [label, setLabel] = useState("");
  const [settings, setSettings] = useState<Settings>({});
  const [progress, setProgress] = useState<Progress>();
  const [trained, setTrained] = useState<Trained>();
  const [cancelled, setCancelled] = useState(false);
  const [fault, setFault] = useState("");
  const freshSignal = useFreshSignal();

  async function begin(stage: string, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const signal = freshSignal();
    setTrained(undefined);
    setCancelled(false);
    setFault("");
    setProgress({ stage, fraction: 0 });
    await work(signal).catch((error) => signal.aborted || setFault(messageOf(error)));
    if (!signal.aborted) setProgress(undefined);
  }
  const open = (file: File, encoding = ENCODINGS[0], sheet?: string): Promise<void> =>
    begin("reading the file", async (signal) => {
      setSource({ file, encoding, sheet });
      setTable(undefined);
      const opened = await runJob("peekTable", { file, encoding, sheet }, signal);
      setTable(opened);
      setLabel(likelyLabel(opened));
      setSettings({});
    });
  const openSample = async (): Promise<void> => {
    try {
      const response = await fetch(sampleUrl);
      if (!response.ok) throw new Error(`the server answered ${response.status}`);
      await open(new File([await response.blob()], "tickets.csv"));
    } catch (error) {
      setFault(`tickets.csv: the download failed (${messageOf(error)}). Try again.`);
    }
  };
  const train = (): Promise<void> =>
    begin("starting", async (signal) => {
      if (!source || !table) return;
      const job = { ...source, label, ...optionsOf(settings, table.columns) };
      const result = await runJob("trainTable", job, signal, setProgress);
      const engine = await loadEngine(result.bytes);
      if (!signal.aborted) setTrained({ ...result, engine });
    });
  const cancel = (): void => {
    freshSignal();
    setProgress(undefined);
    setCancelled(true);
  };

  return (
    <>
      <Notice>{fault}</Notice>
      <div class="card panel">
        <section class={source ? "picker" : "picker empty"} aria-label="File">
          <div>
            <h2>
              <bdi>{source ? source.file.name : "Drop a CSV here"}</bdi>
            </h2>
            <p class="hint">
              {table
                ? `${count(table.rowCount)} rows, ${count(table.columns.length)} columns`
                : "Or TSV, xlsx, JSON, JSONL or Parquet, with a column that holds the right answers."}
            </p>
          </div>
          <div class="row">
            {source && isWorkbook(source.file) && (
              <Setting
                name="sheet"
                value={source.sheet}
                disabled={Boolean(progress)}
                onChange={(sheet) => open(source.file, source.encoding, sheet || undefined)}
              />
            )}
            {source && !isWorkbook(source.file) && (
              <label class="field">
                Encoding
                <select
                  value={source.encoding}
                  onChange={({ currentTarget }) => open(source.file, currentTarget.value)}
                >
                  {ENCODINGS.map((name) => (
                    <option key={name}>{name}</option>
                  ))}
                </select>
              </label>
            )}
            <FileButton primary={!source} onFile={open}>
              Choose a file
            </FileButton>
            <button type="button" class="button" onClick={openSample}>
              Use sample tickets
            </button>
          </div>
        </section>
        {table && <Preview table={table} label={label} />}
        {table && <MoreSettings settings={settings} disabled={Boolean(progress)} onChange={setSettings} />}
        {(table || progress) && (
          <section class="row settings" aria-label="Training">
            {table && (
              <>
                <label class="field">
                  Label
                  <select
                    value={label}
                    disabled={Boolean(progress)}
                    onChange={({ currentTarget }) => setLabel(currentTarget.value)}
                  >
                    {table.columns.map((column) => (
                      <option key={column} value={column}>
                        {column}
                      </option>
                    ))}
                  </select>
                </label>
                <Setting
                  name="type"
                  value={settings.type}
                  disabled={Boolean(progress)}
                  onChange={(type) => setSettings({ ...settings, type })}
                />
              </>
            )}
            <TrainButton isRunning={Boolean(progress)} hasResult={Boolean(trained)} onTrain={train} onCancel={cancel} />
            {progress ? (
              <ProgressBar {...progress} />
            ) : (
              <p class="hint" role="status">
                {cancelled ? "Cancelled." : trained && "Trained."}
              </p>
            )}
          </section>
        )}
      </div>
      {trained && table && <Outcome trained={trained} table={table} />}
    </>
  );
}
