export const FRAME_MICROS = 1e6 / 60;

/** Deciding may take this share of the time. The rest is for drawing. */
const BUDGET = 0.75;
/** It decides more often again only with room to spare, or it would go back and forth. */
const RELAXED_BUDGET = 0.5;
const JUDGED = 9;
const KEPT = 300;
const COARSEST_CLOCK_MICROS = 1000;

const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;
const median = (values: number[]): number => values.toSorted((first, second) => first - second)[values.length >> 1];

/** What a pilot's decisions cost, and how many due ticks to let pass for each so that the game keeps its rate. */
export class Pace {
  decideEvery = 1;
  readonly #micros: number[] = [];

  /** `microsBetween` is the game's time from one due tick to the next. */
  constructor(private readonly microsBetween: number) {}

  record(micros: number): void {
    if (this.#micros.push(micros) > KEPT) this.#micros.shift();
    if (this.#micros.length < JUDGED) return;
    // The median, so that one hiccup of the machine throttles nothing.
    const usual = median(this.#micros.slice(-JUDGED));
    const within = (budget: number): number => Math.max(1, Math.ceil(usual / (budget * this.microsBetween)));
    this.decideEvery = Math.max(within(BUDGET), Math.min(this.decideEvery, within(RELAXED_BUDGET)));
  }

  /**
   * The usual cost of a decision, or null until it is known. A browser's clock is coarser than one decision, so most
   * readings are 0 and only their mean says anything. It leaves out the few in which the machine did something else.
   */
  get micros(): number | null {
    if (this.#micros.length < JUDGED) return null;
    const hiccup = 2 * (median(this.#micros) + COARSEST_CLOCK_MICROS);
    return mean(this.#micros.filter((micros) => micros < hiccup)) || null;
  }
}
