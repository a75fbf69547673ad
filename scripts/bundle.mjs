// Bundles the command line as far as `skycmd ask` needs it. src/cli/main.cts says why.
import { chmodSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { build } from "rolldown";

const LICENCES = ["commander/LICENSE", "jsonc-parser/LICENSE.md"];
const isAmong = (ids) => (path) => ids.some((id) => id.includes(dirname(path)));
const notice = (path) => `/*! ${path}\n${readFileSync(`node_modules/${path}`, "utf8")}*/`;

await build({
  input: "./dist/cli/run.js",
  platform: "node",
  resolve: { mainFields: ["module", "main"] },
  external: (id) => /^\.\.\/commands\/(?!ask\.js)/.test(id),
  output: {
    dir: "dist/ask",
    entryFileNames: "[name].cjs",
    chunkFileNames: "[name].cjs",
    format: "cjs",
    comments: false,
    postFooter: ({ moduleIds }) => LICENCES.filter(isAmong(moduleIds)).map(notice).join("\n"),
  },
});
chmodSync("dist/cli/main.cjs", 0o755);
