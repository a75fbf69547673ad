// Builds the site into dist/playground. It imports skycmd by name, as any user's app would, so `tsc` has to run first.
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Engine } from "skycmd";
import { defineConfig, type Plugin } from "vite";
import { manualFiles } from "./manual.js";
import { gamesOf, type Manifest } from "./src/manifest.js";

const MODELS = new URL("../models/", import.meta.url);
const FONTS = ["geist", "geist-mono"];

/** The page may reach its own site and nothing else, and runs no script but its own. */
const POLICY = [
  "default-src 'self'",
  "script-src 'self' 'wasm-unsafe-eval'",
  "worker-src 'self' blob:",
  "style-src 'self' 'unsafe-inline'",
  "base-uri 'none'",
  "form-action 'none'",
].join("; ");

async function siteFiles(): Promise<Map<string, string | Uint8Array>> {
  const files = manualFiles();
  const manifest: Manifest = { version: 1, models: [] };
  for (const file of readdirSync(MODELS).filter((name) => name.endsWith(".gguf"))) {
    const bytes = readFileSync(new URL(file, MODELS));
    const games = gamesOf(await Engine.load(bytes));
    manifest.models.push({ name: file.slice(0, -".gguf".length), file: `models/${file}`, games });
    files.set(`models/${file}`, bytes);
  }
  // The default for a game is the first that plays it: the newest family, and in it the model with the fewest games.
  const family = (name: string): string => name.split("-")[0];
  manifest.models.sort((a, b) => family(b.name).localeCompare(family(a.name)) || a.games.length - b.games.length);
  files.set("manifest.json", JSON.stringify(manifest));
  for (const font of FONTS) {
    const folder = createRequire(import.meta.url).resolve(`@fontsource-variable/${font}/package.json`);
    files.set(`licenses/${font}.txt`, readFileSync(folder.replace(/package\.json$/, "LICENSE")));
  }
  return files;
}

const site: Plugin = {
  name: "skycmd-site",
  async generateBundle() {
    for (const [fileName, source] of await siteFiles()) this.emitFile({ type: "asset", fileName, source });
  },
  async configureServer({ middlewares }) {
    const files = await siteFiles();
    middlewares.use(({ url = "" }, response, next) => {
      if (files.has(url.slice(1))) response.end(files.get(url.slice(1)));
      else next();
    });
  },
  transformIndexHtml: () => [{ tag: "meta", attrs: { "http-equiv": "Content-Security-Policy", content: POLICY } }],
};

/** A part that loaded only when it was needed would be missing once the connection has dropped. */
const output = { codeSplitting: false };

export default defineConfig({
  base: "./",
  logLevel: "warn",
  plugins: [site],
  worker: { format: "es", rolldownOptions: { output } },
  build: {
    outDir: "../dist/playground",
    emptyOutDir: true,
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    rolldownOptions: { output, checks: { bundlerTimings: false } },
    license: { fileName: "licenses/code.md" },
  },
});
