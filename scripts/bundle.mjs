// Adds to tsc's output the parts of the package that are bundles.
import { chmodSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "rolldown";

const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
const JSONC = "dist/schema/jsonc.js";

function licenceOf(library) {
  const folder = join("node_modules", library);
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `/*! ${library}\n${readFileSync(join(folder, file), "utf8")}*/`;
}

function licences({ moduleIds }) {
  const libraries = moduleIds.flatMap((id) => {
    const path = id.replaceAll("\\", "/");
    if (path.endsWith(JSONC)) return ["jsonc-parser"];
    return /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? [];
  });
  return [...new Set(libraries)].map(licenceOf).join("\n");
}

function commonJs(dir, options) {
  rmSync(dir, { recursive: true, force: true });
  const names = { entryFileNames: "[name].cjs", chunkFileNames: "[name].cjs" };
  const output = { dir, ...names, format: "cjs", comments: false, postFooter: licences };
  return build({ platform: "node", ...options, output });
}

// src/schema/jsonc.ts says why.
await build({
  input: JSONC,
  resolve: { mainFields: ["module"] },
  output: { file: JSONC, comments: false, postFooter: licences },
});

// The command line as far as `skycmd ask` needs it, in as few files as can be. src/cli/main.cts says why.
await commonJs("dist/ask", { input: "./dist/cli/run.js", external: /^\.\.\/commands\/(?!ask\.js)/ });

// The same for `skycmd train` on files, with a worker of its own.
await commonJs("dist/train-files", {
  input: ["./dist/cli/run.js", "./dist/node/worker.js"],
  external: /^\.\.\/commands\/(?!train\.js)|\/(train-games|simulator|rollout|collect)\.js$|^undici$/,
  plugins: {
    name: "own-worker",
    transform: (code) => code.replace('"dist/node/worker.js"', '"dist/train-files/worker.cjs"'),
  },
});
chmodSync("dist/cli/main.cjs", 0o755);

// The entry points for Jest, which cannot require an ES module. Of the loaders that set the "node-addons" condition, it
// alone lacks "module-sync", and bundlers set no "node-addons". So all others share one copy between import and require.
const entries = Object.values(exports).filter((entry) => entry["node-addons"]);
await commonJs("dist/cjs", {
  input: entries.map((entry) => entry["node-addons"]["module-sync"]),
  // Hono and undici are large and have CommonJS builds. Any other library is copied in, as it may have none.
  external: /^(hono|undici|@hono\/node-server)(\/|$)/,
});
