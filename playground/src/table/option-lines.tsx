import type { JSX } from "preact";
import type { Option } from "./setup.js";

export const BLANK: Option = { name: "", description: "" };

interface OptionLinesProps {
  options: readonly Option[];
  /** What a line's first field is called, before its number. */
  noun: string;
  minLines?: number;
  /** Says what the description is for. */
  placeholder: string;
  onOptions(options: Option[]): void;
}

/** A name and a description on each line, and always an empty line to type the next option in. */
export function OptionLines({ options, noun, minLines = 1, placeholder, onOptions }: OptionLinesProps): JSX.Element {
  const shown = [...options, ...(options.at(-1)?.name === "" ? [] : [BLANK])];
  while (shown.length < minLines) shown.push(BLANK);
  const field = (index: number, key: keyof Option, label: string, hint: string): JSX.Element => (
    <input
      type="text"
      dir="auto"
      aria-label={label}
      placeholder={hint}
      value={shown[index][key]}
      onInput={({ currentTarget }) => onOptions(shown.with(index, { ...shown[index], [key]: currentTarget.value }))}
    />
  );
  return (
    <>
      {shown.map((_, index) => (
        <div class="option" key={index}>
          {field(index, "name", `${noun} ${index + 1}`, `${noun} ${index + 1}`)}
          {field(index, "description", `Description ${index + 1}`, placeholder)}
        </div>
      ))}
    </>
  );
}
