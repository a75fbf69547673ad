// An s2 model as an ONNX file: its input, its outputs, and the names of its fields and options.
import { range } from "../../base/statistics.js";
import { isHidden } from "../../inputs/categories.js";
import { type ExportedField, UNKNOWN_WORD } from "../fields.js";
import { shortest } from "../float32.js";
import type { PortableModel } from "../portable.js";
import { distinctNames } from "../text.js";
import { answerStates } from "./answers.js";
import { Graph, TYPE } from "./graph.js";

const BATCH = "batch";

function describeField({ name, categories }: ExportedField): object {
  if (categories.length === 0) return { name };
  const codes = categories.filter(({ key }) => !isHidden(key)).map(({ key, code }) => [key, shortest(code)]);
  return { name, codes: Object.fromEntries(codes), unknown: shortest(UNKNOWN_WORD) };
}

export function onnxModel(model: PortableModel): Uint8Array {
  const { fields, questions } = model;
  const graph = new Graph();
  const state = graph.input("state", TYPE.float, [BATCH, fields.length]);
  const size = Math.max(...questions.map(({ options }) => options.length));
  const [probabilities, abstains] = answerStates(graph, state, model, size);
  // A name must survive as a C string in UTF-8.
  const ids = distinctNames(questions.map(({ id }) => id.replace(/[\p{Cc}\p{Cs}]/gu, "_")));
  const counts = questions.map(({ options }) => options.length);
  const unpadded = graph.indices(counts.flatMap((count, index) => range(count).map((option) => index * size + option)));
  const named = (suffix: string): string[] => ids.map((id) => `${id}_${suffix}`);
  const joined = graph.op("Gather", [graph.reshape(probabilities, questions.length * size), unpadded], { axis: 1 });
  graph.split(joined, 1, counts, named("probabilities"));
  // With no sizes given the parts are equal, whatever the batch.
  graph.op("Split", [graph.reshape(graph.op("Transpose", [abstains], { perm: [1, 0, 2] }))], {}, named("abstain"));
  for (const [index, id] of ids.entries()) {
    graph.output(`${id}_probabilities`, TYPE.float, [BATCH, questions[index].options.length]);
    graph.output(`${id}_abstain`, TYPE.bool, [BATCH]);
  }
  return graph.toModel("skycmd", {
    "skycmd.fields": JSON.stringify(fields.map(describeField)),
    "skycmd.questions": JSON.stringify(
      questions.map(({ type, options }, index) => ({ id: ids[index], type, options })),
    ),
  });
}
