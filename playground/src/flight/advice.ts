import { type Engine, InputError, type Question, type State } from "skycmd";
import { type AiStep, type Game, games } from "skycmd/games";

/** What a gauge shows of the answer to one question. */
export type Reading = Omit<NonNullable<AiStep["secondary"]>, "probs">;

export interface Advice {
  probs?: AiStep["probs"];
  readings: Reading[];
}

/** What a model would answer to a game's questions, of which the first is the action. */
export function advise(engine: Engine, game: string, state: State): Advice {
  const advice: Advice = { readings: [] };
  for (const [id, question] of Object.entries((games as Record<string, Game>)[game].questions)) {
    try {
      const answer = engine.ask(state, { [id]: question as Question })[id];
      const { type } = answer;
      if (type === "choice") advice.probs ??= Object.entries(answer.probabilities).map(([key, p]) => ({ key, p }));
      else if (type === "noul") advice.readings.push({ id, type, value: answer.noul, max: 1 });
      else advice.readings.push({ id, type, value: answer.score, max: Object.keys(answer.probabilities).length - 1 });
    } catch (error) {
      // A model that learned from recorded play knows only the questions that act.
      if (!(error instanceof InputError)) throw error;
    }
  }
  return advice;
}
