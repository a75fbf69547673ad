import type { Task } from "../base/pool.js";
import { type GameRef, loadGame } from "../games/builtin.js";
import { Episode } from "../games/episode.js";
import type { Figures, Game, GameOptions, Outcome } from "../games/game.js";
import { Engine } from "../models/engine.js";
import type { EngineOptions } from "../models/runtime.js";
import { turns } from "./play.js";
import { type Contender, ModelPlayer, playerFor } from "./players.js";

export interface RolloutSettings {
  seed: number;
  firstEpisode: number;
  episodes: number;
  options: GameOptions;
  veto: boolean;
  decideEvery: number;
  /** No episode starts after this many decisions. */
  enoughDecisions?: number;
}

export interface EpisodeResult {
  score: number;
  outcome: Outcome;
  vetoes: number;
  abstentions: number;
  fallbacks: number;
  steps: number;
  decisions: number;
  figures: Figures;
}

export interface Rollout {
  results: EpisodeResult[];
  /** The times of an even sample of the decisions. */
  micros: number[];
  /** For a model: how many actions each exit answered, and the layers that they all ran. */
  exitCounts: number[];
  layers: number;
}

const MAX_TIMINGS = 4096;

export function playEpisodes(game: Game, contender: Contender, settings: RolloutSettings): Rollout {
  const { seed, firstEpisode, episodes, options, veto, decideEvery, enoughDecisions = Infinity } = settings;
  const player = playerFor(contender, game);
  const model = player instanceof ModelPlayer ? player : undefined;
  const rollout: Rollout = { results: [], micros: [], exitCounts: new Array(model?.exits ?? 0).fill(0), layers: 0 };
  let untilTiming = 0;
  let timeEvery = 1;
  for (let index = 0, made = 0; index < episodes && made < enoughDecisions; index++) {
    const episode = new Episode(game, { seed, episode: firstEpisode + index }, options, veto);
    let decisions = 0;
    for (const _ of turns(episode, { decideEvery })) {
      const timed = untilTiming-- === 0;
      const start = timed ? performance.now() : 0;
      const answers = player.decide(episode);
      if (timed) {
        if (rollout.micros.push(1000 * (performance.now() - start)) === MAX_TIMINGS) {
          rollout.micros = rollout.micros.filter((_, sample) => sample % 2 === 0);
          timeEvery *= 2;
        }
        untilTiming = timeEvery - 1;
      }
      if (model) rollout.exitCounts[model.bound[episode.rules.acts[0]].exit]++;
      rollout.layers += model?.model.layersUsed ?? 0;
      decisions++;
      episode.advance(answers);
    }
    made += Math.max(1, decisions);
    const { score: _, ...figures } = episode.figures() ?? {};
    const { score, vetoes, abstentions, fallbacks, ticks: steps } = episode;
    const outcome = episode.outcome as Outcome;
    rollout.results.push({ score, outcome, vetoes, abstentions, fallbacks, steps, decisions, figures });
  }
  return rollout;
}

/** A model in the form that can reach another thread. */
export interface PortableModel {
  bytes: Uint8Array;
  options?: EngineOptions;
}

export function toPortable(engine: Engine): PortableModel {
  const { bytes, options } = engine.runtime;
  return { bytes, options };
}

export const fromPortable = ({ bytes, options }: PortableModel): Promise<Engine> => Engine.load(bytes, options);

export interface RolloutJob extends RolloutSettings {
  game: GameRef;
  contender: PortableModel | "oracle" | "random";
}

export const rolloutTask: Task<RolloutJob, Rollout> = {
  name: "rollout",
  async run({ game, contender, ...settings }) {
    const player = typeof contender === "string" ? contender : await fromPortable(contender);
    return playEpisodes(await loadGame(game), player, settings);
  },
};
