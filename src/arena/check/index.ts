import { InputError, listNames } from "../../base/errors.js";
import { count } from "../../base/format.js";
import { findGame } from "../../games/builtin.js";
import type { Episode } from "../../games/episode.js";
import type { GameFault } from "../../games/fault.js";
import type { Game, GameDefinition } from "../../games/game.js";
import { forEachField } from "../../schema/state.js";
import { keepState } from "../visits.js";
import { type CheckName, type CheckReport, describeSpot, spotOf } from "./findings.js";
import { checkVeto } from "./fuzz.js";
import { type CheckOptions, type Decide, Inspection } from "./inspection.js";
import { checkReplay, checkWorld } from "./integrity.js";
import { checkOracle } from "./oracle.js";
import { checkSensors } from "./sensors.js";

/** The compiler keeps this complete. */
const MEMBERS: Record<keyof GameDefinition, 1> = {
  ...{ name: 1, version: 1, questions: 1, acts: 1, continuous: 1, options: 1, start: 1, observe: 1, oracle: 1 },
  ...{ legal: 1, veto: 1, proven: 1, fallback: 1, step: 1, decideEvery: 1, locked: 1, hold: 1, maxTicks: 1 },
  ...{ randomAnswers: 1, humanKeys: 1, humanIdle: 1, wordings: 1, sampling: 1, oracleEpisodes: 1, stats: 1, view: 1 },
};
type Sampling = NonNullable<GameDefinition["sampling"]>;
const SAMPLING: Record<keyof Sampling, 1> = { options: 1, keep: 1, maxLabels: 1, detour: 1, playShare: 1 };

export function checkMembers(inspection: Inspection): void {
  const { game } = inspection;
  const check = (given: object, known: object, prefix = ""): void => {
    const strangers = Object.keys(given).flatMap((name) => (Object.hasOwn(known, name) ? [] : prefix + name));
    const message = `These members mean nothing to skycmd: ${listNames(strangers)}. Those that do are ${listNames(Object.keys(known), 40)}.`;
    if (strangers.length > 0) inspection.warn("members", message);
  };
  check(game, MEMBERS);
  check(game.sampling ?? {}, SAMPLING, "sampling.");
}

const STATES_AN_EPISODE = 2000;

/** Plays at random with the veto off, watching the states, and returns the episodes. */
function checkObservations(inspection: Inspection): Episode[] {
  const filled = new Map<string, boolean>();
  let states = 0;
  const policyFor = (): Decide => {
    let seen = 0;
    return (episode) => {
      const state = seen++ < STATES_AN_EPISODE ? keepState(episode) : undefined;
      states += Number(state !== undefined);
      const onGap = (path: string): unknown => filled.has(path) || filled.set(path, false);
      if (state) forEachField(state, (path) => filled.set(path, true), { onGap });
      return episode.randomAnswers();
    };
  };
  const episodes = [...inspection.play(policyFor, { veto: false })];
  const empty = [...filled].flatMap(([path, hasValue]) => (hasValue ? [] : [path]));
  if (empty.length === filled.size) {
    const named = empty.length > 0 ? ` ${listNames(empty)} had no value.` : "";
    inspection.fail("observations", `A model would see nothing in any of ${count(states)} states.${named}`);
  } else if (empty.length > 0) {
    inspection.warn(
      "observations",
      `In random play, observe never gave ${listNames(empty)} a value. Check the spelling.`,
    );
  }
  return episodes;
}

function checkEnding(inspection: Inspection, players: Record<string, Episode[]>): void {
  for (const [player, episodes] of Object.entries(players)) {
    const last = episodes.at(-1);
    if (last && inspection.isEndless(last)) {
      const fix = "Have step change the world in place and return done: true at some point, or set maxTicks.";
      inspection.fail("ends", `An episode of ${player} did not end (${describeSpot(spotOf(last))}). ${fix}`, last);
      return;
    }
    if (last?.outcome === null && episodes.length === 1) {
      const message = `An episode of ${player} was still running when the time to check it was up (${describeSpot(spotOf(last))}). Make sure that it ends, or set maxTicks.`;
      inspection.warn("ends", message, { example: spotOf(last) });
      return;
    }
  }
  const longest = Object.values(players)
    .flat()
    .reduce((max, { ticks }) => Math.max(max, ticks), 0);
  inspection.pass("ends", `Episodes end, the longest after ${count(longest)} ${longest === 1 ? "step" : "steps"}.`);
}

function inspect(inspection: Inspection): void {
  checkMembers(inspection);
  // The other checks play episodes again, so they mean nothing unless these two hold.
  if (!checkWorld(inspection) || !checkReplay(inspection)) return;
  const random = checkObservations(inspection);
  const endless = random.some(inspection.isEndless);
  const oracle = inspection.game.oracle && !endless ? checkOracle(inspection, random) : [];
  if (!inspection.game.oracle) {
    inspection.warn("oracle_answers", "It has no oracle, so it can only be trained from recorded play.");
  }
  checkEnding(inspection, { "random play": random, "the oracle": oracle });
  if (inspection.report.errors.some(({ check }) => check === "ends")) return;
  checkVeto(inspection);
  checkSensors(inspection);
  const { errors, warnings } = inspection.report;
  if (![...errors, ...warnings].some(({ check }) => check === "observations")) {
    inspection.pass("observations", "Every state was finite, and of a kind that a model reads.");
  }
}

const CHECK_OF_MEMBER: Partial<Record<string, CheckName>> = { observe: "observations", oracle: "oracle_answers" };

/** Plays a game in many ways, and reports what would spoil training or a veto's promise. */
export function checkGame(game: Game | string, options: CheckOptions = {}): CheckReport {
  const inspection = new Inspection(findGame(game), options);
  const { report } = inspection;
  try {
    inspect(inspection);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const { message, member = "", trace } = error as GameFault;
    const example = trace && { seed: trace.seed, episode: trace.episode, step: trace.steps };
    report.errors.push({ check: CHECK_OF_MEMBER[member] ?? "runs", message, example, trace });
  }
  return { ...report, ok: report.errors.length === 0 };
}
