// Whether a game is a function of its seed and its answers, and of nothing else.
import { show } from "../../base/errors.js";
import type { Episode } from "../../games/episode.js";
import { copyIfPlain, firstDifference } from "../../games/plain-data.js";
import { describeSpot, spotOf } from "./findings.js";
import type { Inspection } from "./inspection.js";

const DECISIONS = 60;
const REPLAYED = { decisions: 200, byOracle: 20 };

const episodesOf = ({ episodes }: Inspection): number => Math.min(6, episodes);

const readersOf = (episode: Episode, asksOracle: boolean): Record<string, () => unknown> => ({
  observe: () => episode.observe(),
  oracle: () => asksOracle && episode.label(),
  legal: () => episode.legal(),
  fallback: () => episode.fallback(),
  veto: () => episode.vetoFor(episode.held()),
  stats: () => episode.figures(),
  view: () => episode.view(),
});

/** Says what is wrong with the world, or with a function that should only read it. */
function worldFault(episode: Episode, asksOracle: boolean): string | undefined {
  if (typeof episode.world !== "object" || episode.world === null) {
    return `the world is ${show(episode.world)}. Have start return an object, for step to change in place.`;
  }
  const before = copyIfPlain(episode.world);
  if (before === undefined) return undefined;
  const readers = readersOf(episode, asksOracle);
  for (const [member, read] of Object.entries(readers)) {
    read();
    const changed = firstDifference(before, episode.world);
    if (changed !== undefined) {
      return `${member} changes world${changed}, which only step may do. Work on a structuredClone of the world.`;
    }
  }
  return undefined;
}

export function checkWorld(inspection: Inspection): boolean {
  const { game } = inspection;
  for (let index = 0; index < episodesOf(inspection); index++) {
    const episode = inspection.start(index, true);
    for (const decision of inspection.turns(episode, DECISIONS)) {
      const fault = worldFault(episode, game.oracle !== undefined && decision % 4 === 0);
      if (fault) return inspection.fail("plain_world", `At ${describeSpot(spotOf(episode))}, ${fault}`, episode);
      episode.advance(episode.randomAnswers());
    }
  }
  return copyIfPlain(inspection.start(0, true).world) === undefined
    ? checkReadersByPlay(inspection)
    : inspection.pass("plain_world", "The world is plain data, and only step changes it.");
}

/** A world that cannot be copied may keep caches and pools, so what counts is whether reading it changes the play. */
function checkReadersByPlay(inspection: Inspection): boolean {
  const play = (member?: string): [Episode, unknown[]] => {
    const episode = inspection.start(0, true);
    const seen: unknown[] = [];
    for (const _ of inspection.turns(episode, DECISIONS)) {
      if (member) readersOf(episode, inspection.game.oracle !== undefined)[member]();
      episode.advance(episode.randomAnswers());
      seen.push(structuredClone(episode.observe()), episode.reward);
    }
    return [episode, seen];
  };
  const [first, plain] = play();
  // One that differs by itself is for the next check to name.
  if (firstDifference(plain, play()[1]) !== undefined) return true;
  for (const member of Object.keys(readersOf(first, false))) {
    const [episode, seen] = play(member);
    if (firstDifference(plain, seen) === undefined) continue;
    return inspection.fail("plain_world", `Calling ${member} changes the play, which only step may do.`, episode);
  }
  return inspection.pass("plain_world", "Only step changes the world.");
}

/** What an episode has been after each of its first decisions. */
function history(inspection: Inspection, index: number): Record<string, unknown>[] {
  const episode = inspection.start(index, true);
  const moments: Record<string, unknown>[] = [{ step: 0, start: { world: copyIfPlain(episode.world) } }];
  // The oracle takes part now and then, and random play for long enough to meet what is rare.
  for (const turn of inspection.turns(episode, REPLAYED.decisions)) {
    const step = episode.ticks;
    const state = structuredClone(episode.observe());
    const asksOracle = inspection.game.oracle && index % 2 === 0 && turn < REPLAYED.byOracle;
    const labels = asksOracle ? episode.label() : undefined;
    const answers = labels ? episode.likeliest(labels) : episode.randomAnswers();
    episode.advance(answers);
    const { executed, reward, outcome } = episode;
    moments.push(
      { step, observe: { state } },
      { step, oracle: { answers: structuredClone(labels) }, randomAnswers: { answers }, veto: { executed } },
      { step, "step's result": { reward, outcome, world: copyIfPlain(episode.world) } },
    );
  }
  return moments;
}

export function checkReplay(inspection: Inspection): boolean {
  const { seed } = inspection;
  const histories = Array.from({ length: episodesOf(inspection) }, (_, index) => history(inspection, index));
  for (const [index, moments] of histories.entries()) {
    const difference = firstDifference(moments, history(inspection, index));
    if (difference === undefined) continue;
    const [, moment, member, ...path] = difference.split(".");
    const example = { seed, episode: index, step: Number((moments[Number(moment)] ?? moments.at(-1))?.step) };
    const what = path.length > 0 ? `${member} differed in ${path.join(".")}` : "it went another way";
    const fix = "Use the random() that is handed in, not Math.random or the clock, and keep all state in the world.";
    const message = `The same seed played differently: at ${describeSpot(example)}, ${what}. ${fix}`;
    inspection.report.errors.push({ check: "replays", message, example });
    return false;
  }
  return inspection.pass("replays", `The same seed gave the same play, each time.`);
}
