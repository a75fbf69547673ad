#!/usr/bin/env node
// `ask` runs from a CommonJS bundle, and this file is CommonJS too. That spares Node the start of its module loader and the
// linking of our modules, which is a quarter of the command's time (114 against 154 ms of CPU). `train` saves as much in each
// of its threads. A game cannot use a bundle, as it imports the package's own modules.
const [command, ...flags] = process.argv.slice(2);
if (command === "ask") require("../ask/run.cjs");
else if (command === "train" && !flags.some((flag) => flag.startsWith("--game"))) require("../train-files/run.cjs");
else void import("./run.js");
