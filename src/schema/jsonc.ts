// The build copies these functions into this module, since bundlers cannot follow the UMD build that their package names.
export { printParseErrorCode, visit } from "jsonc-parser";
