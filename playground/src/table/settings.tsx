import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { asksFor, CONTROLS, MENUS } from "../control-names.js";
import { Menu } from "../parts/controls.js";
import type { Settings } from "./setup.js";

type Name = keyof Settings;

const OF_LABELS: Name[] = ["type", "trueValue", "levels"];
const OF_ROWS: Name[] = ["dateOrder", "decimal", "na", "split", "time"];
const EXAMPLES: Settings = { trueValue: "spam", levels: "low, medium, high", na: "NA, unknown" };

export const ENCODINGS = ["utf-8", "windows-1252", "utf-16le", "shift_jis", "gbk", "windows-1251"];

export const EncodingMenu = (props: { value: string; onPick(encoding: string): void }): JSX.Element => (
  <Menu label={CONTROLS.encoding} options={ENCODINGS.map((name) => [name, name])} {...props} />
);

export const HeaderBox = ({ value, onPick }: { value: boolean; onPick(header: boolean): void }): JSX.Element => (
  <label class="field tick">
    <input type="checkbox" checked={value} onChange={() => onPick(!value)} />
    First row is a header
  </label>
);

/** A control that a message has asked for stands beside that message, and stays there. The others are folded away. */
export function useSettingNames(messages: string, hasOwnLabels: boolean): { asked: Name[]; others: Name[] } {
  const asked = useRef(new Set<Name>()).current;
  const names = hasOwnLabels ? [...OF_LABELS, ...OF_ROWS] : OF_ROWS;
  for (const name of names) if (asksFor(messages, name)) asked.add(name);
  return { asked: names.filter((name) => asked.has(name)), others: names.filter((name) => !asked.has(name)) };
}

interface SettingFieldsProps {
  names: Name[];
  /** For the menu of the time column. */
  columns?: string[];
  settings: Settings;
  onChange(settings: Settings): void;
}

export function SettingFields({ names, columns = [], settings, onChange }: SettingFieldsProps): JSX.Element | null {
  const field = (name: Name): JSX.Element => {
    const set = (value: string): void => {
      // A time column and random rows rule each other out.
      const other = name === "time" && value ? { split: "time" } : name === "split" && value !== "time" && { time: "" };
      onChange({ ...settings, ...other, [name]: value });
    };
    const menu =
      name === "time"
        ? columns.map((column): [string, string] => [column, column])
        : MENUS[name] && Object.entries(MENUS[name]);
    return menu ? (
      <Menu
        key={name}
        label={CONTROLS[name]}
        value={settings[name] ?? ""}
        options={[["", "Work it out"], ...menu]}
        onPick={set}
      />
    ) : (
      <label key={name} class="field">
        {CONTROLS[name]}
        {/* What is typed must outlast a redraw, though it only counts once the field is left. */}
        <input
          type="text"
          defaultValue={settings[name]}
          placeholder={EXAMPLES[name]}
          onChange={({ currentTarget }) => set(currentTarget.value.trim())}
        />
      </label>
    );
  };
  return names.length > 0 ? <div class="fields settings">{names.map(field)}</div> : null;
}
