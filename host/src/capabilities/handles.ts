import { Refused } from "./refusal.ts";

/** What one instance has open. Numbers are never used twice, so a stale handle reaches nothing. */
export class Handles<T> {
  readonly open = new Map<number, T>();
  private readonly what: string;
  private readonly most: number;
  private last = 0;

  /** `what` is a plural, such as "files". */
  constructor(what: string, most: number) {
    this.what = what;
    this.most = most;
  }

  add(make: () => T): number {
    if (this.open.size >= this.most) throw new Refused("limit", `At most ${this.most} ${this.what} may be open.`);
    this.open.set(++this.last, make());
    return this.last;
  }

  get(handle: number): T {
    const found = this.open.get(handle);
    if (found === undefined) throw new Refused("invalid", `${handle} is not a handle of one of the open ${this.what}.`);
    return found;
  }

  take(handle: number): T {
    const found = this.get(handle);
    this.open.delete(handle);
    return found;
  }
}
