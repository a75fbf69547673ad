import { InputError, show } from "../base/errors.js";
import { pick } from "../base/random.js";
import { Episode } from "../games/episode.js";
import type { Answers, Game, GameOptions } from "../games/game.js";
import { forEachField, type State } from "../schema/state.js";
import { turns } from "./play.js";
import type { ModelPlayer } from "./players.js";

/** Each episode of the oracle's draws one of these as its share of random moves, so the data shows how to recover. */
const NOISE_LEVELS = [0, 0.05, 0.15, 0.3];
/** One long episode must not fill a data set. */
const MAX_VISITS_PER_EPISODE = 2000;
const RANDOM_STRIDE = 8;

const NOT_FINITE_PAIR = /(?<=^(\S+ \S+ )*)\S+ (NaN|-?Infinity)(?=( \S+ \S+)*$)/;

export interface VisitSettings {
  seed: number;
  firstEpisode: number;
  options: GameOptions;
  /** The share of episodes that are played with the veto on. */
  vetoShare: number;
  /** Plays in place of the noisy oracle. */
  model?: ModelPlayer;
  /** Each of the model's episodes draws one of these as the share of its moves that go to the oracle. */
  oracleShares?: readonly number[];
  /** In place of the game's own share of states to keep. */
  keep?: number;
}

export interface Visit {
  episode: Episode;
  /** The oracle's probabilities for each question. It may be slow, so it is only asked where its answer is used. */
  label(): ArrayLike<number>[];
}

/** A copy of what a model would see now, checked here so that a bad value is reported with its step. */
export function keepState(episode: Episode): State {
  const state = episode.observe();
  try {
    if (typeof state === "string") {
      const [pair] = (/NaN|Infinity/.test(state) && NOT_FINITE_PAIR.exec(state.slice(0, 4000))) || [];
      if (pair) throw new InputError(`the state has ${show(pair)}. Give a finite number, or leave the pair out.`);
      return state;
    }
    forEachField(state, () => {});
    return structuredClone(state);
  } catch (error) {
    throw episode.fault("observe", error);
  }
}

/** Unlabelled states of random play. */
export function randomStates(
  game: Game,
  { seed, firstEpisode, options }: Pick<VisitSettings, "seed" | "firstEpisode" | "options">,
  count: number,
): State[] {
  const states: State[] = [];
  for (let index = 0; index < count && states.length < count; index++) {
    const episode = new Episode(game, { seed, episode: firstEpisode + index }, options, false);
    for (const turn of turns(episode, { maxDecisions: MAX_VISITS_PER_EPISODE })) {
      if (turn % RANDOM_STRIDE === 0) states.push(keepState(episode));
      episode.advance(episode.randomAnswers());
    }
  }
  return states;
}

function demonstrate(episode: Episode, labels: ArrayLike<number>[]): Answers {
  const answers = episode.likeliest(labels);
  const { sampling } = episode.game;
  try {
    return sampling?.detour ? episode.amend(answers, sampling.detour(answers, episode.random)) : answers;
  } catch (error) {
    throw episode.fault("sampling.detour", error);
  }
}

/** Plays without end, and yields at the due ticks that the game keeps. By then the model, if any, has answered, and nobody has acted. */
export function* visitStates(game: Game, settings: VisitSettings): Generator<Visit, never> {
  const { seed, firstEpisode, options, vetoShare, model, oracleShares = [0] } = settings;
  const keep = settings.keep ?? game.sampling?.keep ?? 1;
  for (let index = firstEpisode; ; index++) {
    const episode = new Episode(game, { seed, episode: index }, options, true);
    const { random } = episode;
    episode.vetoOn = random() < vetoShare;
    const share = pick(random, model ? oracleShares : NOISE_LEVELS);
    let visits = 0;
    for (const _ of turns(episode, { maxDecisions: MAX_VISITS_PER_EPISODE })) {
      visits++;
      const proposed = model?.decide(episode);
      let labels: ArrayLike<number>[] | undefined;
      const label = (): ArrayLike<number>[] => {
        labels ??= episode.label();
        return labels;
      };
      if (random() < keep) yield { episode, label };
      const swapped = random() < share;
      if (model) episode.advance(swapped ? episode.likeliest(label()) : proposed);
      else episode.advance(swapped ? episode.randomAnswers() : demonstrate(episode, label()));
    }
    if (visits === 0) throw episode.fault("locked", "the episode ended before any decision was due.");
  }
}
