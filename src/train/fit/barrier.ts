const ARRIVED = 0;
const ROUND = 1;
const BROKEN = 2;
export const BARRIER_WORDS = 3;
/** The threads do equal work, so a short spin usually saves a sleep. */
const SPINS = 20_000;

/** Lets threads wait for one another, over three words of shared memory. */
export function barrierOver(words: Int32Array, threads: number) {
  /** False once a thread has failed. */
  function meet(): boolean {
    if (threads === 1) return true;
    const round = Atomics.load(words, ROUND);
    if (Atomics.add(words, ARRIVED, 1) === threads - 1) {
      Atomics.store(words, ARRIVED, 0);
      release();
    }
    for (let spin = 0; Atomics.load(words, ROUND) === round && Atomics.load(words, BROKEN) === 0; spin++) {
      if (spin >= SPINS) Atomics.wait(words, ROUND, round);
    }
    return Atomics.load(words, BROKEN) === 0;
  }

  /** For a thread that cannot go on, so that the others do not wait for ever. */
  function breakUp(): void {
    Atomics.store(words, BROKEN, 1);
    release();
  }

  function release(): void {
    Atomics.add(words, ROUND, 1);
    Atomics.notify(words, ROUND);
  }

  return { meet, breakUp };
}
