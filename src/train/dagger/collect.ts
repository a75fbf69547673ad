import { Balancer } from "../../arena/balancer.js";
import { ModelPlayer } from "../../arena/players.js";
import { fromPortable, type PortableModel } from "../../arena/rollout.js";
import { keepState, type Visit, visitStates } from "../../arena/visits.js";
import type { Task } from "../../base/pool.js";
import { createRandom, type Random } from "../../base/random.js";
import { argmax, sum } from "../../base/statistics.js";
import { type GameRef, loadGame } from "../../games/builtin.js";
import type { GameOptions } from "../../games/game.js";
import { type Rules, rulesOf } from "../../games/rules.js";
import type { State } from "../../schema/state.js";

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
  /** Keep every state that the oracle is asked about, so that it is called exactly `count` times. */
  budgeted: boolean;
}

export interface Collected {
  states: State[];
  /** For each state, the oracle's probabilities for every question, end to end. */
  targets: Float32Array;
}

/** Half the episodes go without the veto, since the model has to fly well both ways. */
const VETO_SHARE = 0.5;
/** Mostly the model plays alone. The oracle's moves take it on past places where it would get stuck. */
const ORACLE_SHARES = [0, 0, 0.2];
/** Labels cost more than fitting does, so even the commonest kind is not thinned further than this. */
const MIN_KEPT = 0.25;
/** Neighbouring states are near copies. */
const PLAIN_KEPT = 0.35;
/** A move is a mistake if the oracle gives it this much less than its own. */
const MISTAKE = 0.3;
/** A model is sure if its answer leads the next by this much. */
const SURE_LEAD = 0.8;
/** The shares of a model's states that the oracle is asked about. */
const ASKED = { unsure: 0.5, sure: 0.1 };
/** Of those where the model was sure, the share of its sound moves that are kept. All of its mistakes are. */
const SOUND_KEPT = 0.3;

/** Picks the states to keep, and returns their labels. */
type Sampler = (visit: Visit) => ArrayLike<number>[] | undefined;

/**
 * Thins out the commonest answers of an oracle that gives probabilities. A plain answer may be a lucky one, as from an
 * oracle that sees the future, and thinning by it would shift which answer is the likeliest.
 */
function oracleSampler({ questions, acts }: Rules, random: Random): Sampler {
  const balancer = new Balancer(questions[acts[0]].keys.length);
  return ({ label }) => {
    const action = label()[acts[0]];
    const answer = argmax(action);
    const chance = action[answer] === 1 ? PLAIN_KEPT : Math.max(MIN_KEPT, balancer.offer(answer));
    return random() < chance ? label() : undefined;
  };
}

function isSure(probabilities: ArrayLike<number>): boolean {
  const best = argmax(probabilities);
  for (let option = 0; option < probabilities.length; option++) {
    if (option !== best && probabilities[best] - probabilities[option] < SURE_LEAD) return false;
  }
  return true;
}

/** Spends labels where the model is unsure. Those states are kept whatever the oracle says, for the same reason. */
function modelSampler({ acts }: Rules, random: Random, model: ModelPlayer, budgeted: boolean): Sampler {
  const mistakes = new Set<string>();
  return ({ label }) => {
    if (!acts.every((index) => isSure(model.bound[index].probabilities))) {
      return random() < ASKED.unsure ? label() : undefined;
    }
    if (budgeted) return random() < ASKED.sure * SOUND_KEPT ? label() : undefined;
    if (random() >= ASKED.sure) return undefined;
    const isMistake = acts.some((index) => {
      const target = label()[index];
      return target[argmax(target)] - target[argmax(model.bound[index].probabilities)] > MISTAKE;
    });
    // A stuck model makes one mistake hundreds of times over.
    const known = mistakes.size;
    if (isMistake) mistakes.add(JSON.stringify(model.state));
    return mistakes.size > known || random() < SOUND_KEPT ? label() : undefined;
  };
}

export const collectTask: Task<CollectJob, Collected> = {
  name: "collect",
  async run({ game: ref, seed, firstEpisode, options, count, model: portable, purpose, budgeted }) {
    const game = await loadGame(ref);
    const rules = rulesOf(game);
    const model = portable && new ModelPlayer(await fromPortable(portable), game, "acting");
    const isTraining = purpose === "training";
    const visits = visitStates(game, {
      seed,
      firstEpisode,
      options,
      vetoShare: VETO_SHARE,
      model,
      oracleShares: isTraining && !budgeted ? ORACLE_SHARES : [0],
      // A model's states are thinned by the sampler, and an oracle that plays has to be asked about every state anyway.
      keep: isTraining && (model || budgeted) ? 1 : undefined,
    });
    const random = createRandom(seed, firstEpisode);
    let sampler: Sampler = ({ label }) => label();
    if (isTraining && model) sampler = modelSampler(rules, random, model, budgeted);
    else if (isTraining && !budgeted) sampler = oracleSampler(rules, random);

    const states: State[] = [];
    const targets = new Float32Array(count * sum(rules.questions.map(({ keys }) => keys.length)));
    for (let end = 0; states.length < count; ) {
      const visit = visits.next().value;
      const labels = sampler(visit);
      if (!labels) continue;
      states.push(keepState(visit.episode));
      for (const label of labels) {
        const total = sum(label);
        for (let option = 0; option < label.length; option++) targets[end++] = label[option] / total;
      }
    }
    return { states, targets };
  },
};
