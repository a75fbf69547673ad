import { games } from "../games/builtin.js";
import type { Game } from "../games/game.js";
import { rulesOf } from "../games/rules.js";
import type { Engine } from "../models/engine.js";

/** The built-in games whose acting questions the model learned. */
export const learnedGames = (engine: Engine): Game[] =>
  Object.values<Game>(games).filter((game) => {
    const { questions, acts } = rulesOf(game);
    return acts.every((index) => engine.runtime.knows(questions[index]));
  });
