import "./index.node.js";

export { toNodeListener } from "./node/listener.js";
export * from "./server.js";
