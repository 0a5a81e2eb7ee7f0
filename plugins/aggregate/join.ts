import { Reader, Text, TextBuilder, TextColumn, Writer } from "sluiceway/sdk";
import { keptBytes } from "sluiceway/sdk/std/ranks";
import { Measure } from "./measure";

const PART_BYTES = 48;

class Part {
  constructor(
    readonly place: i64,
    readonly text: Text,
    /** The group's part that was added before this one. */
    readonly previous: Part | null,
  ) {}
}

/** A group's values in row order, with a delimiter between them. */
export class Join extends Measure {
  private latest: Array<Part | null> = [];
  private held: i64 = 0;

  constructor(
    private texts: TextColumn,
    private results: TextBuilder,
    private delimiter: Text,
  ) {
    super();
  }

  addGroup(): void {
    this.latest.push(null);
  }

  forget(): void {
    this.latest = [];
    this.held = 0;
  }

  bytes(): i64 {
    return this.held + 4 * this.latest.length;
  }

  add(groups: i32[], place: i64): void {
    for (let row = 0; row < groups.length; row++) {
      if (!this.texts.isNull(row)) this.append(groups[row], place + row, this.texts.get(row));
    }
  }

  save(group: i32, out: Writer): void {
    const parts = this.partsOf(group);
    out.put(parts.length);
    for (let index = 0; index < parts.length; index++) out.put(parts[index].place).sized(parts[index].text);
  }

  merge(group: i32, saved: Reader): void {
    for (let left = saved.get<i32>(); left > 0; left--) this.append(group, saved.get<i64>(), saved.sized());
  }

  output(groups: i32[]): void {
    for (let row = 0; row < groups.length; row++) {
      const parts = this.partsOf(groups[row]);
      if (parts.length === 0) continue;
      parts.sort((a: Part, b: Part) => (a.place < b.place ? -1 : 1));
      const out = this.results.at(row).write(parts[0].text);
      for (let index = 1; index < parts.length; index++) out.write(this.delimiter).write(parts[index].text);
    }
  }

  private partsOf(group: i32): Part[] {
    const parts: Part[] = [];
    let part = this.latest[group];
    while (part) {
      parts.push(part);
      part = part.previous;
    }
    return parts;
  }

  private append(group: i32, place: i64, text: Text): void {
    this.held += PART_BYTES + keptBytes(text);
    this.latest[group] = new Part(place, text, this.latest[group]);
  }
}
