import { InputError, listNames, show } from "../base/errors.js";
import { platform } from "../base/platform.js";
import type { Questions } from "../schema/question.js";
import { dodge } from "./dodge/index.js";
import { doom } from "./doom/index.js";
import { describeCause } from "./fault.js";
import { flappy } from "./flappy/index.js";
import type { Game, GameDefinition, GameOptions } from "./game.js";
import { rescue } from "./rescue/index.js";
import { rulesOf } from "./rules.js";

/** What a built-in game keeps in its world is no promise to anyone. */
const sealed = <World, Asked extends Questions, Options extends GameOptions, Fallback extends string>(
  game: GameDefinition<World, Asked, Options, Fallback>,
): GameDefinition<unknown, Asked, Options, Fallback> => game as Game;

/** The built-in games, by name. */
export const games = Object.freeze({
  flappy: sealed(flappy),
  rescue: sealed(rescue),
  dodge: sealed(dodge),
  doom: sealed(doom),
});

const BUILT_IN: readonly Game[] = Object.values(games);

/** A game, or the name of a built-in one. */
export function findGame(game: Game | string): Game {
  if (typeof game !== "string") return rulesOf(game).game;
  const found = BUILT_IN.find(({ name }) => name === game.trim().toLowerCase());
  if (!found) throw new InputError(`there is no game ${show(game)}. Use one of: ${listNames(Object.keys(games))}.`);
  return found;
}

/** A game, a built-in name, or the URL of a module that default-exports a game, or in Node that of a simulator's program. */
export type GameSource = Game | string | URL;

/** How a task names its game. Only a string can reach another thread. */
export type GameRef = Game | string;

export function toGameRef(source: GameSource): GameRef {
  if (source instanceof URL) return source.href;
  return typeof source !== "string" && BUILT_IN.includes(source) ? source.name : source;
}

const MODULE = /\.[cm]?[jt]sx?$/i;

export async function loadGame(ref: GameRef): Promise<Game> {
  if (typeof ref !== "string" || !/^(file|https?|blob|data):/.test(ref)) return findGame(ref);
  if (ref.startsWith("file:") && !MODULE.test(new URL(ref).pathname)) {
    if (platform.loadSimulator) return platform.loadSimulator(new URL(ref)) as Promise<Game>;
    throw new InputError(`${ref} is no JavaScript module, and only Node can run a simulator's program.`);
  }
  let module: { default?: Game };
  try {
    module = await import(/* @vite-ignore */ /* webpackIgnore: true */ ref);
  } catch (cause) {
    // The engine keeps the location of a syntax error to itself.
    const hint = cause instanceof SyntaxError ? ". Run it with node to see where." : "";
    throw new InputError(`the game module ${ref} does not load: ${describeCause(cause)}${hint}`, { cause });
  }
  if (!module.default) throw new InputError(`${ref} has no default export. Add: export default defineGame({ … })`);
  return findGame(module.default);
}
