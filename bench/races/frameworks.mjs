// Training s2-nano beside the same network in two JavaScript frameworks, one thread each.
import { callingThread } from "../../dist/base/pool.js";
import { range } from "../../dist/base/statistics.js";
import { optionStarts } from "../../dist/models/catalog.js";
import { viewsOf } from "../../dist/train/fit/examples.js";
import { jaxJs, tensorflow } from "../peers/s2-loss.mjs";
import { checkSame, microsEach, race } from "../race.mjs";
import { examples, microsASample, packed, recipe, start, startFitter } from "../s2-fit.mjs";

const { sizes, questions } = start.definition;
const starts = optionStarts(questions);
const tableRows = start.weights.get("state_embd.weight").length / sizes.width;

/** The rows from `first` up to `end` of a matrix (outputs, inputs), as (inputs, outputs). */
function turned(matrix, inputs, first = 0, end = matrix.length / inputs) {
  const outputs = end - first;
  const at = (_, index) => matrix[(first + (index % outputs)) * inputs + Math.floor(index / outputs)];
  return { shape: [inputs, outputs], values: Float32Array.from({ length: inputs * outputs }, at) };
}

function peerWeights(ours) {
  const vector = (values) => ({ shape: [values.length], values });
  const entries = [...ours].flatMap(([name, values]) => {
    const isBias = name.endsWith("bias");
    if (name.startsWith("state_embd")) return [[name, { shape: [tableRows, sizes.width], values }]];
    if (name.startsWith("exit")) {
      return questions.map((_, question) => {
        const span = starts.slice(question, question + 2);
        const part = isBias ? vector(values.slice(...span)) : turned(values, sizes.width, ...span);
        return [name.replace(/\.\w+$/, `.${question}$&`), part];
      });
    }
    if (isBias || name.includes("norm")) return [[name, vector(values)]];
    return [[name, turned(values, name.includes("down") ? sizes.hidden : sizes.width)]];
  });
  return Object.fromEntries(entries);
}

function peerBatch(rows) {
  const features = new Float32Array(rows.length * tableRows);
  for (const [place, row] of rows.entries()) {
    const first = packed.starts[row] + 1;
    for (let word = first; word < first + 2 * packed.words[first - 1]; word += 2)
      features[place * tableRows + packed.words[word]] += viewsOf(packed.words).f32[word + 1];
  }
  const targets = questions.map(({ options }, question) => ({
    shape: [rows.length, options.length],
    values: Float32Array.from(rows.flatMap((row) => [...examples[row].labels[question].target])),
  }));
  return { features: { shape: [rows.length, tableRows], values: features }, targets };
}

const rowsOf = (batch) => range(recipe.batch).map((place) => batch * recipe.batch + place);
const batches = range(10).map((batch) => peerBatch(rowsOf(batch)));
const fitter = await startFitter(callingThread);

for (const [beside, begin] of Object.entries({ "TensorFlow.js": tensorflow, "jax-js": jaxJs })) {
  const step = await begin(peerWeights(fitter.weights()));
  const losses = [];
  const once = { steps: 1, learningRate: { dense: 0, other: 0 }, onPause: (_, loss) => losses.push(loss) };
  await fitter.fit(packed, rowsOf(0), once);
  checkSame(`the loss in ${beside}`, losses, [step(batches[0])], 1e-3);
  await race({
    work: "s2 training, a sample",
    beside,
    unit: "µs",
    ours: () => microsASample(fitter, 256),
    theirs: async () => (await microsEach(batches, (all) => all.map(step))) / recipe.batch,
  });
}
