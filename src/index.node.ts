import { setModelReader } from "./models/source.js";
import { readModelAt } from "./node/models.js";

setModelReader(readModelAt);

export * from "./index.js";
