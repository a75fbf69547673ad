// An s2 model as an ONNX file: its input, its outputs, and the names of its fields and options.
import { isHidden } from "../../inputs/categories.js";
import { type ExportedField, UNKNOWN_WORD } from "../fields.js";
import { shortest } from "../float32.js";
import type { PortableModel } from "../portable.js";
import { distinctNames } from "../text.js";
import { Answerer } from "./answers.js";
import { Graph, TYPE } from "./graph.js";
import { readStates } from "./reading.js";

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
  const { probabilities, abstains } = new Answerer(graph, model).answer(readStates(graph, state, fields));
  // A name must survive as a C string in UTF-8.
  const ids = distinctNames(questions.map(({ id }) => id.replace(/[\p{Cc}\p{Cs}]/gu, "_")));
  for (const [index, { options }] of questions.entries()) {
    const own = graph.slice(graph.column(probabilities, index), 1, 0, options.length);
    graph.output(`${ids[index]}_probabilities`, own, TYPE.float, [BATCH, options.length]);
    graph.output(`${ids[index]}_abstain`, graph.column(abstains, index), TYPE.bool, [BATCH]);
  }
  return graph.toModel("skycmd", {
    "skycmd.fields": JSON.stringify(fields.map(describeField)),
    "skycmd.questions": JSON.stringify(
      questions.map(({ type, options }, index) => ({ id: ids[index], type, options })),
    ),
  });
}
