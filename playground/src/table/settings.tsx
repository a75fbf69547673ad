import type { JSX } from "preact";
import type { TrainRowsOptions } from "skycmd/train";
import { CONTROLS, MENUS } from "../control-names.js";

/** The text of each control, by the name of its option. An empty one leaves the option to its default. */
export type Settings = Partial<
  Record<"type" | "dateOrder" | "decimal" | "ignore" | "targetAccuracy" | "trueValue" | "levels", string>
>;

export type TableOptions = Pick<TrainRowsOptions, keyof Settings>;

const commaList = (text: string): string[] =>
  text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);

/** The library checks the values. A comma parts the names of columns, unless one has it in its own. */
export function optionsOf(settings: Settings, columns: readonly string[]): TableOptions {
  const { ignore, levels, targetAccuracy, ...texts } = settings;
  const options = Object.fromEntries(Object.entries(texts).filter(([, text]) => text)) as TableOptions;
  if (ignore) options.ignore = columns.includes(ignore) ? [ignore] : commaList(ignore);
  if (levels) options.levels = commaList(levels);
  if (targetAccuracy) options.targetAccuracy = Number(targetAccuracy.replace(",", "."));
  return options;
}

interface SettingProps {
  name: string;
  value?: string;
  hint?: string;
  disabled: boolean;
  onChange(value: string): void;
}

export function Setting({ name, value = "", hint, disabled, onChange }: SettingProps): JSX.Element {
  // What is typed must outlast a redraw, though it only counts once the field is left.
  const field = (
    <input
      type="text"
      defaultValue={value}
      placeholder={hint}
      disabled={disabled}
      onChange={({ currentTarget }) => onChange(currentTarget.value.trim())}
    />
  );
  const menu = MENUS[name] && (
    <select value={value} disabled={disabled} onChange={({ currentTarget }) => onChange(currentTarget.value)}>
      <option value="">Work it out</option>
      {Object.entries(MENUS[name]).map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is in a variable
    <label class="field">
      {CONTROLS[name]}
      {menu ?? field}
    </label>
  );
}

const MORE: [name: keyof Settings, hint?: string][] = [
  ["trueValue"],
  ["levels", "low, medium, high"],
  ["ignore", "id, notes"],
  ["targetAccuracy", "0.95"],
  ["dateOrder"],
  ["decimal"],
];

interface MoreSettingsProps {
  settings: Settings;
  disabled: boolean;
  onChange(settings: Settings): void;
}

export const MoreSettings = ({ settings, disabled, onChange }: MoreSettingsProps): JSX.Element => (
  <section>
    <details>
      <summary>Settings</summary>
      <div class="row settings">
        {MORE.map(([name, hint]) => (
          <Setting
            key={name}
            name={name}
            hint={hint}
            value={settings[name]}
            disabled={disabled}
            onChange={(value) => onChange({ ...settings, [name]: value })}
          />
        ))}
      </div>
    </details>
  </section>
);
