import "./index.node.js";
import { offerTraining } from "./node/training-platform.js";

offerTraining();

export * from "./train.js";
