// AssemblyScript, compiled by scripts/build-kernels.mjs. ../kernels.ts documents each export.
export { activate, activateBackward } from "./activation";
export { attend, attendBackward, rotate } from "./attention";
export { bagScatter, bagSum, matmulRectified } from "./bag";
export { addRows, addScaled, clear, dot, gatherRows, relu, reluBackward, scatterRows, setScaled } from "./elementwise";
export { softmaxLoss } from "./loss";
export { matmul, matmulPacked, matmulTransposed, pack } from "./matmul";
export { layerNorm, layerNormBackward } from "./norm";
export { adamStep } from "./optimizer";
export { matmulQuantized, quantizeRows } from "./quantized";
