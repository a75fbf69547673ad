import { defineConfig } from "vitest/config";

// Several tests train a model, and some run on slow machines. No test asserts a time.
const timeouts = { testTimeout: 240_000, hookTimeout: 240_000 };

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      { test: { name: "unit", include: ["tests/*.test.ts"], setupFiles: ["tests/support/setup.ts"], ...timeouts } },
      // These install from the npm registry.
      { test: { name: "package", include: ["tests/package/*.test.ts"], ...timeouts } },
      // These need Chromium.
      { test: { name: "browser", include: ["tests/browser/*.test.ts"], ...timeouts } },
    ],
  },
});
