/** Numbers, the least first. */
export class MinHeap {
  readonly #items: number[] = [];

  get size(): number {
    return this.#items.length;
  }

  push(item: number): void {
    const items = this.#items;
    let place = items.length;
    for (; place > 0 && items[(place - 1) >> 1] > item; place = (place - 1) >> 1)
      items[place] = items[(place - 1) >> 1];
    items[place] = item;
  }

  pop(): number {
    const items = this.#items;
    const least = items[0];
    const item = items.pop() as number;
    let place = 0;
    for (let child = 1; child < items.length; child = 2 * place + 1) {
      if (child + 1 < items.length && items[child + 1] < items[child]) child++;
      if (items[child] >= item) break;
      items[place] = items[child];
      place = child;
    }
    if (place < items.length) items[place] = item;
    return least;
  }
}
