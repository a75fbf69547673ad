import { platform } from "./base/platform.js";
import { readModelAt } from "./node/models.js";
import { compilePairer } from "./node/pairer.js";

platform.readModel = readModelAt;
platform.compilePairer = compilePairer;

export * from "./index.js";
