// DAgger (Ross, Gordon and Bagnell, 2011): a model learns from the oracle's labels on the states that its own play reaches.

import type { Metrics } from "../../arena/metrics.js";
import { percent } from "../../base/format.js";
import { type DaggerContext, startPolicy, type TrainedPolicy } from "./policy.js";
import { reportRound, reportStage } from "./rounds.js";
import { bestCandidate, type Candidate, stillImproving } from "./selection.js";

export interface DaggerResult {
  policy: TrainedPolicy;
  /** The model of each round, and the index of the one that the policy is calibrated for. */
  candidates: Candidate[];
  best: number;
  /** Random play on the selection episodes. */
  random: Metrics[];
}

const describePlay = ({ game, success_rate, mean_score }: Metrics): string =>
  `${game} ${percent(success_rate)} (score ${mean_score.toFixed(2)})`;

export async function dagger(context: DaggerContext): Promise<DaggerResult> {
  const { run, source, plan } = context;
  // With no model yet, the first states come from the oracle's play.
  const demonstrations = await source.collect(plan.states, "training");
  const random = await source.play("random");
  const policy = await startPolicy(context, demonstrations);

  const candidates: Candidate[] = [];
  for (const [round, { states, isExtra }] of plan.rounds.entries()) {
    const environments = isExtra ? await stillImproving(source, candidates, random) : source.environments;
    if (environments.length === 0) break;
    reportRound(run, plan, round, 0);

    // Collect: the latest model plays, and the oracle labels.
    const latest = candidates.at(-1);
    const examples = latest
      ? await source.collect(states, "training", { bytes: latest.bytes }, environments)
      : demonstrations;
    await policy.aggregate(examples, latest ? plan.schedule.roundRepeats : 1);
    const { weights, bytes } = await policy.fit(round);
    const played = await policy.evaluate(bytes);

    candidates.push({ weights, bytes, played });
    reportRound(run, plan, round, 1, `round ${round}: ${played.map(describePlay).join(", ")}`);
  }

  // Select by play, since the last round need not be the best.
  const best = bestCandidate(source, candidates, random);

  reportStage(run, "calibrating");
  const heldOut = await source.collect(plan.calibrationStates, "calibration", { bytes: candidates[best].bytes });
  await policy.calibrate(candidates[best], heldOut, random);
  return { policy, candidates, best, random };
}
