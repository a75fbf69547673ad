import type { Episode } from "../games/episode.js";
import { optionIndex } from "../games/rules.js";
import type { DecisionRecord } from "../schema/record.js";
import type { State } from "../schema/state.js";
import { sourceOf } from "./generate.js";

/** Neighbouring decisions are near copies, and a person plays too few episodes to hold whole ones out. */
const DECISIONS_A_GROUP = 50;

/** What was just done in `state`, as a record for each acting question. A fallback that is no option gives none. */
export function recordsOfTick({ game, rules, id, executed, ticks }: Episode, state: State): DecisionRecord[] {
  const stretch = Math.floor((ticks - 1) / (rules.decideEvery * DECISIONS_A_GROUP));
  return rules.acts.flatMap((index) => {
    const question = rules.questions[index];
    const chosen = optionIndex(question, executed[question.id]);
    if (chosen < 0) return [];
    return {
      src: sourceOf(game),
      t: question.type,
      ins: question.instructions,
      opts: [...question.options],
      state,
      target: question.keys.map((_, option) => Number(option === chosen)),
      split: "train",
      id: question.id,
      keys: [...question.keys],
      group: `${game.name}:played:${id.seed}:${id.episode}:${stretch}`,
    };
  });
}
