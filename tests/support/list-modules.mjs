// With --import, writes the URL of each module that any thread loads to the file that MODULE_LIST names.
import { register } from "node:module";

const hooks = `
import { appendFileSync } from "node:fs";
export function load(url, context, next) {
  appendFileSync(${JSON.stringify(process.env.MODULE_LIST)}, url + "\\n");
  return next(url, context);
}`;
register(`data:text/javascript,${encodeURIComponent(hooks)}`);
