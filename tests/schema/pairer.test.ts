import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { compilePairer } from "../../src/node/pairer.js";

const AWKWARD = ["__proto__", "constructor", "2", "10", "", '"};throw 1;{"', "\u2028", "\ud800", "\\"];

test("a compiled pairer makes the object that Object.fromEntries does, whatever the keys", () => {
  const key = fc.oneof(fc.constantFrom(...AWKWARD), fc.string({ unit: "binary" }));
  fc.assert(
    fc.property(fc.uniqueArray(key, { minLength: 8, maxLength: 127, size: "max" }), (keys) => {
      const pair = compilePairer(keys);
      const values = keys.map((_, index) => index / 8);
      const first = pair(values);
      pair(values.map(() => -1));
      expect(Object.entries(first)).toEqual(
        Object.entries(Object.fromEntries(keys.map((key, at) => [key, values[at]]))),
      );
      expect(Object.getPrototypeOf(first)).toBe(Object.prototype);
    }),
  );
});

test("where code from strings is forbidden, a model of many options answers all the same", () => {
  const program = `
    import { trainRows } from "skycmd/train";
    const rows = Array.from({ length: 100 }, (_, row) => ({ text: "about " + "abcdefghij"[row % 10].repeat(4), label: "l" + (row % 10) }));
    const { engine } = await trainRows(rows, { label: "label", threads: 1 });
    console.log(JSON.stringify(engine.ask("about cccc").label));`;
  const [free, strict] = [[], ["--disallow-code-generation-from-strings"]].map((flags) =>
    execFileSync(process.execPath, [...flags, "--input-type=module", "-e", program], { encoding: "utf8" }),
  );
  expect(JSON.parse(strict).choice).toBe("l2");
  expect(strict).toBe(free);
});
