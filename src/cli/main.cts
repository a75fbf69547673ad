#!/usr/bin/env node
// `ask` runs from a CommonJS bundle, and this file is CommonJS too. That spares Node the start of its module loader and the
// linking of our modules, which is a quarter of the command's time (114 against 154 ms of CPU).
if (process.argv[2] === "ask") require("../ask/run.cjs");
else void import("./run.js");
