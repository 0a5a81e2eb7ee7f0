import { Column, Int64Builder, Reader, Writer } from "sluiceway/sdk";

/** One output column, and its state for every group. States are in arrays by group, not an object each. */
export abstract class Measure {
  abstract addGroup(): void;

  abstract forget(): void;

  /** Takes in the batch. Row `i` is in `groups[i]`, and its place in the input is `place + i`. */
  abstract add(groups: i32[], place: i64): void;

  abstract save(group: i32, out: Writer): void;

  /** Takes in what `save` wrote, on this worker or another. */
  abstract merge(group: i32, saved: Reader): void;

  /** Follows the last `merge` of a piece. */
  merged(): void {}

  /** Sets output row `i` to the result of `groups[i]`. */
  abstract output(groups: i32[]): void;
}

/** Counts a column's values, or without one, rows. */
export class Count extends Measure {
  private counts: i64[] = [];

  constructor(
    private column: Column | null,
    private results: Int64Builder,
  ) {
    super();
  }

  addGroup(): void {
    this.counts.push(0);
  }

  forget(): void {
    this.counts = [];
  }

  add(groups: i32[], _place: i64): void {
    const column = this.column;
    for (let row = 0; row < groups.length; row++) {
      if (!column || !column.isNull(row)) this.counts[groups[row]] += 1;
    }
  }

  save(group: i32, out: Writer): void {
    out.put(this.counts[group]);
  }

  merge(group: i32, saved: Reader): void {
    this.counts[group] += saved.get<i64>();
  }

  output(groups: i32[]): void {
    for (let row = 0; row < groups.length; row++) this.results.set(row, this.counts[groups[row]]);
  }
}
