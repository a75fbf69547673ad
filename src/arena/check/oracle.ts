// The oracle's play: its answers, its lead over random play, and how it gets on with the veto.
import { count, percent } from "../../base/format.js";
import { mean, standardDeviation } from "../../base/statistics.js";
import type { Episode } from "../../games/episode.js";
import { isSuccess } from "../../games/game.js";
import { firstDifference } from "../../games/plain-data.js";
import { keepState } from "../visits.js";
import { abbreviate, describeSpot, type Finding, spotOf } from "./findings.js";
import type { Decide, Inspection } from "./inspection.js";
import { checkLookAlikes, type Sighting } from "./look-alikes.js";

const SIGHTINGS = { perEpisode: 200, max: 20_000 };
const SIGHTINGS_AN_EPISODE = 500;
/** Training also meets the states that a few random moves lead to. */
const NOISE = 0.1;
/** A lead counts if it is this many standard errors. */
const CLEAR_LEAD = 2.5;
const ENOUGH_EPISODES = 30;

/** In standard errors: episode by episode, or for a slow oracle's few episodes, against the spread of random play. */
function lead(oracle: number[], random: number[]): number {
  const gains = oracle.slice(0, random.length).map((value, number) => value - random[number]);
  const paired = gains.length < 5 ? -Infinity : (mean(gains) * Math.sqrt(gains.length)) / standardDeviation(gains);
  const spread = Math.max(standardDeviation(random), standardDeviation(oracle));
  const apart = (mean(oracle) - mean(random)) / (spread * Math.sqrt(1 / oracle.length + 1 / random.length));
  return Math.max(paired || 0, apart || 0);
}

function compareWithRandom(inspection: Inspection, oracle: Episode[], random: Episode[]): void {
  const scores = (episodes: Episode[]): number[] => episodes.map(({ score }) => score);
  const successes = (episodes: Episode[]): number[] => episodes.map(({ outcome }) => Number(isSuccess(outcome)));
  const tell = (episodes: Episode[]): string =>
    `${Number(mean(scores(episodes)).toPrecision(4))} with ${percent(mean(successes(episodes)))} success (n = ${episodes.length})`;
  const figures = `it scores ${tell(oracle)}, and random play ${tell(random)}`;
  const best = Math.max(lead(scores(oracle), scores(random)), lead(successes(oracle), successes(random)));
  if (best > CLEAR_LEAD) inspection.pass("beats_random", `The oracle beats random play: ${figures}.`);
  else if (best > 0 && oracle.length < ENOUGH_EPISODES) {
    inspection.warn(
      "beats_random",
      `The oracle played too few episodes to show that it beats random play: ${figures}.`,
    );
  } else {
    const fix = "A higher reward must be better, and step must act on the answers.";
    inspection.fail("beats_random", `The oracle does not clearly beat random play: ${figures}. ${fix}`);
  }
}

/** Returns the oracle's episodes, which it plays with the veto off. */
export function checkOracle(inspection: Inspection, random: Episode[]): Episode[] {
  const sightings: Sighting[] = [];
  const wanted = Math.min(SIGHTINGS.max, SIGHTINGS.perEpisode * inspection.episodes);
  const tally = { decisions: 0, vetoes: 0 };
  let example: Finding["example"];
  const policyWith = (noise: number, room: number) => (): Decide => {
    let seen = 0;
    return (episode) => {
      const [state, labels] = [keepState(episode), episode.label()];
      if (seen++ < SIGHTINGS_AN_EPISODE && sightings.length < room) {
        sightings.push({ episode, step: episode.ticks, state, labels });
      }
      const answers = episode.likeliest(labels);
      if (noise > 0) return episode.random() < noise ? episode.randomAnswers() : answers;
      const veto = episode.vetoFor(answers);
      tally.decisions++;
      if (veto && firstDifference(veto.answers, answers) !== undefined) {
        tally.vetoes++;
        example ??= { ...spotOf(episode), state, oracle: answers, executed: veto.answers, reason: veto.reason };
      }
      return answers;
    };
  };
  const played = [...inspection.play(policyWith(0, wanted / 2), { veto: false })];
  const noisy = { veto: true, first: played.length, count: 20 * inspection.episodes, time: 0.5 };
  for (const _ of inspection.play(policyWith(NOISE, wanted), noisy)) {
    if (sightings.length >= wanted) break;
  }
  inspection.pass("oracle_answers", `The oracle's answers are valid, in ${count(tally.decisions)} decisions.`);
  const ended = (episodes: Episode[]): Episode[] => episodes.filter(({ outcome }) => outcome !== null);
  if (ended(played).length > 0 && random[0].outcome !== null)
    compareWithRandom(inspection, ended(played), ended(random));
  else inspection.warn("beats_random", "No episode ended in time, so the oracle was not compared with random play.");

  if (example) {
    const rate = tally.vetoes / tally.decisions;
    const { state, oracle, executed, reason } = example;
    const message = `The veto overrules the oracle in ${count(tally.vetoes)} of ${count(tally.decisions)} decisions (${percent(rate)}), so a model learns moves that are then refused. At ${describeSpot(example)}, in ${abbreviate(state)}, ${abbreviate(oracle)} became ${abbreviate(executed)}: ${reason}.`;
    inspection.warn("vetoed_oracle", message, { rate, example });
  } else if (inspection.game.veto) inspection.pass("vetoed_oracle", "The veto never overrules the oracle.");
  if (sightings.length > 0) checkLookAlikes(inspection, sightings);
  return played;
}
