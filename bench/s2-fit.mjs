// An untrained s2-nano with Rescue's states, for the races that time a fit alone.

import { callingThread } from "../dist/base/pool.js";
import { range } from "../dist/base/statistics.js";
import { inferInputs } from "../dist/datasets/infer-inputs.js";
import { GameEpisodes } from "../dist/train/dagger/game-episodes.js";
import { Fitter } from "../dist/train/fit/fitter.js";
import { s2 } from "../dist/train/s2/family.js";
import { secondsOf } from "./race.mjs";

const source = await GameEpisodes.open({ seed: 1, pool: callingThread }, ["rescue"], 1);
export const [examples] = await source.collect(10_240, "training");
const inputs = inferInputs([examples.map(({ state }) => state)], new Map());
export const start = s2.begin({ arch: "s2-nano", seed: 1, inputs, questions: source.questions, examples });
const store = s2.createStore(start.definition, true);
for (const example of examples) store.add(example);
export const packed = store.packed();
export const { recipe, first: firstFit } = s2.gameRecipe();

export const startFitter = (pool) => Fitter.start(pool, s2, start, recipe, 1);

export async function microsASample(fitter, steps) {
  const seconds = await secondsOf(() =>
    fitter.fit(packed, range(examples.length), { steps, learningRate: firstFit.learningRate }),
  );
  return (1e6 * seconds) / (steps * recipe.batch);
}
