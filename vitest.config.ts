import { join } from "node:path";
import { defineConfig } from "vitest/config";

// Tests name modules in src/ and get them as tests/support/build.ts has just compiled them. Node runs those itself, several
// times faster than Vitest's runner, and so can worker threads and the command line.
const built = { find: /^(\.\.\/)+src\//, replacement: `${join(import.meta.dirname, "dist")}/` };

const project = (name: string, files: string, setupFiles: string[] = []) => ({
  resolve: { alias: [built] },
  test: {
    name,
    include: [files],
    setupFiles,
    // The quick tests share each worker's loaded and compiled code.
    isolate: name !== "unit",
    server: { deps: { external: [/\/dist\//] } },
    // Several tests train a model, and some run on slow machines. No test asserts a time.
    testTimeout: 240_000,
    hookTimeout: 240_000,
  },
});

export default defineConfig({
  test: {
    maxWorkers: 2,
    globalSetup: ["tests/support/build.ts"],
    forceRerunTriggers: ["**/src/**"],
    projects: [
      project("unit", "tests/{*,!(package|browser|pretrained|interop|training)/**/*}.test.ts", [
        "tests/support/setup.ts",
      ]),
      // These train for minutes.
      project("training", "tests/training/*.test.ts", ["tests/support/setup.ts"]),
      // These install from the npm registry.
      project("package", "tests/package/*.test.ts"),
      // These download the real encoders.
      project("pretrained", "tests/pretrained/*.test.ts", ["tests/support/setup.ts"]),
      // These need Python and C compilers.
      project("interop", "tests/interop/*.test.ts", ["tests/support/setup.ts"]),
      // These need Chromium and Firefox.
      project("browser", "tests/browser/*.test.ts"),
    ],
  },
});
