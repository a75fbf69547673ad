// Whether a choice takes options that it never saw, and what it knows of its own.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { CONTROLS } from "../control-names.js";
import { messageOf } from "../format.js";
import { FileButton, Menu, Notice, Scroll } from "../parts/controls.js";
import { holdersIn, sameName } from "./row-options.js";
import { type Setup, type Table, wordingFor } from "./setup.js";
import type { Change } from "./use-table.js";

const MAX_LINES = 255;
const IN_COLUMN = "in:";

/** JSON from each name to its description, bare or as the `criteria` of a request's question. */
async function readDescriptions(file: File, labels: readonly string[]): Promise<[string, string][]> {
  const found: [string, string][] = [];
  JSON.parse(await file.text(), (key, value) => {
    const [name, text] = typeof value?.description === "string" ? [value.name ?? key, value.description] : [key, value];
    const label = labels.find((own) => sameName(own, String(name)));
    if (label !== undefined && typeof text === "string") found.push([label, text]);
    return value;
  });
  if (found.length === 0) throw new Error("it describes none of the labels");
  return found;
}

function Descriptions({ labels, setup, change }: Omit<OpenChoiceProps, "table">): JSX.Element {
  const [fault, setFault] = useState("");
  const given = new Map(setup.descriptions);
  const set = (entries: [string, string][]): void =>
    change((now) => ({ descriptions: [...new Map([...(now.descriptions ?? []), ...entries])] }));
  async function load(file: File): Promise<void> {
    try {
      set(await readDescriptions(file, labels));
      setFault("");
    } catch (error) {
      setFault(`${file.name}: ${messageOf(error)}. Give JSON such as {"${labels[0]}": "What it is for"}.`);
    }
  }
  return (
    <details class="drop-zone">
      <summary>
        Descriptions: {labels.filter((label) => given.get(label)).length} of {labels.length}
      </summary>
      <div class="stack">
        <Scroll label="Descriptions">
          <div class="lines">
            {labels.slice(0, MAX_LINES).map((label) => (
              <label class="option" key={label}>
                <bdi>{label}</bdi>
                <input
                  type="text"
                  dir="auto"
                  key={given.get(label)}
                  defaultValue={given.get(label)}
                  onChange={({ currentTarget }) => set([[label, currentTarget.value.trim()]])}
                />
              </label>
            ))}
          </div>
        </Scroll>
        <div class="row">
          <FileButton dropText="Drop JSON here to read its descriptions" onFile={load}>
            Read them from JSON
          </FileButton>
        </div>
        <Notice>{fault}</Notice>
      </div>
    </details>
  );
}

interface OpenChoiceProps {
  table: Table;
  setup: Setup;
  change: Change;
  labels: readonly string[];
}

export function OpenChoice({ table, ...props }: OpenChoiceProps): JSX.Element {
  const { setup, change, labels } = props;
  const { label, open, offered } = setup;
  const holders = table.columns.length > 2 ? holdersIn(table.columns, label) : [];
  return (
    <>
      <Menu
        label={CONTROLS.open}
        value={offered ? IN_COLUMN + offered : open ? "open" : ""}
        options={[
          ["", "Always these"],
          ["open", "May be new ones"],
          ...holders.map((name) => [IN_COLUMN + name, `Each row's own, in ${name}`] as const),
        ]}
        onPick={(picked) =>
          change({ open: picked !== "", offered: picked.startsWith(IN_COLUMN) ? picked.slice(IN_COLUMN.length) : "" })
        }
      />
      {(open || offered) && <p class="hint">The model judges a new option by its name and description.</p>}
      {offered && (
        <label class="field">
          {CONTROLS.question}
          <input
            type="text"
            key={label}
            defaultValue={wordingFor(setup)}
            title="A program must ask the model in these words"
            onChange={({ currentTarget }) => change({ wording: currentTarget.value.trim() })}
          />
        </label>
      )}
      {open && !offered && labels.length > 0 && <Descriptions {...props} />}
    </>
  );
}
