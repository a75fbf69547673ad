// Finds the package's own files. A bundler moves the code away from them, and would try to bundle whatever
// `new URL(path, import.meta.url)` names.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { version } from "../base/version.js";

/** The folder of this module, or of the bundle that holds it. In a CommonJS bundle, `import.meta` may be empty. */
function ownFolder(): string {
  const url: string | undefined = import.meta.url;
  if (url?.startsWith("file:")) return dirname(fileURLToPath(url));
  return typeof __dirname === "string" ? __dirname : process.cwd();
}

/** Another version's workers and models may not suit this code. */
function isThisPackage(folder: string): boolean {
  try {
    const found = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    return found.name === "skycmd" && found.version === version;
  } catch {
    return false;
  }
}

function* candidates(): Generator<string> {
  const own = ownFolder();
  yield dirname(dirname(own));
  for (const start of [own, process.cwd()]) {
    for (let folder = start, below = ""; folder !== below; below = folder, folder = dirname(folder)) {
      yield join(folder, "node_modules", "skycmd");
    }
  }
}

/** The path of a file or folder of the package, unless this is a bundle with no skycmd installed near it. */
export function packageFile(name: string): string | undefined {
  for (const folder of candidates()) {
    const path = join(folder, name);
    if (isThisPackage(folder) && existsSync(path)) return path;
  }
  return undefined;
}
