/** Numbers 32-bit hashes in the order added. Open addressing over typed arrays: a Map is several times slower here. */
export class HashIndex {
  size = 0;
  /** Pairs of a hash and its number + 1; 0 there marks a free slot. */
  #slots: Int32Array;

  constructor(expected = 512) {
    this.#slots = new Int32Array(2 ** Math.ceil(Math.log2(4 * expected + 4)));
  }

  #slotOf(hash: number): number {
    const slots = this.#slots;
    const mask = slots.length - 2;
    let slot = hash & mask;
    while (slots[slot + 1] !== 0 && slots[slot] !== hash) slot = (slot + 2) & mask;
    return slot;
  }

  /** −1 for a hash that was never added. */
  find(hash: number): number {
    return this.#slots[this.#slotOf(hash) + 1] - 1;
  }

  /** With a `number`, the hash gets that in place of the next. */
  add(hash: number, number = this.size): number {
    const slot = this.#slotOf(hash);
    if (this.#slots[slot + 1] !== 0) return this.#slots[slot + 1] - 1;
    this.#slots[slot] = hash;
    this.#slots[slot + 1] = number + 1;
    if (4 * ++this.size > this.#slots.length) this.#grow();
    return number;
  }

  #grow(): void {
    const old = this.#slots;
    this.#slots = new Int32Array(2 * old.length);
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      const to = this.#slotOf(old[from]);
      this.#slots[to] = old[from];
      this.#slots[to + 1] = old[from + 1];
    }
  }

  /** The hashes, by number. */
  hashes(): Int32Array {
    const hashes = new Int32Array(this.size);
    for (let slot = 0; slot < this.#slots.length; slot += 2) {
      if (this.#slots[slot + 1] !== 0) hashes[this.#slots[slot + 1] - 1] = this.#slots[slot];
    }
    return hashes;
  }
}
