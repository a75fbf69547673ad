#!/usr/bin/env node
// Node takes longer to link our many modules than `ask` takes to run, and a tenth as long as most training. So the build
// also bundles those commands as CommonJS, and this file is CommonJS too, which spares Node the start of its module loader.
const [command, ...flags] = process.argv.slice(2);
if (command === "ask") require("../ask/run.cjs");
// A user's game imports the package, and has to get the same copy that runs it.
else if (command === "train" && !flags.some((flag) => flag.startsWith("--game"))) require("../cjs/run.cjs");
else void import("./run.js");
