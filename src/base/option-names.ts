// A message names its remedy in the caller's terms: an option in a program, a flag in the shell, a control in a page.

/** From an option's name in the library, and perhaps a value for it, to the words that a message uses. */
export type OptionNamer = (name: string, value?: string | number) => string;

let namer: OptionNamer = (name, value) => `\`${name}${value === undefined ? "" : `: ${JSON.stringify(value)}`}\``;

/** Sets how all later errors and warnings on this thread name an option. */
export function nameOptions(given: OptionNamer): void {
  namer = given;
}

/** For a message: `option("dateOrder", "dmy")` is `--date-order dmy` in the shell. */
export const option: OptionNamer = (name, value) => namer(name, value);
