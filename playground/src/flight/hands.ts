const MAX_QUEUED = 2;

/** A person's keys and touches, as one action for each tick. */
export class Hands {
  /** Each press counts at least once, even if it is over before the next tick. */
  #queued: string[] = [];
  #held: string[] = [];

  press(action: string, holds: boolean): void {
    this.#queued = [...this.#queued, action].slice(-MAX_QUEUED);
    if (holds) this.#held.push(action);
  }

  release(action: string): void {
    this.#held = this.#held.filter((held) => held !== action);
  }

  releaseAll(): void {
    this.#queued = [];
    this.#held = [];
  }

  get idle(): boolean {
    return this.#queued.length === 0;
  }

  /** Of several keys that are down, the latest wins. */
  next(): string {
    return this.#queued.shift() ?? this.#held.at(-1) ?? "";
  }
}
