import type { OptionNamer } from "skycmd";

/** What the table page calls the control for each option of the library. */
export const CONTROLS: Record<string, string> = {
  label: "Label",
  type: "Kind",
  encoding: "Encoding",
  sheet: "Sheet",
  dateOrder: "Date order",
  decimal: "Decimal mark",
  ignore: "Columns to leave out",
  targetAccuracy: "Target accuracy",
  trueValue: "True value",
  levels: "Levels",
};

/** The values of the controls that are menus, with what the page calls each. */
export const MENUS: Record<string, Record<string, string>> = {
  type: { choice: "One of several", score: "Ordered levels", noul: "True or false" },
  dateOrder: { dmy: "Day first", mdy: "Month first" },
  decimal: { point: "Point", comma: "Comma" },
};

export const nameAsControl: OptionNamer = (name, value) =>
  `“${CONTROLS[name] ?? name}${value === undefined ? "" : `: ${MENUS[name]?.[value] ?? value}`}”`;
