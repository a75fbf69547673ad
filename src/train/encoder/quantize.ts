// Readies an encoder for activations of 8 bits. A few channels are far wider than the rest, and would leave those only a few
// steps. So about half of each channel's range moves into the weights, as in SmoothQuant.
import { getOrCreate } from "../../base/collections.js";
import { convertEncoder } from "../../encoders/convert.js";
import { type EncoderDefinition, KEPT_EXACT, smoothingName } from "../../encoders/definition.js";
import { startNetwork } from "../../encoders/network.js";
import { storeValues, valuesOf } from "../../encoders/tensors.js";
import { Tokenizer } from "../../encoders/tokenizer.js";
import type { Precision } from "../../gguf/precision.js";
import type { StoredTensor } from "../../gguf/read.js";
import { BACKGROUND } from "../calibrate/background.js";

/** The wide channels are much the same for any text, so these are not the user's, and the file tells nothing of those. */
const CALIBRATION_TEXTS = 24;
/** Of a channel's sums of squares. The weights have a bit less than the inputs, so they are evened out more. */
const POWERS = { inputs: -0.2, weights: 0.35 };
/** A channel that these texts hardly use may be used by others. Each counts as this much of the median one more. */
const FLOOR = 0.2;

/** Adds each column's squares to its total. */
function addSquares(totals: Float32Array, rows: Float32Array): Float32Array {
  for (let start = 0; start < rows.length; start += totals.length)
    for (let column = 0; column < totals.length; column++) totals[column] += rows[start + column] ** 2;
  return totals;
}

function powersOf(squares: Float32Array, power: number): Float32Array {
  const median = squares.toSorted()[squares.length / 2] + 1e-12;
  return squares.map((own) => (own / median + FLOOR) ** power);
}

async function smoothingsFor(encoder: EncoderDefinition): Promise<Map<string, StoredTensor>> {
  const tokenizer = new Tokenizer(encoder);
  const network = await startNetwork(encoder, tokenizer.promptLength);
  const inputs = new Map<string, Float32Array>();
  network.observe((name, rows, width) =>
    addSquares(
      getOrCreate(inputs, name, () => new Float32Array(width)),
      rows,
    ),
  );
  const texts = BACKGROUND.filter((_, index) => index % Math.ceil(BACKGROUND.length / CALIBRATION_TEXTS) === 0);
  const pairs = () => texts.flatMap((text, index) => (index % 2 ? [tokenizer.encodePair(texts[index - 1], text)] : []));
  network.encode(encoder.config.logits ? pairs() : texts.map((text) => tokenizer.encode(text)));

  const smoothings = new Map<string, StoredTensor>();
  for (const [name, squares] of inputs) {
    if (KEPT_EXACT.test(name)) continue;
    const weight = valuesOf(encoder.tensors.get(`${name}.weight`) as StoredTensor);
    const ofWeights = powersOf(addSquares(new Float32Array(squares.length), weight), POWERS.weights);
    const scales = powersOf(squares, POWERS.inputs).map((scale, column) => scale * ofWeights[column]);
    smoothings.set(smoothingName(name), storeValues([scales.length], scales));
  }
  return smoothings;
}

/** An encoder of floats, as a model's file will hold it. */
export const storeEncoder = async (encoder: EncoderDefinition, precision: Precision): Promise<EncoderDefinition> =>
  convertEncoder(encoder, precision, precision === "q8_0" ? await smoothingsFor(encoder) : undefined);
