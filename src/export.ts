export {
  type Exported,
  type ExportOptions,
  type ExportTarget,
  encodeState,
  exportModel,
} from "./export/export-model.js";
