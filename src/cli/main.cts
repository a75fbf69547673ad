#!/usr/bin/env node
// Scripts call `ask` once for each answer, and Node takes longer to link its many modules than to run them. So the build
// also bundles them as CommonJS, and this file is CommonJS too, which spares Node the start of its module loader.
if (process.argv[2] === "ask") require("../ask/run.cjs");
else void import("./run.js");
