import "./index.node.js";
import { setEncoderFinder } from "./encoders/hub.js";
import { findEncoderInNode } from "./node/encoders.js";
import { openPool } from "./node/pool.js";
import { allowSimulators } from "./node/simulator/loader.js";
import { setPoolOpener } from "./train/run.js";

setPoolOpener(openPool);
allowSimulators();
setEncoderFinder(findEncoderInNode);

export * from "./train.js";
