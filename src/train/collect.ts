import { Balancer } from "../arena/balancer.js";
import { ModelPlayer } from "../arena/players.js";
import { fromPortable, type PortableModel } from "../arena/rollout.js";
import { keepState, visitStates } from "../arena/visits.js";
import type { Task } from "../base/pool.js";
import { createRandom } from "../base/random.js";
import { argmax, sum } from "../base/statistics.js";
import { type GameRef, loadGame } from "../games/builtin.js";
import type { GameOptions } from "../games/game.js";
import { rulesOf } from "../games/rules.js";
import type { State } from "../schema/state.js";

export interface CollectJob {
  game: GameRef;
  seed: number;
  firstEpisode: number;
  options: GameOptions;
  count: number;
  /** Plays in place of the noisy oracle. */
  model?: PortableModel;
  /** For training, keep the states that teach most. For calibration, keep the mix that play has. */
  purpose: "training" | "calibration";
}

export interface Collected {
  states: State[];
  /** For each state, the oracle's probabilities for every question, end to end. */
  targets: Float32Array;
}

/** Half the episodes go without the reflex, since the model has to fly well both ways. */
const VETO_SHARE = 0.5;
/** Mostly the model plays alone. The oracle's moves take it on past places where it would get stuck. */
const ORACLE_SHARES = [0, 0, 0.2];
/** Labels cost more than fitting does, so even the commonest kind is not thinned further than this. */
const LEAST_KEPT = 0.25;
/** A move is a mistake if the oracle gives it this much less than its own. */
const MISTAKE = 0.3;
/** The share of a model's other states that are kept. Its mistakes are rare, and all of them are. */
const SOUND_SHARE = 0.25;

export const collectTask: Task<CollectJob, Collected> = {
  name: "collect",
  async run({ game: ref, seed, firstEpisode, options, count, model: portable, purpose }) {
    const game = await loadGame(ref);
    const { questions, acts } = rulesOf(game);
    const model = portable && new ModelPlayer(await fromPortable(portable), game, "acting");
    const teaching = purpose === "training";
    const oracleShares = teaching ? ORACLE_SHARES : [0];
    const visits = visitStates(game, { seed, firstEpisode, options, vetoShare: VETO_SHARE, model, oracleShares });
    const balancer = new Balancer(questions[acts[0]].keys.length);
    const random = createRandom(seed, firstEpisode);
    const states: State[] = [];
    const targets = new Float32Array(count * sum(questions.map(({ keys }) => keys.length)));
    const mistakes = new Set<string>();
    for (let end = 0; states.length < count; ) {
      const { episode, labels } = visits.next().value;
      let chance = teaching ? Math.max(LEAST_KEPT, balancer.offer(argmax(labels[acts[0]]))) : 1;
      if (teaching && model) {
        const isMistake = acts.some((place) => {
          const label = labels[place];
          return label[argmax(label)] - label[argmax(model.bound[place].probabilities)] > MISTAKE;
        });
        // A stuck model makes one mistake hundreds of times over.
        const known = mistakes.size;
        if (isMistake) mistakes.add(JSON.stringify(model.state));
        chance = mistakes.size > known ? 1 : SOUND_SHARE * chance;
      }
      if (random() >= chance) continue;
      states.push(keepState(episode));
      for (const label of labels) {
        const total = sum(label);
        for (let option = 0; option < label.length; option++) targets[end++] = label[option] / total;
      }
    }
    return { states, targets };
  },
};
