import { expect, test } from "vitest";
import { POSITION_TABLE, TOKEN_TABLE, TYPE_TABLE } from "../../src/encoders/definition.js";
import { embedder } from "../../src/encoders/network.js";
import { storeValues } from "../../src/encoders/tensors.js";

const [FIRST, LAST] = [0, 1];

test.each([
  ["a text", {}, 1, [0, 0, 0, 0, 0, 0, 0, 0]],
  ["a pair", { logits: 1 }, 2, [0, 0, 0, 0, 0, 1, 1, 1]],
  ["a pair with marks", { logits: 1, marks_shared: true }, 4, [0, 0, 0, 2, 0, 3, 1, 1]],
])("the tokens of %s get their types", (_, config, types, expected) => {
  const tensors = new Map([
    [TOKEN_TABLE, storeValues([5, 1], new Float32Array(5))],
    [POSITION_TABLE, storeValues([8, 1], new Float32Array(8))],
    [TYPE_TABLE, storeValues([types, 1], Float32Array.of(0, 1, 2, 3).slice(0, types))],
  ]);
  const rows = new Float32Array(8);
  embedder({ config: { ...config, width: 1, tokenizer: { last: LAST } }, tensors })(
    [[FIRST, 2, 2, 3, LAST, 3, 4, LAST]],
    rows,
  );
  expect([...rows]).toEqual(expected);
});
