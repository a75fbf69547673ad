import type { OptionNamer } from "skycmd";

/** What the table page calls the control for each option of the library. */
export const CONTROLS: Record<string, string> = {
  label: "Column to predict",
  type: "Kind of answer",
  encoding: "Encoding",
  sheet: "Sheet",
  dateOrder: "Date order",
  decimal: "Decimal mark",
  inputs: "Columns",
  kinds: "Columns",
  targetAccuracy: "Target accuracy",
  trueValue: "True value",
  levels: "Levels",
  na: "Words for no value",
  encoder: "Encoder",
  split: "Rows to measure on",
  time: "Time column",
  unknownShare: "Other subjects",
  compare: "Compared columns",
  open: "Options",
  question: "Wording",
};

/** The values of the controls that are menus, with what the page calls each. */
export const MENUS: Record<string, Record<string, string>> = {
  type: { choice: "One of several", score: "Ordered levels", noul: "Yes or no", multi: "Several tags" },
  dateOrder: { dmy: "Day first", mdy: "Month first" },
  decimal: { point: "Point", comma: "Comma" },
  split: { random: "Random rows", time: "Later rows" },
  unknownShare: { 0: "None", 0.05: "One in twenty", 0.2: "One in five" },
  encoder: { english: "English", multilingual: "Multilingual", relevance: "Relevance of a pair" },
};

export const nameAsControl: OptionNamer = (name, value) => {
  if (name === "ignore") return "the columns that are left out, by unticking it under “Columns”";
  if (name === "multi") return nameAsControl("type", "multi");
  // The page has no control for it.
  if (!CONTROLS[name]) return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)} on the command line`;
  return `“${CONTROLS[name]}${value === undefined ? "" : `: ${MENUS[name]?.[value] ?? value}`}”`;
};

/** Whether a message tells the visitor to use this option's control. */
export const asksFor = (message: string, name: string): boolean => message.includes(`“${CONTROLS[name]}`);
