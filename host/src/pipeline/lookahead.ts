/** An iterator whose next item can be waited for, or looked at, without taking it. */
export class Lookahead<Item> implements AsyncIterable<Item> {
  private readonly iterator: AsyncIterator<Item> | Iterator<Item>;
  private pending?: Promise<IteratorResult<Item>>;
  private arrived = false;
  private wake = (): void => {};

  constructor(
    items: AsyncIterable<Item> | Iterable<Item>,
    private readonly failed: (error: unknown) => never,
  ) {
    this.iterator = Symbol.asyncIterator in items ? items[Symbol.asyncIterator]() : items[Symbol.iterator]();
  }

  peek(): Promise<IteratorResult<Item>> {
    if (this.pending) return this.pending;
    this.arrived = false;
    this.pending = (async () => this.iterator.next())().catch(this.failed);
    const arrive = (): void => {
      this.arrived = true;
      this.wake();
    };
    this.pending.then(arrive, arrive);
    return this.pending;
  }

  /** Whether the next item, the end or a failure is there within this time. */
  async arrives(milliseconds: number): Promise<boolean> {
    void this.peek();
    if (this.arrived) return true;
    // Racing one pending promise again and again would leak a reaction each time.
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      [this.wake, timer] = [resolve, setTimeout(resolve, milliseconds)];
    });
    clearTimeout(timer);
    return this.arrived;
  }

  async next(): Promise<IteratorResult<Item>> {
    const result = await this.peek();
    this.pending = undefined;
    return result;
  }

  [Symbol.asyncIterator](): AsyncIterator<Item> {
    return { next: () => this.next() };
  }

  /** It does not wait, since a generator ends only after the item that it may be waiting for. */
  close(): void {
    (async () => this.iterator.return?.())().catch(() => {});
  }
}
