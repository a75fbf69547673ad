import { scoreAnswer } from "../../src/eval/scored-answer.js";

/** An answer with these probabilities, beside its target. */
export const scored = (probabilities, target, abstains = false) =>
  scoreAnswer(
    {
      probabilities,
      match: { options: [...probabilities.keys()] },
      certainty: Math.max(...probabilities),
      abstain: abstains ? { code: "low_confidence" } : undefined,
    },
    target,
  );
