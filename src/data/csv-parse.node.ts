export { type Options, Parser } from "csv-parse";
export { parse } from "csv-parse/sync";
