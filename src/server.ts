export { createHandler, type Handler } from "./server/handler.js";
export type { HandlerOptions } from "./server/options.js";
