import { nameOptions } from "skycmd";
import { nameAsControl } from "../control-names.js";
import { messageOf } from "../format.js";
import { JOBS } from "./jobs.js";

nameOptions(nameAsControl);

addEventListener(
  "message",
  async ({ data: { name, input } }: MessageEvent<{ name: keyof typeof JOBS; input: never }>) => {
    try {
      postMessage({ result: await JOBS[name](input, (news) => postMessage({ news })) });
    } catch (error) {
      const lacksWasm = error instanceof ReferenceError && typeof WebAssembly === "undefined";
      postMessage({ fault: lacksWasm ? "this browser has no WebAssembly. Turn it on." : messageOf(error) });
    }
  },
);
