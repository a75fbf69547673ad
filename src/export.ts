export { type Exported, type ExportOptions, type ExportTarget, exportModel } from "./export/export-model.js";
