import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { asksFor, CONTROLS, MENUS } from "../control-names.js";
import { Menu } from "../parts/controls.js";
import type { Settings } from "./setup.js";

type Name = keyof Settings;

export const OF_LABELS: Name[] = ["type", "trueValue", "levels"];
export const OF_CELLS: Name[] = ["dateOrder", "decimal", "na"];
export const OF_TRAINING: Name[] = ["split", "time", "unknownShare"];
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
export function useSettingNames(messages: string, names: Name[]): { asked: Name[]; others: Name[] } {
  const asked = useRef(new Set<Name>()).current;
  for (const name of names) if (asksFor(messages, name)) asked.add(name);
  return { asked: names.filter((name) => asked.has(name)), others: names.filter((name) => !asked.has(name)) };
}

/** A time column goes with a split by time, and with no other. */
function impliedBy(name: Name, value: string): Settings {
  if (name === "time" && value) return { split: "time" };
  return name === "split" && value !== "time" ? { time: "" } : {};
}

interface SettingFieldsProps {
  names: Name[];
  settings: Settings;
  /** Those that may hold the time. */
  columns?: string[];
  onChange(settings: Settings): void;
}

export function SettingFields({ names, settings, columns = [], onChange }: SettingFieldsProps): JSX.Element | null {
  const field = (name: Name): JSX.Element => {
    const set = (value: string): void => onChange({ ...settings, ...impliedBy(name, value), [name]: value });
    const options =
      name === "time" ? columns.map((own) => [own, own] as const) : MENUS[name] && Object.entries(MENUS[name]);
    return options ? (
      <Menu
        key={name}
        label={CONTROLS[name]}
        value={settings[name] ?? ""}
        options={[["", "Work it out"], ...options]}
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
