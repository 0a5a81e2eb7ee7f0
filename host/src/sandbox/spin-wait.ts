import { type MessagePort, receiveMessageOnPort } from "node:worker_threads";

/** Work that takes longer is never waited for awake. */
const SPIN_MS = 0.1;
const LONGEST_BACK_OFF = 4096;

/**
 * Waking a thread takes longer than a plugin takes for one row. So while such calls follow each other closely,
 * each side polls for the other's next message for a moment before it sleeps.
 */
export class SpinWait<Message> {
  private lastAsked = 0;
  /** Each miss doubles the waits that do not spin: on a busy machine, spinning only holds up the other side. */
  private backOff = 0;
  private toSkip = 0;

  constructor(private readonly port: MessagePort) {}

  next(): Message | undefined {
    const now = performance.now();
    const isFrequent = now - this.lastAsked < 3 * SPIN_MS;
    this.lastAsked = now;
    if (!isFrequent || this.toSkip-- > 0) return undefined;
    do {
      const received = receiveMessageOnPort(this.port);
      if (received) {
        this.backOff >>= 1;
        return received.message;
      }
    } while (performance.now() < now + SPIN_MS);
    this.backOff = Math.min(2 * this.backOff + 1, LONGEST_BACK_OFF);
    this.toSkip = this.backOff;
    return undefined;
  }
}
