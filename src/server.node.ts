import "./index.node.js";

export { toNodeListener } from "./node/serve/listener.js";
export * from "./server.js";
