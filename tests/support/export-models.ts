// Models with random weights, for the shapes and names that training seldom gives.
import { createRandom } from "../../src/base/random.js";
import { Engine } from "../../src/index.node.js";
import { NO_INPUTS } from "../../src/inputs/inputs.js";
import { writeS2 } from "../../src/models/s2/file.js";

export const numberField = (name, knots = [-1, 0, 0.5, 2], more = {}) => ({ name, knots, categories: [], ...more });
export const categoryField = (name, categories, more = {}) => ({ name, knots: [], categories, ...more });

/** A question is a choice among `keys` that needs every field, unless it says otherwise. Logits grow by `gain` and `offset`. */
export function randomModel({
  fields,
  questions,
  sizes = { width: 32, hidden: 32, blocks: 1 },
  gain = 1,
  offset = 0,
  name = "m",
  ...inputs
}) {
  const names = fields.map((field) => field.name);
  const { width, hidden, blocks } = sizes;
  const learned = questions.map(({ keys, ...given }) => ({
    ...{ source: "test", type: "choice", instructions: [], inputs: names, required: given.inputs ?? names },
    options: keys.map((key) => ({ keys: [key], descriptions: [null] })),
    exits: Array.from({ length: blocks + 1 }, (_, exit) => ({
      mix: [[`s2.${exit}`, 1]],
      temperature: 0.7 + 0.2 * exit,
    })),
    ...{ exit_threshold: 0.8, abstain_below: keys.map((_, option) => 0.5 + 0.1 * (option % 3)), ...given },
  }));
  const random = createRandom(3);
  const weights = new Map();
  const add = (tensor, size, spread, mean = 0) =>
    weights.set(
      tensor,
      Float32Array.from({ length: size }, () => mean + spread * (2 * random() - 1)),
    );
  const addLayer = (layer, outputs, from, spread, mean = 0) => {
    add(`${layer}.weight`, outputs * from, spread / Math.sqrt(from));
    add(`${layer}.bias`, outputs, 0.5, mean);
  };
  add("state_embd.weight", fields.flatMap(({ knots, categories }) => [...knots, ...categories]).length * width, 0.6);
  for (let block = 0; block <= blocks; block++) {
    add(`blk.${block}.ffn_norm.weight`, width, 0.3, 1);
    addLayer(`blk.${block}.ffn_up`, hidden, width, 1);
    addLayer(`blk.${block}.ffn_down`, width, hidden, 1);
    addLayer(
      `exit.${block}`,
      16 * Math.ceil(questions.flatMap(({ keys }) => keys).length / 16),
      width,
      4 * gain,
      offset,
    );
  }
  const definition = { name, sizes, inputs: { ...NO_INPUTS, fields, ...inputs }, questions: learned, training: {} };
  return Engine.load(writeS2(definition, weights, "f32"));
}

export const ODD_NAMES = [
  ...[
    "int",
    "class",
    "and",
    "NAN",
    "errno",
    "stdin",
    "linux",
    "bool",
    "I",
    "EOF",
    "M_PIl",
    "PRId32",
    "_Bool",
    "__LINE__",
  ],
  ...["2nd", "a b", "a-b", "a_b", "A_B", "a_b_2", "größe", "温度", "🙂", "?", "", "-1", "1", "<=50K", ">50K"],
  ...[
    "*/ #error /*",
    "what??/",
    "??=",
    'a"b\\',
    "line\nbreak\\",
    "nul\0",
    "\u202eright",
    "\ud800",
    "$_table @_WIDTH $&",
  ],
  ...["state", "answers", "impl", "unknown", "model_state", "model_int_answer", "__proto__", "x".repeat(5000)],
];

/** Each odd name is a field, a question, an option and a category. */
export const oddModel = () =>
  randomModel({
    name: "*/ ??/",
    fields: [
      ...ODD_NAMES.map((name) => numberField(name)),
      categoryField(
        "impl_",
        ["width", "gap", ...ODD_NAMES.filter(Boolean).map((name) => name.toLowerCase())].filter(
          (key, index, all) => all.indexOf(key) === index,
        ),
      ),
    ],
    questions: ODD_NAMES.map((id) => ({
      id,
      keys: id === "int" ? ODD_NAMES : ["width", "WIDTH"],
      inputs: [id, "impl_"],
    })),
  });
