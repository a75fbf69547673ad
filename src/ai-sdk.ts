export { type DecisionModelOptions, decisionModel } from "./server/decision-model.js";
export type { DecisionModel } from "./server/wire/ai-sdk.js";
