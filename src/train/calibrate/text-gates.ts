// The levels at which a negation, or a part that disagrees, makes an answer abstain. Where held-out rows that were answered
// rightly have them often, that is how such texts are written, and the levels rise.
import { ranked } from "../../base/collections.js";
import { argmax, quantile, tally } from "../../base/statistics.js";
import type { Policy, Signals } from "../../models/policy.js";
import type { Sample } from "./samples.js";

type Levels = Pick<Policy, "negated_from" | "mixed_from">;

/** The share of right answers that each gate may cost. */
const MAX_LOST = 0.015;
/** An answer that rests mostly on negated words abstains, whatever that costs. */
const MAX_NEGATED = 0.5;
/** Where only parts this sure would count, none are read. */
const MAX_DISSENT = 0.999;
/** The share of the rows from which an option is the default. */
const DEFAULT_FROM = 2 / 3;

/** Among few options, a part that says nothing still gets one of them with a fair probability, unless one is the default. */
export const lowestLevels = ({ abstain_below, default_option }: Policy): Required<Levels> => ({
  negated_from: 0.33,
  mixed_from: Number((0.5 + (default_option === undefined ? 0.6 / Math.max(2, abstain_below.length) : 0)).toFixed(2)),
});

/** `right` are the signals of the held-out rows that get their right answer. */
export function fitLevels(right: readonly Signals[], policy: Policy): Levels {
  const lowest = lowestLevels(policy);
  const above = (signal: keyof Signals): number =>
    Math.ceil(1e4 * quantile(Float64Array.from(right, (own) => own[signal]).sort(), 1 - MAX_LOST) + 1) / 1e4;
  const dissent = Math.max(lowest.mixed_from, above("dissent"));
  return {
    negated_from: Math.min(MAX_NEGATED, Math.max(lowest.negated_from, above("negated"))),
    mixed_from: dissent > MAX_DISSENT ? undefined : dissent,
  };
}

export function defaultOption(samples: readonly Sample[], question: number): number | undefined {
  const counts = new Map<number, number>();
  let total = 0;
  for (const { labels } of samples) {
    for (const label of labels)
      if (label.question === question) total += Math.sign(tally(counts, argmax(label.target)));
  }
  const [commonest] = ranked(counts);
  return (counts.get(commonest) ?? 0) >= DEFAULT_FROM * total ? commonest : undefined;
}
