// The network's blocks and calibrated exits. B = states, D = width.
import { type Layer, NORM_EPSILON, type PortableModel, transposed } from "../portable.js";
import type { Graph } from "./graph.js";

/** The outputs of these layers, side by side. */
export function linear(graph: Graph, x: string, ...layers: Layer[]): string {
  const [weight, bias] = (["weight", "bias"] as const).map((part) =>
    Float32Array.from(layers.flatMap((layer) => [...layer[part]])),
  );
  const inputs = weight.length / bias.length;
  return graph.op("Gemm", [x, graph.floats(transposed(weight, inputs), [inputs, bias.length]), graph.floats(bias)]);
}

/** Spelled as PyTorch exports it, which runtimes fuse into one operator. */
function layerNorm(graph: Graph, x: string, gain: Float32Array): string {
  const { op } = graph;
  const mean = (values: string): string => op("ReduceMean", [values], { axes: [-1] });
  const centred = op("Sub", [x, mean(x)]);
  const deviation = op("Sqrt", [op("Add", [mean(op("Pow", [centred, 2])), NORM_EPSILON])]);
  return op("Add", [op("Mul", [op("Div", [centred, deviation]), graph.floats(gain)]), graph.floats(gain.map(() => 0))]);
}

/** The stream (B, D) at each exit, from the first. */
export function streamsFrom(graph: Graph, first: string, { blocks }: PortableModel): string[] {
  const streams = [first];
  for (const [block, { gain, up, down }] of blocks.entries()) {
    const hidden = graph.op("Relu", [linear(graph, layerNorm(graph, streams[block], gain), up)]);
    streams.push(graph.op("Add", [linear(graph, hidden, down), streams[block]]));
  }
  return streams;
}

/** The calibrated logits of every question's options (B, options), from the stream at this exit. */
export function logitsAt(graph: Graph, stream: string, exit: number, { questions }: PortableModel): string {
  const layers = questions.map(({ heads }) => {
    const { weight, bias, temperature } = heads[exit];
    return { weight: weight.map((value) => value / temperature), bias: bias.map((value) => value / temperature) };
  });
  return linear(graph, stream, ...layers);
}
