import { ModelPlayer } from "../../arena/players.js";
import { fromPortable, type PortableModel } from "../../arena/rollout.js";
import { type SamplingSettings, sampleStates } from "../../arena/sampling.js";
import { keepState } from "../../arena/visits.js";
import type { Task } from "../../base/pool.js";
import { sum } from "../../base/statistics.js";
import { type GameRef, loadGame } from "../../games/builtin.js";
import type { Episode } from "../../games/episode.js";
import { rulesOf } from "../../games/rules.js";
import type { State } from "../../schema/state.js";
import { ILLEGAL } from "../fit/examples.js";

export interface CollectJob extends Omit<SamplingSettings, "model"> {
  game: GameRef;
  count: number;
  /** Plays in place of the noisy oracle. */
  model?: PortableModel;
}

export interface Collected {
  states: State[];
  /** For each state, the oracle's probabilities for every question, end to end, with `ILLEGAL` for an option that is. */
  targets: Float32Array;
  /** Of the episodes that an oracle on a budget played to their end. */
  scores: number[];
}

export const collectTask: Task<CollectJob, Collected> = {
  name: "collect",
  async run({ game: ref, count, model: portable, ...settings }) {
    const game = await loadGame(ref);
    const rules = rulesOf(game);
    const model = portable && new ModelPlayer(await fromPortable(portable), game, "acting", true);
    const { visits, isWanted } = sampleStates(game, { ...settings, model });
    const states: State[] = [];
    const targets = new Float32Array(count * sum(rules.questions.map(({ keys }) => keys.length)));
    const budgetedDemonstration = settings.budgeted && !model;
    const episodes = new Set<Episode>();
    for (let end = 0; states.length < count; ) {
      const visit = visits.next().value;
      if (budgetedDemonstration) episodes.add(visit.episode);
      if (!isWanted(visit)) continue;
      const labels = visit.label();
      states.push(keepState(visit.episode));
      const legal = visit.episode.legal();
      for (const [question, label] of labels.entries()) {
        const total = sum(label);
        for (let option = 0; option < label.length; option++)
          targets[end++] = legal?.[question]?.[option] === 0 ? ILLEGAL : label[option] / total;
      }
    }
    return { states, targets, scores: [...episodes].flatMap(({ outcome, score }) => (outcome ? [score] : [])) };
  },
};
