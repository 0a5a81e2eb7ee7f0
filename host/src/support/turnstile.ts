const WAIT = 50;

/** Lets threads through one at a time, in the order of their tickets, which count from 0. */
export class Turnstile {
  /** `next` holds the ticket whose turn it is, in shared memory. */
  constructor(readonly next: Int32Array = new Int32Array(new SharedArrayBuffer(4))) {}

  /** Blocks until all earlier tickets have left. One that never comes must make `check` throw. */
  enter(ticket: number, check: () => void): void {
    for (let now = Atomics.load(this.next, 0); now !== (ticket | 0); now = Atomics.load(this.next, 0)) {
      if (Atomics.wait(this.next, 0, now, WAIT) === "timed-out") check();
    }
  }

  leave(ticket: number): void {
    Atomics.store(this.next, 0, ticket + 1);
    Atomics.notify(this.next, 0);
  }
}
