// Chunks are parsed in parallel from guessed record boundaries. The cursor passes from each chunk to the
// next, through shared memory, with what only a finished chunk can know: the line it reached and the
// bytes it left over. None left over means that the next chunk's guess was right.
import { Turnstile } from "../../support/turnstile.ts";

export const LONGEST_RECORD = 64 * 2 ** 20;

const [LINE, END, LEFT, TRIED, FINISHED, BROKEN] = [0, 1, 2, 3, 4, 5];
const FACTS_AT = 8;
const BYTES_AT = 64;
/** A live input may bring the end of a record and then nothing, so one this short is always tried. */
const SHORT_RECORD = 64 * 1024;

export interface Reached {
  /** The line and the position in the file at which the next record starts. */
  line: number;
  position: number;
}

export class SharedCursor {
  private readonly turnstile: Turnstile;
  private readonly facts: Float64Array;
  private readonly bytes: Uint8Array;

  /** Pages of the buffer cost nothing until a long record touches them. */
  constructor(readonly buffer = new SharedArrayBuffer(BYTES_AT + LONGEST_RECORD)) {
    this.turnstile = new Turnstile(new Int32Array(buffer, 0, 1));
    this.facts = new Float64Array(buffer, FACTS_AT, 6);
    this.bytes = new Uint8Array(buffer, BYTES_AT);
  }

  /** Waits for the chunk before. `check` throws once the run is over. False if that chunk failed. */
  take(ticket: number, check: () => void): boolean {
    this.turnstile.enter(ticket, check);
    return this.facts[BROKEN] === 0;
  }

  pass(ticket: number, broken: boolean): void {
    if (broken) this.facts[BROKEN] = 1;
    this.turnstile.leave(ticket);
  }

  get reached(): Reached {
    return { line: this.facts[LINE], position: this.facts[END] - this.facts[LEFT] };
  }

  get leftover(): Uint8Array {
    return this.bytes.subarray(0, this.facts[LEFT]);
  }

  /** Records that parsing got to `line`, and left these bytes, which end at position `end`. */
  set(line: number, end: number, leftover: Uint8Array): void {
    this.bytes.set(leftover);
    this.facts.set([line, end, leftover.length, leftover.length], LINE);
  }

  /** Adds to the leftover. False when the record would be too long. */
  extend(bytes: Uint8Array): boolean {
    if (this.facts[LEFT] + bytes.length > LONGEST_RECORD) return false;
    this.bytes.set(bytes, this.facts[LEFT]);
    this.facts[LEFT] += bytes.length;
    this.facts[END] += bytes.length;
    return true;
  }

  /** Parsing a long record again only when it has doubled keeps the time linear. */
  get worthTrying(): boolean {
    return this.facts[LEFT] < SHORT_RECORD || this.facts[LEFT] >= Math.min(2 * this.facts[TRIED], LONGEST_RECORD / 2);
  }

  /** The last file that a parser which reads for itself has finished. */
  get finished(): number {
    return this.facts[FINISHED];
  }

  set finished(file: number) {
    this.facts[FINISHED] = file;
  }
}
