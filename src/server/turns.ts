// Models run on the thread that serves, so a long request has to let the others in.
import { nextTurn, waitAtMost } from "../base/pool.js";
import type { Caller } from "./call.js";
import { HttpError } from "./errors.js";

const SLICE_MS = 5;
/** workerd drops the timers of a request that is cancelled, and a turn that never ends must not hold up the rest. */
const LONGEST_WAIT_MS = 10_000;

/** Long requests take turns, and new ones get in after each turn, however many long ones there are. */
let lastTurn = Promise.resolve();

/** One request's share of the thread. */
export class Turn {
  #began = performance.now();

  constructor(readonly signal: Caller["signal"]) {}

  get isOver(): boolean {
    return performance.now() - this.#began > SLICE_MS;
  }

  async next(): Promise<void> {
    lastTurn = waitAtMost(LONGEST_WAIT_MS, lastTurn).then(nextTurn);
    await lastTurn;
    this.checkWanted();
    this.#began = performance.now();
  }

  checkWanted(): void {
    if (this.signal.aborted) throw new HttpError(499, "the caller has gone.");
  }
}
