// The hot loop of a survey. It takes only arrays and works out no value, so that V8 compiles it once: a new shape of
// column, or a number past 32 bits, would have it compiled again on every worker.
import type { DecimalMark } from "./locale.ts";
import { SAFE_DIGITS } from "./number-spelling.ts";

/** Measures runs of numbers that are spelled as `-12.50`, with no leading zero. */
export class PlainNumbers {
  /** A bit for each count of whole digits, in all the numbers and in those without a fraction. */
  wholes = 0;
  integers = 0;
  /** A bit for each scale, and for each scale at which a number ended in 0. */
  scales = 0;
  padded = 0;
  private readonly point: number;

  constructor(mark: DecimalMark) {
    this.point = mark.charCodeAt(0);
  }

  /** Measures the run that starts at the row `first`, and gives the row after it. `doubtedScale` ends a run. */
  measure(bytes: Uint8Array, offsets: Int32Array, first: number, last: number, doubtedScale: number): number {
    const { point } = this;
    this.wholes = this.integers = this.scales = this.padded = 0;
    let row = first;
    for (; row < last; row++) {
      const start = offsets[row];
      const end = offsets[row + 1];
      if (start === end) break;
      const lead = start + (bytes[start] === 0x2d ? 1 : 0);
      if (lead === end || end - lead > SAFE_DIGITS + 1) break;
      let marks = 0;
      let markAt = end;
      for (let at = lead; at < end; at++) {
        const byte = bytes[at];
        if (byte >= 0x30 && byte <= 0x39) continue;
        marks += byte === point ? 1 : 2;
        markAt = at;
      }
      const whole = markAt - lead;
      const scale = end - markAt - marks;
      const hasLeadingZero = bytes[lead] === 0x30;
      if (marks > 1 || markAt === end - 1 || whole > SAFE_DIGITS || scale === doubtedScale) break;
      if (whole > 1 && hasLeadingZero) break;
      this.wholes |= 1 << whole;
      this.integers |= (1 - marks) << whole;
      this.scales |= 1 << scale;
      this.padded |= (bytes[end - 1] === 0x30 ? marks : 0) << scale;
    }
    return row;
  }
}

/** The position of the highest bit that is set. */
export function highestBit(bits: number): number {
  return 31 - Math.clz32(bits);
}
