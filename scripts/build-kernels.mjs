// Compiles src/kernels/assembly twice, and inlines the bytes so that no bundler has a file to find.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import asc from "assemblyscript/asc";

const FLAGS = "-O3 --noAssert --runtime stub --importMemory --noExportMemory --maximumMemory 32768".split(" ");
const FEATURES = { simd128: "simd", relaxed: "simd,relaxed-simd" };

async function compile(features) {
  let binary;
  const args = ["src/kernels/assembly/index.ts", "--outFile", "kernels.wasm", "--enable", features, ...FLAGS];
  const writeFile = (_name, bytes) => {
    binary = Buffer.from(bytes);
  };
  const { error, stderr } = await asc.main(args, { writeFile });
  if (error) throw new Error(stderr.toString());
  return binary;
}

/** The place of the imported memory's flags, which follow the import's two names and its kind. */
function sharedFlagAt(binary) {
  const memoryImport = "\x03env\x06memory\x02";
  const found = binary.indexOf(memoryImport);
  if (found < 0) throw new Error("the kernels import no memory");
  return found + memoryImport.length;
}

/** Each export's signature, in TypeScript's types. */
function signatures() {
  const source = (name) => readFileSync(`src/kernels/assembly/${name}.ts`, "utf8");
  return [...source("index").matchAll(/\{([^}]*)\} from "\.\/(\w+)"/g)].flatMap(([, names, file]) =>
    names.match(/\w+/g).map((name) => {
      const [signature] = new RegExp(`(?<=export function )${name}\\([^)]*\\): \\w+`).exec(source(file));
      const typed = signature.replace(/\b(usize|i32|f32)\b/g, "number").replace(/\bbool\b/g, "boolean");
      return `${typed.replace(/\s+/g, " ")};`;
    }),
  );
}

const binaries = {};
for (const [build, features] of Object.entries(FEATURES)) binaries[build] = await compile(features);
const table = (toValue) =>
  JSON.stringify(Object.fromEntries(Object.entries(binaries).map(([build, binary]) => [build, toValue(binary)])));

writeFileSync(
  "src/kernels/binaries.generated.ts",
  `// Written by scripts/build-kernels.mjs.
export const BINARIES: Record<"simd128" | "relaxed", string> = ${table((binary) => binary.toString("base64"))};
export const SHARED_FLAG_AT = ${table(sharedFlagAt)};
export interface Kernels { ${signatures().join(" ")} }
`,
);
rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
writeFileSync("dist/kernels.wasm", binaries.simd128);
