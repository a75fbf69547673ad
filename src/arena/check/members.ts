// Members of a game that skycmd never reads, which are mostly misspelt ones.
import { listNames } from "../../base/errors.js";
import type { GameDefinition } from "../../games/game.js";
import type { Inspection } from "./inspection.js";

/** The compiler keeps this complete. */
const MEMBERS: Record<keyof GameDefinition, 1> = {
  ...{ name: 1, version: 1, questions: 1, acts: 1, continuous: 1, options: 1, start: 1, observe: 1, oracle: 1 },
  ...{ legal: 1, veto: 1, proven: 1, fallback: 1, step: 1, decideEvery: 1, locked: 1, hold: 1, maxTicks: 1 },
  ...{ randomAnswers: 1, humanKeys: 1, humanIdle: 1, wordings: 1, sampling: 1, oracleEpisodes: 1, stats: 1, view: 1 },
};
const SAMPLING: Record<keyof NonNullable<GameDefinition["sampling"]>, 1> = {
  options: 1,
  keep: 1,
  maxLabels: 1,
  detour: 1,
  playShare: 1,
};

export function checkMembers(inspection: Inspection): void {
  const { game } = inspection;
  for (const [given, known, prefix] of [
    [game, MEMBERS, ""],
    [game.sampling ?? {}, SAMPLING, "sampling."],
  ] as const) {
    const strangers = Object.keys(given).filter((name) => !Object.hasOwn(known, name));
    if (strangers.length === 0) continue;
    inspection.warn(
      "members",
      `These members mean nothing to skycmd: ${listNames(strangers.map((name) => prefix + name))}. Those that do are ${listNames(Object.keys(known), 40)}.`,
    );
  }
}
