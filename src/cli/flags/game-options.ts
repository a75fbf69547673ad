import { access } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { learnedGames } from "../../arena/players.js";
import { InputError } from "../../base/errors.js";
import { findGame, games } from "../../games/builtin.js";
import type { GameOptions } from "../../games/game.js";
import { Engine } from "../../models/engine.js";
import { withFile } from "../../node/file-errors.js";
import { DEFAULT_MODEL, shippedNames } from "../../node/models.js";
import { offerTraining } from "../../node/training-platform.js";
import { commaList } from "./parsers.js";

export interface GameFlags {
  game?: string;
  option?: GameOptions;
  maxPipes?: number;
}

export const gameOptions = ({ option, maxPipes }: GameFlags): GameOptions =>
  maxPipes === undefined ? { ...option } : { ...option, max_pipes: maxPipes };

function allGames(engine: Engine | undefined): string[] {
  const names = engine ? learnedGames(engine).map(({ name }) => name) : Object.keys(games);
  if (names.length > 0) return names;
  throw new InputError(
    "the model learned none of the built-in games. For a game of your own, pass its module to --game.",
  );
}

/** The value of `--game` as built-in names and module URLs. With a model, `all` is the games that it learned. */
export async function gameRefs(list: string, engine?: Engine): Promise<string[]> {
  offerTraining();
  const refs: string[] = [];
  for (const item of commaList(list)) {
    if (item.toLowerCase() === "all") refs.push(...allGames(engine));
    else if (/[./\\]/.test(item)) {
      await withFile(item, () => access(item));
      refs.push(pathToFileURL(item).href);
    } else refs.push(findGame(item).name);
  }
  if (refs.length === 0) throw new InputError("--game is empty. Give all, a game's name, or the path of a module.");
  return [...new Set(refs)];
}

/** The default model, unless `--game` names a built-in game that only another shipped one learned. */
export async function shippedModelFor(list = ""): Promise<string> {
  const wanted = commaList(list.toLowerCase()).filter((name) => Object.hasOwn(games, name));
  if (wanted.length === 0) return DEFAULT_MODEL;
  for (const model of new Set([DEFAULT_MODEL, ...(await shippedNames())])) {
    const learned = learnedGames(await Engine.load(model)).map(({ name }) => name);
    if (wanted.every((name) => learned.includes(name))) return model;
  }
  return DEFAULT_MODEL;
}
