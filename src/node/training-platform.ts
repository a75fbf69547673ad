import { platform } from "../base/platform.js";
import { openPool } from "./pool.js";

/** Apart from what `index.node.ts` offers, so that a program that only asks neither loads nor bundles this. */
export function offerTraining(): void {
  platform.openPool = openPool;
  platform.loadSimulator = async (url) => (await import("./simulator/simulator.js")).loadSimulator(url);
  platform.findEncoder = async (name, options) => (await import("./encoders.js")).findEncoderInNode(name, options);
}
