import type { Episode } from "../games/episode.js";
import { certainOf } from "../schema/plain-answer.js";
import type { DecisionRecord } from "../schema/record.js";
import type { State } from "../schema/state.js";
import { sourceOf } from "./generate.js";

/** Neighbouring decisions are near copies, and a person plays too few episodes to hold whole ones out. */
const DECISIONS_A_GROUP = 50;

/** What was just done in `state`, as a record for each acting question. An answer that is no option gives none. */
export function recordsOfTick({ game, rules, id, executed, ticks }: Episode, state: State): DecisionRecord[] {
  const stretch = Math.floor((ticks - 1) / (rules.decideEvery * DECISIONS_A_GROUP));
  return rules.acts.flatMap((index) => {
    const question = rules.questions[index];
    const target = certainOf(question, executed[question.id]);
    if (!target.some(Boolean)) return [];
    return {
      src: sourceOf(game),
      t: question.type,
      ins: question.instructions,
      opts: [...question.options],
      state,
      target,
      split: "train",
      id: question.id,
      keys: [...question.keys],
      group: `${game.name}:played:${id.seed}:${id.episode}:${stretch}`,
    };
  });
}
