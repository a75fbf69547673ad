// AssemblyScript, compiled by scripts/build-kernels.mjs. ../kernels.ts documents each export.
export { bagScatter, bagSum } from "./bag";
export { addScaled, relu, reluBackward, sumRows } from "./elementwise";
export { softmaxLoss } from "./loss";
export { matmul, matmulPacked, matmulTransposed, pack } from "./matmul";
export { layerNorm, layerNormBackward } from "./norm";
export { adamStep } from "./optimizer";
