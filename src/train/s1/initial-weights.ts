import { createRandom, type Random, uniform } from "../../base/random.js";
import type { S1Definition } from "../../models/s1/definition.js";
import { type S1Shape, sizesOf, tensorAxes, valueCount } from "../../models/s1/shape.js";
import { BYTE_SYMBOLS } from "../../models/s1/tokenizer.js";
import type { Weights } from "../../models/tensors.js";

const TABLE_SPREAD = 0.3;
/** Small, so that each block starts close to doing nothing. */
const OUTPUT_SPREAD = 0.4;
const CONSTANT = 3;
const LOOK = 0.9;
const LOOKING_PAIRS = 10;
/** The slowest and the fastest wave along the numbers, in radians a unit. */
const WAVES = [0.02, 0.6];

/**
 * Numbers start on smooth waves, so that what is learned of one carries to its neighbours. Digits with no space before
 * them mostly follow a minus sign, and take the other side.
 */
function orderNumbers(table: Float32Array, tokens: readonly string[], width: number, random: Random): void {
  const waves = Array.from({ length: width }, () => ({
    rate: WAVES[0] * (WAVES[1] / WAVES[0]) ** random(),
    phase: uniform(random, 0, 2 * Math.PI),
    level: uniform(random, -1, 1),
  }));
  tokens.forEach((token, id) => {
    const isSpaced = token.startsWith(BYTE_SYMBOLS[32]);
    const digits = isSpaced ? token.slice(1) : token;
    if (!/^(0|[1-9]\d{0,2})$/.test(digits)) return;
    const value = isSpaced ? Number(digits) : -Number(digits);
    for (const [channel, { rate, phase, level }] of waves.entries())
      table[id * width + channel] = TABLE_SPREAD * (level + 1.2 * Math.cos(rate * value + phase));
  });
}

/**
 * The first layer starts out looking at the next token, which is how a marker learns its option and a key its value.
 * Two channels are the same in every token, and queries and keys read them into RoPE's fastest pairs, one position apart.
 */
function lookAhead(table: Float32Array, qkv: Float32Array, { width, heads, globalBase }: S1Shape): void {
  for (let row = 0; row < table.length; row += width)
    table.set([CONSTANT * TABLE_SPREAD, -CONSTANT * TABLE_SPREAD], row);
  const half = width / heads / 2;
  const read = (output: number, strength: number): void =>
    qkv.fill(0, output * width, (output + 1) * width).set([strength, -strength], output * width);
  for (let pair = 0; pair < LOOKING_PAIRS; pair++) {
    const turn = globalBase ** (-pair / half);
    read(pair, LOOK);
    read(half + pair, 0);
    read(width + pair, LOOK * Math.cos(turn));
    read(width + half + pair, -LOOK * Math.sin(turn));
  }
}

export function initialWeights(definition: S1Definition, seed: number): Weights {
  const random = createRandom(seed, 0);
  const weights = new Map<string, Float32Array>();
  for (const [name, axes] of tensorAxes(definition.shape)) {
    const values = new Float32Array(valueCount(axes));
    const gain = /(_output|_down|\.output)\./.test(name) ? OUTPUT_SPREAD : 1;
    const reach = Math.sqrt(3) * (name.startsWith("token_") ? TABLE_SPREAD : gain / Math.sqrt(sizesOf(axes)[1]));
    if (axes.length === 2) for (const index of values.keys()) values[index] = uniform(random, -reach, reach);
    else if (name.endsWith(".weight")) values.fill(1);
    weights.set(name, values);
  }
  const table = weights.get("token_embd.weight") as Float32Array;
  orderNumbers(table, definition.table.tokens, definition.shape.width, random);
  lookAhead(table, weights.get("blk.0.attn_qkv.weight") as Float32Array, definition.shape);
  return weights;
}
