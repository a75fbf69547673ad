import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { asksFor, CONTROLS } from "../control-names.js";
import { EXAMPLES, exampleLink } from "../examples.js";
import { counted } from "../format.js";
import { FileButton, Menu, Notice } from "../parts/controls.js";
import { siteFile } from "../site-file.js";
import type { TableModel } from "./model.js";
import { ENCODINGS, EncodingMenu, HeaderBox } from "./settings.js";
import { labelsIn, type Source } from "./setup.js";
import { loadSetup } from "./storage.js";
import type { useTable } from "./use-table.js";

type FileBarProps = ReturnType<typeof useTable> & { models: readonly TableModel[] };

/** The tables, besides the open one, that have labels or a model. */
function OtherTables({ opened, labelled, models, open }: FileBarProps): JSX.Element | null {
  const others = useMemo(() => {
    const found = new Map(
      models
        .filter(({ table }) => !table.source.example)
        .map(({ table }): [string, [Source, string]] => [table.key, [table.source, "a model"]]),
    );
    for (const [key, source] of labelled) {
      const labelling = loadSetup(key)?.labelling;
      if (labelling) found.set(key, [source, counted(labelsIn(labelling), "label")]);
    }
    return [...found].filter(([key]) => key !== opened?.table.key);
  }, [opened?.table, labelled, models]);
  return others.length === 0 ? null : (
    <section class="row others" aria-label="Your other tables">
      <span class="hint">Go back to</span>
      {others.map(([key, [source, work]]) => (
        <button type="button" class="button" key={key} onClick={() => open(source)}>
          <bdi>{[source.file.name, source.sheet ?? []].flat().join(", ")}</bdi> <small>{work}</small>
        </button>
      ))}
    </section>
  );
}

export function FileBar(props: FileBarProps): JSX.Element {
  const { picked, opened, reading, open } = props;
  const [encoding] = ENCODINGS;
  const { source, sheets = [] } = picked ?? {};
  // A file of one row has no rows under a header, so the message about that needs the box too.
  const header = source?.header ?? opened?.table.header ?? (reading.fault.includes("has no rows") || undefined);
  const { rowCount = 0, columns = [], isRequests } = opened?.table ?? {};
  const size =
    opened &&
    (isRequests ? counted(rowCount, "request") : `${counted(rowCount, "row")}, ${counted(columns.length, "column")}`);
  const formats =
    "It may be CSV, TSV, xlsx, JSON, JSONL, Parquet or a log. If it has no labels yet, you can give them here.";
  const openSample = () => open(siteFile(EXAMPLES[0].url, EXAMPLES[0].file).then((file) => ({ file, encoding })));
  return (
    <section class="card padded stack" aria-label="File">
      <div class={source ? "picker" : "picker empty"}>
        <div>
          <h2>
            <bdi>{source ? source.file.name : "Drop a table here"}</bdi>
          </h2>
          <p class="hint">{reading.progress ? "Reading the file…" : source ? size : formats}</p>
          {source && header !== undefined && (
            <HeaderBox value={header} onPick={(own) => open({ ...source, header: own }, sheets)} />
          )}
        </div>
        <div class="row">
          {source && sheets.length > 1 && (
            <Menu
              label={CONTROLS.sheet}
              value={source.sheet ?? ""}
              options={sheets.map((name) => [name, name])}
              onPick={(sheet) => open({ ...source, sheet, header: undefined }, sheets)}
            />
          )}
          {source && (source.encoding !== encoding || asksFor(reading.fault, "encoding")) && (
            <EncodingMenu value={source.encoding} onPick={(own) => open({ ...source, encoding: own })} />
          )}
          <FileButton primary={!source} onFile={(file) => open({ file, encoding })}>
            Choose a file
          </FileButton>
          <button type="button" class="button" onClick={openSample}>
            Use sample tickets
          </button>
        </div>
        {!source && (
          <p class="row hint">
            Or an example:
            {EXAMPLES.map(({ name, tab }) => (
              <a key={name} href={exampleLink(name)}>
                {tab}
              </a>
            ))}
          </p>
        )}
      </div>
      <Notice>{reading.fault}</Notice>
      {!reading.progress && <OtherTables {...props} />}
    </section>
  );
}
