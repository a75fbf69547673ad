import { setPairerCompiler } from "./models/runtime.js";
import { setModelReader } from "./models/source.js";
import { readModelAt } from "./node/models.js";
import { compilePairer } from "./node/pairer.js";

setModelReader(readModelAt);
setPairerCompiler(compilePairer);

export * from "./index.js";
