// An s1 network as an ONNX model. Like ours, its last layer computes only the markers' rows.
import proto from "onnx-proto";
import { decodeS1Weights } from "../../dist/models/s1/file.js";
import { sizesOf, tensorAxes } from "../../dist/models/s1/shape.js";

const { ModelProto } = proto.onnx;
const [FLOAT, INT64] = [1, 7];

function attribute([name, value]) {
  if (Array.isArray(value)) return { name, type: 7, ints: value };
  return Number.isInteger(value) ? { name, type: 2, i: value } : { name, type: 1, f: value };
}

const port = (name, elemType, ...sizes) => {
  const dim = sizes.map((size) => (typeof size === "string" ? { dimParam: size } : { dimValue: size }));
  return { name, type: { tensorType: { elemType, shape: { dim } } } };
};

/** Inputs: ids (1, N), markers (M) and type (). The prompt must be short enough for every token to see every other. */
export function toOnnx(file) {
  const { shape } = file.definition;
  const { width, heads, epsilon, context } = shape;
  const [weights, axes] = [decodeS1Weights(file), tensorAxes(shape)];
  const [node, initializer] = [[], []];
  const constant = (dims, values) => {
    const name = `constant ${initializer.length}`;
    const dataType = values instanceof Float32Array ? FLOAT : INT64;
    initializer.push({ name, dims, dataType, rawData: new Uint8Array(values.buffer) });
    return name;
  };
  const op = (opType, input, attributes = {}, domain = "") => {
    const output = [`value ${node.length}`];
    node.push({ opType, domain, input, output, attribute: Object.entries(attributes).map(attribute) });
    return output[0];
  };
  const tensor = (name) => constant(sizesOf(axes.get(name)), weights.get(name).slice());
  const norm = (x, name) => {
    const bias = weights.has(`${name}.bias`) ? [tensor(`${name}.bias`)] : [];
    return op("LayerNormalization", [x, tensor(`${name}.weight`), ...bias], { epsilon });
  };
  /** One of `parts` equal runs of a layer's outputs. */
  const linear = (x, name, part = 0, parts = 1) => {
    const [all, inputs] = sizesOf(axes.get(`${name}.weight`));
    const [count, matrix, bias] = [all / parts, weights.get(`${name}.weight`), weights.get(`${name}.bias`)];
    const at = (index) => matrix[(part * count + (index % count)) * inputs + Math.floor(index / count)];
    const turned = Float32Array.from({ length: inputs * count }, (_, index) => at(index));
    const product = op("MatMul", [x, constant([inputs, count], turned)]);
    return bias ? op("Add", [product, constant([count], bias.slice(part * count, (part + 1) * count))]) : product;
  };
  const half = width / heads / 2;
  const rotate = (x, base) => {
    const angle = (index) => Math.floor(index / half) * base ** (-(index % half) / half);
    const table = (wave) => Float32Array.from({ length: context * half }, (_, index) => wave(angle(index)));
    const tables = [Math.cos, Math.sin].map((wave) => constant([context, half], table(wave)));
    return op("RotaryEmbedding", [x, constant([1], BigInt64Array.of(0n)), ...tables], {}, "com.microsoft");
  };
  const attention = (x, block, base, isLast) => {
    const normed = block === "blk.0" ? x : norm(x, `${block}.attn_norm`);
    const asking = (rows) => (isLast ? op("Gather", [rows, "markers"], { axis: 1 }) : rows);
    const [q, k, v] = [asking(normed), normed, normed].map((rows, part) => linear(rows, `${block}.attn_qkv`, part, 3));
    const parts = [...[q, k].map((rows) => (base ? rotate(rows, base) : rows)), v];
    const mixed = op("MultiHeadAttention", parts, { num_heads: heads }, "com.microsoft");
    return op("Add", [asking(x), linear(mixed, `${block}.attn_output`)]);
  };

  let x = norm(op("Gather", [tensor("token_embd.weight"), "ids"]), "token_embd_norm");
  for (const [layer, isLocal] of shape.local.entries()) {
    const block = `blk.${layer}`;
    x = attention(x, block, isLocal ? shape.localBase : shape.globalBase, false);
    const normed = norm(x, `${block}.ffn_norm`);
    const [gate, value] = [0, 1].map((part) => linear(normed, `${block}.ffn_up`, part, 2));
    x = op("Add", [x, linear(op("Mul", [op("Gelu", [gate]), value]), `${block}.ffn_down`)]);
  }
  x = op("Add", [norm(x, "output_norm"), op("Gather", [tensor("token_types.weight"), "type"])]);
  for (const layer of shape.headUnits.keys()) {
    const block = `blk.${shape.local.length + layer}`;
    x = attention(x, block, 0, layer === shape.headUnits.length - 1);
    const raised = op("Relu", [linear(norm(x, `${block}.ffn_norm`), `${block}.ffn_up`)]);
    x = op("Add", [x, linear(raised, `${block}.ffn_down`)]);
  }
  const logits = linear(op("Gelu", [linear(norm(x, "cls.norm"), "cls")]), "cls.output");

  const input = [port("ids", INT64, 1, "N"), port("markers", INT64, "M"), port("type", INT64)];
  const graph = { name: "s1", node, initializer, input, output: [port(logits, FLOAT, 1, "M", 1)] };
  const opsetImport = [{ version: 20 }, { domain: "com.microsoft", version: 1 }];
  return ModelProto.encode(ModelProto.create({ irVersion: 9, opsetImport, graph })).finish();
}
