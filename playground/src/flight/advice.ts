import { useMemo } from "preact/hooks";
import { type Engine, InputError, type Question, type State } from "skycmd";
import { type AiStep, type Game, games } from "skycmd/games";
import type { Flight } from "./flight.js";

/** Advice may take this share of the time while a game runs, so that a slow model does not spoil the flying. */
const BUDGET = 0.1;

/** What a gauge shows of the answer to one question. */
export type Reading = Omit<NonNullable<AiStep["secondary"]>, "probs">;

interface Advice {
  probs?: AiStep["probs"];
  readings: Reading[];
}

/** What a model would answer to a game's questions, of which the first is the action. */
function advise(engine: Engine, game: string, state: State): Advice {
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

export function useAdvice(flight: Flight, engine: Engine): Advice {
  const latest = useMemo(
    () => ({ advice: { readings: [] } as Advice, state: "" as State, restUntil: 0 }),
    [flight, engine],
  );
  const { state, scene, paused, snapshot } = flight;
  const start = performance.now();
  const still = paused || snapshot.done || scene.input === "turn";
  if (state !== latest.state && (still || start >= latest.restUntil)) {
    const advice = advise(engine, scene.name, state);
    Object.assign(latest, { advice, state, restUntil: start + (performance.now() - start) / BUDGET });
  }
  return latest.advice;
}
