import { wholeNumber } from "../base/errors.js";
import { createRandom } from "../base/random.js";
import { argmax } from "../base/statistics.js";
import { findGame } from "../games/builtin.js";
import type { Game, GameOptions } from "../games/game.js";
import { samplingOptions } from "../games/options.js";
import { rulesOf } from "../games/rules.js";
import { paraphrase, wordingsOf } from "../games/wordings.js";
import type { Engine } from "../models/engine.js";
import { type DecisionRecord, gameSource, type Split } from "../schema/record.js";
import { balancer } from "./balancer.js";
import { firstEpisode } from "./episode-numbers.js";
import { ModelPlayer } from "./players.js";
import { sampleStates } from "./sampling.js";
import { keepState, visitStates } from "./visits.js";

const SECONDARY_SHARE = 0.3;

export interface GenerateOptions {
  /** The number of records. */
  n: number;
  seed?: number;
  /** The game's own settings. */
  options?: GameOptions;
  /** For DAgger: the model that plays, in place of the oracle with noise. The oracle still labels. */
  engine?: Engine;
}

export const sourceOf = (game: Game): string => gameSource(game.name);

/** Frames of one episode are near copies, so a split by frame would leak them into validation. */
const splitOf = (episode: number): Split => (episode % 20 === 18 ? "val" : episode % 20 === 19 ? "test" : "train");

/** Decision records from play, each one question in one of its wordings, labelled by the oracle. */
export function generate(game: Game | string, given: GenerateOptions): Generator<DecisionRecord, void> {
  const { n, seed = 0, options, engine } = given;
  const found = findGame(game);
  wholeNumber("the number of records", n, 1);
  const settings = {
    seed: wholeNumber("the seed", seed, 0),
    firstEpisode: firstEpisode("records", engine ? 1e4 : 0),
    options: samplingOptions([found], options)[0],
    model: engine && new ModelPlayer(engine, found, "acting", true),
  };
  const dagger = engine && sampleStates(found, { ...settings, purpose: "training", budgeted: false });
  const visits = dagger?.visits ?? visitStates(found, { ...settings, vetoShare: 1 });
  const { questions } = rulesOf(found);
  const tallies = questions.map(({ keys }) => ({ offer: balancer(keys.length), offered: 0, keptShare: 0 }));
  const random = createRandom(seed, firstEpisode("records"));

  function* records(): Generator<DecisionRecord, void> {
    let secondaries = 0;
    for (let kept = 0; kept < n; ) {
      const visit = visits.next().value;
      const { episode, label } = visit;
      const secondary = questions.length > 1 && secondaries < SECONDARY_SHARE * (kept + 1);
      const index = secondary ? 1 + (secondaries % (questions.length - 1)) : 0;
      const tally = tallies[index];
      const chance = dagger ? Number(dagger.isWanted(visit)) : tally.offer(argmax(label()[index]));
      tally.keptShare += (chance - tally.keptShare) / ++tally.offered;
      // Held-out records are thinned evenly: they must keep the mix of labels that play has.
      const split = splitOf(episode.id.episode);
      if (random() >= (split === "train" ? chance : tally.keptShare)) continue;

      const question = questions[index];
      const { instructions, options, order } = paraphrase(question, wordingsOf(found, question), random);
      kept++;
      secondaries += Number(secondary);
      yield {
        src: sourceOf(found),
        t: question.type,
        ins: instructions,
        opts: options,
        state: keepState(episode),
        target: order.map((option) => Number(label()[index][option].toPrecision(7))),
        split,
        id: question.id,
        keys: order.map((option) => question.keys[option]),
        group: `${found.name}:${seed}:${episode.id.episode - firstEpisode("records")}`,
      };
    }
  }
  return records();
}
