// Needs a Python with PyTorch: Debian's python3-torch, or one that TORCH_PYTHON names.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { valuesOf } from "../../src/encoders/tensors.js";
import { tinyCrossEncoder, tinyEncoder } from "../support/encoder.js";
import { STARTS, startTuner } from "../support/tuning.js";

const RATE = 1e-3;

// Adam's first step is only the gradient's signs, so the sizes show in the later ones.
test.each([
  ["a sentence encoder", 1, tinyEncoder()],
  ["a sentence encoder", 4, tinyEncoder()],
  ["a cross-encoder", 4, tinyCrossEncoder(3)],
])("%s changes in %i steps as it does in PyTorch", async (_, steps, files) => {
  const { tuner, head, batch } = await startTuner(files, 2);
  const before = tuner.encoder();
  const job = {
    ...{ config: before.config, starts: STARTS, rate: RATE, steps },
    batch: batch.map(({ ids, targets }) => ({ ids, targets: [...targets] })),
    tensors: {
      ...Object.fromEntries([...before.tensors].map(([name, tensor]) => [name, [tensor.shape, [...valuesOf(tensor)]]])),
      "head.weight": [[32, -1], [...head.weight]],
      "head.bias": [[32], [...head.bias]],
    },
  };
  const [python, script] = [process.env.TORCH_PYTHON ?? "/usr/bin/python3", join(import.meta.dirname, "bert_steps.py")];
  const theirs = JSON.parse(execFileSync(python, [script], { input: JSON.stringify(job), maxBuffer: 2 ** 26 }));

  for (let step = 1; step <= steps; step++) await tuner.step(batch, RATE, step);
  for (const [name, tensor] of tuner.encoder().tensors) {
    const [old, ours] = [valuesOf(before.tensors.get(name)), valuesOf(tensor)];
    const distanceTo = (others) => Math.sqrt(ours.reduce((total, value, at) => total + (value - others[at]) ** 2, 0));
    if (name.includes("_embeddings")) expect(ours, name).toEqual(old);
    // A key's bias changes no attention weight, so its gradient is rounding noise.
    else if (!name.endsWith("key.bias")) expect(distanceTo(theirs[name]) / distanceTo(old), name).toBeLessThan(0.005);
  }
});
