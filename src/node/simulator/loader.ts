import { setSimulatorLoader } from "../../games/builtin.js";

/** Lets a game be a program on this thread. The code that runs one is only loaded with the first. */
export function allowSimulators(): void {
  setSimulatorLoader(async (url) => (await import("./simulator.js")).loadSimulator(url));
}
