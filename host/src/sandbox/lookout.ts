import { type MessagePort, receiveMessageOnPort } from "node:worker_threads";

/** In milliseconds. Work that takes longer is never waited for awake. */
const MOMENT = 0.1;
const LONGEST_REST = 4096;

/**
 * Waking a thread takes longer than a plugin takes for one row. So while such calls follow each other closely,
 * each side looks out for the other's next message for a moment before it sleeps.
 */
export class Lookout<Message> {
  private lastAsked = 0;
  /** Each miss doubles the chances that are let pass: on a busy machine, looking out only holds up the other side. */
  private rest = 0;
  private toPass = 0;

  constructor(private readonly port: MessagePort) {}

  next(): Message | undefined {
    const now = performance.now();
    const isBrisk = now - this.lastAsked < 3 * MOMENT;
    this.lastAsked = now;
    if (!isBrisk || this.toPass-- > 0) return undefined;
    do {
      const received = receiveMessageOnPort(this.port);
      if (received) {
        this.rest >>= 1;
        return received.message;
      }
    } while (performance.now() < now + MOMENT);
    this.rest = Math.min(2 * this.rest + 1, LONGEST_REST);
    this.toPass = this.rest;
    return undefined;
  }
}
