import type { OptionNamer } from "../../base/option-names.js";

/** The options whose flag is not their own name in kebab case. */
const FLAGS = new Map([
  ["kinds", "kind"],
  ["trueValue", "true"],
]);

export const nameAsFlag: OptionNamer = (name, value) => {
  const flag = FLAGS.get(name) ?? name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
  return value === undefined ? `--${flag}` : `--${flag} ${value}`;
};
