// "#csv-parse" is this module or its twin for Node. Turbopack cannot map such a name straight to another package.
export { type Options, Parser } from "csv-parse/browser/esm";
export { parse } from "csv-parse/browser/esm/sync";
