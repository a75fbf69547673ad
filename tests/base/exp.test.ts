import fc from "fast-check";
import { expect, test } from "vitest";
import { expNegative } from "../../src/base/statistics.js";

test("the quick exponential is within 1e-14 of the standard one", () => {
  fc.assert(
    fc.property(fc.integer({ min: 0, max: 45e6 }), (millionths) => {
      const x = -millionths / 1e6;
      expect(Math.abs(expNegative(x) / Math.exp(x) - 1)).toBeLessThan(1e-14);
    }),
    { numRuns: 3000 },
  );
  expect([0, -1e4, -Infinity, Number.NaN].map(expNegative)).toEqual([1, 0, 0, Number.NaN]);
});
