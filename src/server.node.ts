import "./index.node.js";

export type { LearnerStatus } from "./learner/status.js";
export { type Feedback, type Learner, startLearner } from "./node/learn/learner.js";
export type { LearnerOptions } from "./node/learn/owner.js";
export { toNodeListener } from "./node/serve/listener.js";
export * from "./server.js";
