import type { JSX } from "preact";
import { useId } from "preact/hooks";
import type { Input } from "./draft.js";

function hintFor({ kind, unit, decimal, date_order, has_time }: Input): string {
  if (kind === "number") return `${decimal === "comma" ? "1.234,5" : "1234.5"} ${unit ?? ""}`;
  if (kind === "list") return "Items, with commas between";
  if (kind !== "date") return kind === "text" ? "Type a text" : "";
  return { dmy: "31/01/2024", mdy: "01/31/2024", iso: "2024-01-31" }[date_order ?? "iso"] + (has_time ? " 09:30" : "");
}

interface FieldProps {
  input: Input;
  value: string;
  /** Values of this column in the table. */
  seen: readonly string[];
  onType(value: string): void;
}

/** Every field is typed as a cell would be, and the model reads it as it read the table. */
export function Field({ input, value, seen, onType }: FieldProps): JSX.Element {
  const { name, kind, categories = [] } = input;
  const listId = useId();
  const isLong = kind === "text" || kind === "list";
  const shared = {
    value,
    placeholder: hintFor(input),
    onInput: (event: { currentTarget: { value: string } }) => onType(event.currentTarget.value),
  };
  const spellings = new Map([...categories, ...seen].filter(Boolean).map((text) => [text.toLowerCase(), text]));
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: both branches are controls
    <label class={isLong ? "field stacked wide" : "field stacked"}>
      <bdi>{name}</bdi>
      {isLong ? <textarea rows={2} dir="auto" {...shared} /> : <input dir="auto" list={listId} {...shared} />}
      {kind === "category" && (
        <datalist id={listId}>
          {[...spellings.values()].map((category) => (
            <option key={category} value={category} />
          ))}
        </datalist>
      )}
    </label>
  );
}
