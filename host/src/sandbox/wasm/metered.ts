// What a module that meter.ts has rewritten offers to the host.
import { type CoreModule, customSection, namedSection } from "./module.ts";
import { encodeNumber, Reader, type Section } from "./reader.ts";

export const METER_EXPORTS = { counter: "sluiceway:fuel", table: "sluiceway:refill", start: "sluiceway:start" };

const SECTION_NAME = "sluiceway:relocation";

interface Run {
  original: number;
  metered: number;
  length: number;
}

/** Where the runs of original instructions lie among the added ones. Offsets count from the code section's body. */
export class Relocation {
  private readonly runs: Run[] = [];

  static of(metered: CoreModule): Relocation {
    const reader = new Reader(customSection(metered, SECTION_NAME) ?? new Uint8Array());
    const relocation = new Relocation();
    for (let [from, to] = [0, 0]; !reader.done; ) {
      from += reader.number();
      to += reader.number();
      relocation.add(from, to, reader.number());
    }
    return relocation;
  }

  add(original: number, metered: number, length: number): void {
    this.runs.push({ original, metered, length });
  }

  section(): Omit<Section, "offset"> {
    const steps = this.runs.flatMap(({ original, metered, length }, index) => {
      const before = this.runs[index - 1] ?? { original: 0, metered: 0 };
      return [original - before.original, metered - before.metered, length].flatMap(encodeNumber);
    });
    return namedSection(SECTION_NAME, Uint8Array.from(steps));
  }

  /** Added code belongs to the instruction after it. Undefined within the function that was added. */
  toOriginal(offset: number): number | undefined {
    return this.translate(offset, "metered", "original");
  }

  toMetered(offset: number): number | undefined {
    return this.translate(offset, "original", "metered");
  }

  private translate(offset: number, from: keyof Run, to: keyof Run): number | undefined {
    let [low, high] = [0, this.runs.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.runs[middle][from] + this.runs[middle].length > offset) high = middle;
      else low = middle + 1;
    }
    const run = this.runs[low];
    return run && run[to] + Math.max(0, offset - run[from]);
  }
}
