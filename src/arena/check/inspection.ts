import { wholeNumber } from "../../base/errors.js";
import { Episode } from "../../games/episode.js";
import type { Answers, Game, GameOptions } from "../../games/game.js";
import { samplingOptions } from "../../games/options.js";
import { DEFAULT_MAX_TICKS } from "../../games/rules.js";
import { turns } from "../play.js";
import { type CheckName, type CheckReport, type Finding, spotOf } from "./findings.js";

export interface CheckOptions {
  /** The default is 7. */
  seed?: number;
  /** The most episodes for each way of playing. The default is 100; a slow game gets fewer. */
  episodes?: number;
  /** The game's own settings. */
  options?: GameOptions;
}

/** Each way of playing starts no new episode after this long, and gives up the one in hand after the second. */
const SECONDS = { enough: 2, max: 10 };
const MIN_EPISODES = 5;
const TURNS_PER_CLOCK_CHECK = 16;

interface PlayOptions {
  veto: boolean;
  first?: number;
  count?: number;
  /** Its share of the usual time. */
  time?: number;
}

export type Decide = (episode: Episode) => Answers | undefined;

/** One game under check: how its episodes are played, and what has been found. */
export class Inspection {
  readonly seed: number;
  readonly episodes: number;
  readonly report: CheckReport;
  readonly #options: GameOptions;

  constructor(
    readonly game: Game,
    given: CheckOptions,
  ) {
    this.seed = wholeNumber("the seed", given.seed ?? 7, 0);
    this.episodes = wholeNumber("the number of episodes", given.episodes ?? 100, 1, 1e5);
    this.#options = samplingOptions([game], given.options)[0];
    this.report = { game: game.name, ok: true, errors: [], warnings: [], passed: [] };
  }

  start(index: number, veto: boolean): Episode {
    return new Episode(this.game, { seed: this.seed, episode: index }, this.#options, veto);
  }

  /** The episode's turns, with an end even if the game has none. */
  turns(episode: Episode, maxDecisions?: number): Generator<number, void> {
    const maxTicks = Number.isFinite(episode.rules.maxTicks) ? episode.rules.maxTicks : DEFAULT_MAX_TICKS;
    return turns(episode, { maxDecisions, maxTicks });
  }

  /** Whether nothing of the game's own ended the episode, in a million ticks. */
  isEndless({ ticks, outcome, game }: Episode): boolean {
    return ticks >= DEFAULT_MAX_TICKS && (outcome === null || (outcome === "timeout" && game.maxTicks === undefined));
  }

  /** Plays the episodes in order, and stops early at one that does not end, or when the time is up. */
  *play(
    policyFor: () => Decide,
    { veto, first = 0, count = this.episodes, time = 1 }: PlayOptions,
  ): Generator<Episode, void> {
    const began = performance.now();
    const isPast = (seconds: number): boolean => performance.now() - began > 1000 * seconds;
    for (let index = first; index < first + count; index++) {
      if (isPast(time * (index < first + MIN_EPISODES ? SECONDS.max / 2 : SECONDS.enough))) return;
      const episode = this.start(index, veto);
      const decide = policyFor();
      for (const turn of this.turns(episode)) {
        if ((turn + 1) % TURNS_PER_CLOCK_CHECK === 0 && isPast(time * SECONDS.max)) break;
        episode.advance(decide(episode));
      }
      episode.figures();
      yield episode;
      if (episode.outcome === null || this.isEndless(episode)) return;
    }
  }

  pass(check: CheckName, message: string): true {
    this.report.passed.push({ check, message });
    return true;
  }

  warn(check: CheckName, message: string, details?: Pick<Finding, "rate" | "example">): void {
    this.report.warnings.push({ check, message, ...details });
  }

  fail(check: CheckName, message: string, episode?: Episode, more?: Pick<Finding, "rate" | "trace">): false {
    this.report.errors.push({ check, message, ...(episode && { example: spotOf(episode) }), ...more });
    return false;
  }
}
