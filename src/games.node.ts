export * from "./games.js";
export { loadSimulator } from "./node/simulator/simulator.js";
