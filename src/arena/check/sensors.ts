// Dead and wild sensors. A model abstains on them, and then the game's fallback and veto must work without them.
import { InputError, listNames } from "../../base/errors.js";
import type { Episode } from "../../games/episode.js";
import { isSuccess } from "../../games/game.js";
import { spotOf } from "./findings.js";
import type { Inspection } from "./inspection.js";

const READINGS = [null, Number.NaN, 65535];
const DECISIONS = 8;
const MAX_NUMBERS = 200;
const MAX_DEPTH = 3;
const EPISODES = 10;

interface Sensor {
  path: string;
  owner: Record<string, unknown>;
  key: string;
}

/** The shallowest first. */
function numbersIn(world: object): Sensor[] {
  const found: Sensor[] = [];
  let level: Omit<Sensor, "key">[] = [{ path: "world", owner: world as never }];
  for (let depth = 0; depth < MAX_DEPTH; depth++) {
    const next: typeof level = [];
    for (const { path, owner } of level) {
      for (const key of Object.keys(owner).slice(0, MAX_NUMBERS)) {
        const value = owner[key];
        if (typeof value === "number" && !Object.isFrozen(owner)) found.push({ path: `${path}.${key}`, owner, key });
        if (typeof value === "object" && value !== null) next.push({ path: `${path}.${key}`, owner: value as never });
      }
    }
    level = next.slice(0, MAX_NUMBERS);
  }
  return found.slice(0, MAX_NUMBERS);
}

function withReading<Result>({ owner, key }: Sensor, reading: unknown, work: () => Result): Result {
  const own = owner[key];
  owner[key] = reading;
  try {
    return work();
  } finally {
    owner[key] = own;
  }
}

/** The message of the game's mistake, if `work` shows one. */
function faultOf(work: () => unknown): string | undefined {
  try {
    work();
    return undefined;
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}

/** The numbers of the world that show in the state. */
function sensorsOf(episode: Episode): Sensor[] {
  const look = (): string =>
    JSON.stringify(episode.observe(), (_, value) => (typeof value === "bigint" ? String(value) : value));
  const healthy = look();
  return numbersIn(episode.world as object).filter((sensor) =>
    withReading(sensor, 65535, () => {
      let seen = "";
      return faultOf(() => (seen = look())) !== undefined || seen !== healthy;
    }),
  );
}

function partWay(inspection: Inspection, index: number): Episode {
  const episode = inspection.start(index, true);
  for (const _ of inspection.turns(episode, DECISIONS))
    episode.advance(inspection.game.oracle ? episode.likeliest(episode.label()) : episode.randomAnswers());
  return episode;
}

/** How the episodes end if the model abstains from part way on. */
function describeFallback(inspection: Inspection): string {
  const policy = () => (episode: Episode) =>
    episode.ticks < DECISIONS && inspection.game.oracle ? episode.likeliest(episode.label()) : episode.fallback();
  const played = [
    ...inspection.play(policy, { veto: true, count: Math.min(EPISODES, inspection.episodes), time: 0.1 }),
  ];
  const crashes = played.filter(({ outcome }) => outcome === "crash").length;
  const successes = played.filter(({ outcome }) => isSuccess(outcome)).length;
  return `Left to it, ${successes} of ${played.length} episodes succeed and ${crashes} crash.`;
}

export function checkSensors(inspection: Inspection): void {
  const episode = partWay(inspection, 0);
  if (!episode.fallback()) {
    const message =
      "It has no fallback, so when a sensor dies or goes wild and the model abstains, pilot throws. Add one.";
    inspection.warn("sensors", message);
    return;
  }
  const sensors = episode.outcome === null ? sensorsOf(episode) : [];
  for (const sensor of sensors) {
    for (const reading of READINGS) {
      const fault = withReading(sensor, reading, () =>
        faultOf(() => episode.vetoFor(episode.fallback() ?? episode.held())),
      );
      if (fault === undefined) continue;
      const message = `With ${sensor.path} at ${reading}, as from a broken sensor, no command comes out: ${fault} Have the fallback and the veto work without that number.`;
      inspection.warn("sensors", message, { example: spotOf(episode) });
      return;
    }
  }
  const paths = sensors.map(({ path }) => path);
  const names = paths.length > 0 ? ` with ${listNames(paths, 6)} dead or wild` : "";
  inspection.pass("sensors", `The fallback gives a command${names}. ${describeFallback(inspection)}`);
}
