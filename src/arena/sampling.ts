// DAgger's collection of states: who plays, and which of the states are labelled.

import { createRandom, type Random } from "../base/random.js";
import { argmax } from "../base/statistics.js";
import type { Game } from "../games/game.js";
import { type Rules, rulesOf } from "../games/rules.js";
import { balancer } from "./balancer.js";
import type { ModelPlayer } from "./players.js";
import { type Visit, type VisitSettings, visitStates } from "./visits.js";

export interface SamplingSettings extends Pick<VisitSettings, "seed" | "firstEpisode" | "options" | "model"> {
  /** For training, keep the states that teach most. For calibration, keep the mix that play has. */
  purpose: "training" | "calibration";
  /** Keep every state that the oracle is asked about, so that no call of it is wasted. */
  budgeted: boolean;
}

export interface Sampling {
  visits: Generator<Visit, never>;
  /** Call it once for each visit, before the next. */
  isWanted: Sampler;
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

/** Where steps cost more than labels do, fewer of them go to waste. */
const SLOW_STEPS = { plainKept: 0.7, unsure: 1, sure: 0.4 };

const hasSlowSteps = ({ game }: Rules): boolean => (game.sampling?.playShare ?? 1) < 1;

/** Whether a state is worth its label. */
type Sampler = (visit: Visit) => boolean;

/**
 * Thins out the commonest answers of an oracle that gives probabilities. A plain answer may be a lucky one, as from an
 * oracle that sees the future, and thinning by it would shift which answer is the likeliest.
 */
function oracleSampler(rules: Rules, random: Random): Sampler {
  const { questions, acts } = rules;
  const plainKept = hasSlowSteps(rules) ? SLOW_STEPS.plainKept : PLAIN_KEPT;
  const offer = balancer(questions[acts[0]].keys.length);
  return ({ label }) => {
    const action = label()[acts[0]];
    const answer = argmax(action);
    const chance = action[answer] === 1 ? plainKept : Math.max(MIN_KEPT, offer(answer));
    return random() < chance;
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
function modelSampler(rules: Rules, random: Random, model: ModelPlayer, budgeted: boolean): Sampler {
  const { acts } = rules;
  const asked = hasSlowSteps(rules) && !budgeted ? SLOW_STEPS : ASKED;
  const mistakes = new Set<string>();
  return ({ label }) => {
    if (!acts.every((index) => isSure(model.bound[index].probabilities))) {
      return random() < asked.unsure;
    }
    if (budgeted) return random() < asked.sure * SOUND_KEPT;
    if (random() >= asked.sure) return false;
    const isMistake = acts.some((index) => {
      const target = label()[index];
      return target[argmax(target)] - target[argmax(model.bound[index].probabilities)] > MISTAKE;
    });
    // A stuck model makes one mistake hundreds of times over.
    const known = mistakes.size;
    if (isMistake) mistakes.add(JSON.stringify(model.state));
    return mistakes.size > known || random() < SOUND_KEPT;
  };
}

export function sampleStates(game: Game, { purpose, budgeted, ...settings }: SamplingSettings): Sampling {
  const { seed, firstEpisode, model } = settings;
  const isTraining = purpose === "training";
  const visits = visitStates(game, {
    ...settings,
    vetoShare: VETO_SHARE,
    oracleShares: isTraining && !budgeted ? ORACLE_SHARES : [0],
    // A model's states are thinned by the sampler, and an oracle that plays has to be asked about every state anyway.
    keep: isTraining && (model || budgeted) ? 1 : undefined,
  });
  const random = createRandom(seed, firstEpisode);
  if (isTraining && model) return { visits, isWanted: modelSampler(rulesOf(game), random, model, budgeted) };
  if (isTraining && !budgeted) return { visits, isWanted: oracleSampler(rulesOf(game), random) };
  return { visits, isWanted: () => true };
}
