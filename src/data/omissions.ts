import { getOrCreate } from "../base/collections.js";
import { InputError } from "../base/errors.js";
import { count } from "../base/format.js";

const MAX_LOCATIONS_SHOWN = 8;

/** What a warning calls the things that have one kind of fault. */
type Things = readonly [one: string, several: string];

/** What was left out, by its kind of fault. */
export class Omissions {
  readonly #kinds = new Map<Things, { locations: string[]; total: number; first: string }>();

  add(things: Things, location: string, error: unknown): void {
    if (!(error instanceof InputError)) throw error;
    const kind = getOrCreate(this.#kinds, things, () => ({ locations: [], total: 0, first: error.message }));
    if (++kind.total <= MAX_LOCATIONS_SHOWN) kind.locations.push(location);
  }

  warnings(): string[] {
    return [...this.#kinds].map(([[one, several], { locations, total, first }]) => {
      if (total === 1) return `skipped ${one}. ${locations[0]}: ${first}`;
      const file = locations[0].slice(0, locations[0].lastIndexOf(": ") + 2);
      const others = [...new Set(locations)].slice(1).map((location) => location.replace(file, ""));
      const also =
        others.length === 0 ? "" : ` Also ${others.join(", ")}${total > locations.length ? ", and more" : ""}.`;
      return `skipped ${count(total)} ${several}. ${locations[0]}: ${first}${also}`;
    });
  }

  /** The same, to follow an error that says that nothing is left. */
  asCause(): string {
    return this.warnings()
      .map((warning) => ` It ${warning}`)
      .join("");
  }
}
