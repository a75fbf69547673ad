// The choice among ways to fit, by their loss on held-out rows.
import { type Candidate, shortened, VALIDATION_POINTS } from "../fit/recipes.js";
import type { FoldLogits } from "./fold.js";
import type { BestPoint, OutOfFold } from "./out-of-fold.js";

const MAX_SHORTENINGS = 3;

/** Fits a candidate on every fold. */
export type CrossValidate = (candidate: Candidate) => Promise<FoldLogits[]>;

/** Tries each candidate, then shorter fits of the best while it overfits. `outOfFold` gets every fit's predictions. */
export async function search(
  candidates: readonly Candidate[],
  crossValidate: CrossValidate,
  outOfFold: OutOfFold,
): Promise<void> {
  const validate = async (candidate: Candidate): Promise<BestPoint> =>
    outOfFold.add(candidate, await crossValidate(candidate));

  let best = await validate(candidates[0]);
  for (const candidate of candidates.slice(1)) {
    const other = await validate(candidate);
    if (other.loss < best.loss) best = other;
  }
  // A loss that is least in the first half of a fit has risen again by its end.
  for (let times = 0; times < MAX_SHORTENINGS && best.point <= VALIDATION_POINTS / 2; times++) {
    best = await validate(shortened(best.candidate, best.point));
  }
}
