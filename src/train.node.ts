import "./index.node.js";
import { openPool } from "./node/pool.js";
import { setPoolOpener } from "./train/run.js";

setPoolOpener(openPool);

export * from "./train.js";
