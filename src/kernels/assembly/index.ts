// AssemblyScript, compiled by scripts/build-kernels.mjs. All values are f32 and all matrices row-major.
// M = rows, N and D = columns, K = the summed dimension. A matrix product's N and a row's D are multiples of 16, and a
// flat `n` is a multiple of 4.
export { activate, activateBackward } from "./activation";
export { attend, attendBackward, rotate } from "./attention";
export { bagScatter, bagSum, matmulRectified } from "./bag";
export { addRows, addScaled, clear, dot, gatherRows, relu, reluBackward, scatterRows, setScaled } from "./elementwise";
export { softmaxLoss } from "./loss";
export { matmul, matmulPacked, matmulTransposed, pack } from "./matmul";
export { layerNorm, layerNormBackward } from "./norm";
export { adamStep } from "./optimizer";
export { matmulQuantized, packQuantized, probeByteDot, quantizeRows } from "./quantized";
