import { getOrCreate } from "../base/collections.js";
import { InputError } from "../base/errors.js";
import { count } from "../base/format.js";

const MOST_PLACES_SHOWN = 8;

/** What a warning calls the things that have one kind of fault. */
type Things = readonly [one: string, several: string];

/** What was left out, by its kind of fault. */
export class Omissions {
  readonly #kinds = new Map<Things, { places: string[]; total: number; first: string }>();

  add(things: Things, place: string, error: unknown): void {
    if (!(error instanceof InputError)) throw error;
    const first = error.message.replace(`${place}: `, "");
    const kind = getOrCreate(this.#kinds, things, () => ({ places: [], total: 0, first }));
    if (++kind.total <= MOST_PLACES_SHOWN) kind.places.push(place);
  }

  warnings(): string[] {
    return [...this.#kinds].map(([[one, several], { places, total, first }]) => {
      if (total === 1) return `skipped ${one}. ${places[0]}: ${first}`;
      const file = places[0].slice(0, places[0].lastIndexOf(": ") + 2);
      const others = [...new Set(places)].slice(1).map((place) => place.replace(file, ""));
      const also = others.length === 0 ? "" : ` Also ${others.join(", ")}${total > places.length ? ", and more" : ""}.`;
      return `skipped ${count(total)} ${several}. ${places[0]}: ${first}${also}`;
    });
  }

  /** The same, to follow an error that says that nothing is left. */
  asCause(): string {
    return this.warnings()
      .map((warning) => ` It ${warning}`)
      .join("");
  }
}
