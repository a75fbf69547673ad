import type { JSX } from "preact";
import sampleUrl from "../../../examples/tickets.csv?url";
import { asksFor, CONTROLS } from "../control-names.js";
import { counted } from "../format.js";
import { FileButton, Menu, Notice } from "../parts/controls.js";
import { siteFile } from "../site-file.js";
import { ENCODINGS, EncodingMenu } from "./settings.js";
import type { useTable } from "./use-table.js";

export function FileBar({ picked, opened, reading, open }: ReturnType<typeof useTable>): JSX.Element {
  const [encoding] = ENCODINGS;
  const { source, sheets = [] } = picked ?? {};
  const size = opened && `${counted(opened.table.rowCount, "row")}, ${counted(opened.table.columns.length, "column")}`;
  const formats = "It may be CSV, TSV, xlsx, JSON, JSONL or Parquet. If it has no labels yet, you can give them here.";
  const openSample = () => open(siteFile(sampleUrl, "tickets.csv").then((file) => ({ file, encoding })));
  return (
    <section class="card padded stack" aria-label="File">
      <div class={source ? "picker" : "picker empty"}>
        <div>
          <h2>
            <bdi>{source ? source.file.name : "Drop a table here"}</bdi>
          </h2>
          <p class="hint">{reading.progress ? "Reading the file…" : source ? size : formats}</p>
        </div>
        <div class="row">
          {source && sheets.length > 1 && (
            <Menu
              label={CONTROLS.sheet}
              value={source.sheet ?? ""}
              options={sheets.map((name) => [name, name])}
              onPick={(sheet) => open({ ...source, sheet }, sheets)}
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
      </div>
      <Notice>{reading.fault}</Notice>
    </section>
  );
}
