/** After a longer gap, such as a hidden tab, the game goes on from where it was and does not race to catch up. */
const LONGEST_GAP_MS = 250;

/** Turns the frames of any display into ticks at a fixed rate. */
export class Clock {
  /** The ticks that are due. What is left under 1 says how far the next one is. */
  #owed = 1;

  pass(milliseconds: number, ticksPerSecond: number): void {
    this.#owed += (Math.min(milliseconds, LONGEST_GAP_MS) * ticksPerSecond) / 1000;
  }

  get due(): boolean {
    return this.#owed >= 1;
  }

  take(): void {
    this.#owed--;
  }

  /** Forgives a backlog, for a game that waits or cannot keep up. */
  settle(): void {
    this.#owed = Math.min(this.#owed, 1);
  }

  /** Shows the latest tick in full. */
  land(): void {
    this.#owed = 1;
  }

  /** How far to draw from the tick before to the latest one. */
  get blend(): number {
    return Math.min(this.#owed, 1);
  }
}
