import { type Engine, InputError } from "skycmd";
import { GameSession, games } from "skycmd/games";

/** The site's manifest.json, which the build writes. A game's default model is the first that plays it. */
export interface Manifest {
  version: 1;
  models: { name: string; file: string; games: string[] }[];
}

/** The games whose questions a model answers. */
export function gamesOf(engine: Engine): string[] {
  return Object.keys(games).filter((game) => {
    try {
      new GameSession(game).stepAi(engine);
      return true;
    } catch (error) {
      if (error instanceof InputError) return false;
      throw error;
    }
  });
}
