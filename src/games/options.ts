import { InputError, listNames, show } from "../base/errors.js";
import { asNumber } from "../schema/state.js";
import type { Game, GameOptions } from "./game.js";

/** `max_pipes`, `max-pipes` and `maxPipes` are one option. */
const plain = (name: string): string => name.replace(/[-_]/g, "").toLowerCase();

const declaredName = (game: Game, name: string): string | undefined =>
  Object.keys(game.options ?? {}).find((declared) => plain(declared) === plain(name));

const SWITCHES = new Map(
  Object.entries({ true: true, on: true, yes: true, 1: true, false: false, off: false, no: false, 0: false }),
);

/** A value takes the type of the option's default, so the text of a command line will do. */
function convert(name: string, value: GameOptions[string], standard: GameOptions[string]): GameOptions[string] {
  if (typeof standard === "string") return String(value);
  const converted = typeof standard === "boolean" ? SWITCHES.get(String(value).toLowerCase()) : asNumber(String(value));
  if (converted !== undefined) return converted;
  throw new InputError(
    `the option ${name} must be ${typeof standard === "boolean" ? "true or false" : "a number"}, but is ${show(value)}.`,
  );
}

/**
 * Each game's full settings: its defaults, then its `preset`, then what was given. An option goes to the games that
 * have it, and one that none has is an error.
 */
export function resolveOptions(
  games: readonly Game[],
  given: GameOptions = {},
  preset?: (game: Game) => object | undefined,
): GameOptions[] {
  const stranger = Object.keys(given).find((name) => !games.some((game) => declaredName(game, name)));
  if (stranger !== undefined) {
    const known = games.flatMap((game) => Object.keys(game.options ?? {}));
    const hint = known.length > 0 ? `Use one of: ${listNames(known)}.` : "There are none to set.";
    throw new InputError(`${show(stranger)} is not an option of ${listNames(games.map(({ name }) => name))}. ${hint}`);
  }
  return games.map((game) => {
    const options = { ...game.options, ...preset?.(game) };
    for (const [name, value] of Object.entries(given)) {
      const declared = declaredName(game, name);
      if (declared && value !== undefined) options[declared] = convert(declared, value, options[declared]);
    }
    return options;
  });
}

/** The settings for collecting training data. */
export const samplingOptions = (games: readonly Game[], given?: GameOptions): GameOptions[] =>
  resolveOptions(games, given, (game) => game.sampling?.options);
