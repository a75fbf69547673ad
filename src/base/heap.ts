/** Numbers, the least first. */
export class MinHeap {
  readonly #items: number[] = [];

  get size(): number {
    return this.#items.length;
  }

  push(item: number): void {
    const items = this.#items;
    let index = items.length;
    for (; index > 0 && items[(index - 1) >> 1] > item; index = (index - 1) >> 1)
      items[index] = items[(index - 1) >> 1];
    items[index] = item;
  }

  pop(): number {
    const items = this.#items;
    const least = items[0];
    const item = items.pop() as number;
    let index = 0;
    for (let child = 1; child < items.length; child = 2 * index + 1) {
      if (child + 1 < items.length && items[child + 1] < items[child]) child++;
      if (items[child] >= item) break;
      items[index] = items[child];
      index = child;
    }
    if (index < items.length) items[index] = item;
    return least;
  }
}
