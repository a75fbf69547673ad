// Bad pilots, to test a veto's claim and to reach corners that the oracle never does.
import { count } from "../../base/format.js";
import type { Episode } from "../../games/episode.js";
import type { Answers } from "../../games/game.js";
import { rulesOf } from "../../games/rules.js";
import { keepState } from "../visits.js";
import { describeSpot, spotOf } from "./findings.js";
import type { Decide, Inspection } from "./inspection.js";

const MAX_STUBBORN = 16;
/** An unproven game is only searched for mistakes, and a proven one for a crash that may be rare. */
const EPISODE_SHARES = { unproven: 0.2, proven: 3 };

/** Holds each random choice for about `stay` decisions. */
function erratic(stay: number): Decide {
  let held: Answers | undefined;
  return (episode) => {
    if (!held || episode.random() < 1 / stay) held = episode.randomAnswers();
    return held;
  };
}

/** The oracle takes it deep into the episode, with lapses that last. */
function lapsing(): Decide {
  const lapse = erratic(30);
  let isLapsing = false;
  return (episode) => {
    if (episode.random() < 0.04) isLapsing = !isLapsing;
    return isLapsing ? lapse(episode) : episode.likeliest(episode.label());
  };
}

function badPilots({ game }: Inspection): [name: string, policyFor: () => Decide][] {
  const rules = rulesOf(game);
  const stubborn = [...rules.controls()].slice(0, MAX_STUBBORN).map(([key, control]): [string, () => Decide] => {
    const answers = { ...rules.firstAnswers, ...control };
    return [`always answering ${key}`, () => () => answers];
  });
  const pilots: [string, () => Decide][] = [
    ["random play", () => erratic(1)],
    ["erratic play", () => erratic(5)],
    ["play that keeps to a choice for long", () => erratic(40)],
    ["never answering", () => () => undefined],
    ["answering one time in five", () => (episode) => (episode.random() < 0.2 ? episode.randomAnswers() : undefined)],
    ...stubborn,
  ];
  return game.oracle ? [...pilots, ["the oracle's play with lapses", lapsing]] : pilots;
}

const hasCrashed = ({ outcome, event }: Episode): boolean => outcome === "crash" || /^crash(ed)?$/.test(event);

export function checkVeto(inspection: Inspection): void {
  const { game } = inspection;
  if (game.proven && !game.veto) inspection.fail("proven", "It claims to be proven, but has no veto. Add one.");
  const proven = Boolean(game.proven && game.veto);
  const pilots = badPilots(inspection);
  const wanted = Math.ceil(inspection.episodes * (proven ? EPISODE_SHARES.proven : EPISODE_SHARES.unproven));
  let played = 0;
  let endless = false;
  for (const [name, policyFor] of pilots) {
    const watched = (): Decide => {
      const decide = policyFor();
      return (episode) => {
        if (episode.ticks < 5000) keepState(episode);
        return decide(episode);
      };
    };
    const episodes = [
      ...inspection.play(watched, { veto: true, count: wanted, time: (proven ? 3 : 1) / pilots.length }),
    ];
    played += episodes.length;
    const crashes = proven ? episodes.filter(hasCrashed) : [];
    if (crashes.length > 0) {
      const [shortest] = crashes.sort((first, second) => first.ticks - second.ticks);
      const message = `The veto claims to be proven, but ${name} crashed in ${crashes.length} of ${episodes.length} episodes, as at ${describeSpot(spotOf(shortest))}. Refuse a move unless a fallback is still safe after it.`;
      inspection.fail("proven", message, shortest, { rate: crashes.length / episodes.length, trace: shortest.trace() });
      return;
    }
    if (endless || !episodes.some(inspection.isEndless)) continue;
    endless = true;
    inspection.warn(
      "ends",
      `With ${name}, an episode ran for a million steps, as a stuck model's would. Set maxTicks.`,
    );
  }
  if (!proven) return;
  const canCrash = pilots.some(([, policyFor]) =>
    [...inspection.play(policyFor, { veto: false, count: wanted, time: 0.1 })].some(hasCrashed),
  );
  if (canCrash)
    inspection.pass("proven", `No crash under the veto in ${count(played)} episodes of ${pilots.length} bad pilots.`);
  else {
    const fix = `Have step return outcome: "crash" for what the veto should prevent.`;
    inspection.warn("proven", `Nothing crashed even with the veto off, so its claim is untested. ${fix}`);
  }
}
