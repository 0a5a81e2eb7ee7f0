import { Column, Int64Builder, Reader, Writer } from "sluiceway/sdk";
import { GroupStates } from "sluiceway/sdk/std/groups";

/** One output column, and its state for every group. Checkpoints hold what `save` writes, so `merge` must always read it. */
export abstract class Measure extends GroupStates {
  /** Takes in the batch. Row `i` is in `groups[i]`, and its place in the input is `place + i`. */
  abstract add(groups: i32[], place: i64): void;

  /** Sets output row `i` to the result of `groups[i]`. */
  abstract output(groups: i32[]): void;
}

/** All of a step's measures as one. */
export class Measures extends Measure {
  readonly all: Measure[] = [];

  addGroup(): void {
    for (let index = 0; index < this.all.length; index++) this.all[index].addGroup();
  }

  forget(): void {
    for (let index = 0; index < this.all.length; index++) this.all[index].forget();
  }

  add(groups: i32[], place: i64): void {
    for (let index = 0; index < this.all.length; index++) this.all[index].add(groups, place);
  }

  save(group: i32, out: Writer): void {
    for (let index = 0; index < this.all.length; index++) this.all[index].save(group, out);
  }

  merge(group: i32, saved: Reader): void {
    for (let index = 0; index < this.all.length; index++) this.all[index].merge(group, saved);
  }

  merged(): void {
    for (let index = 0; index < this.all.length; index++) this.all[index].merged();
  }

  output(groups: i32[]): void {
    for (let index = 0; index < this.all.length; index++) this.all[index].output(groups);
  }

  bytes(): i64 {
    return this.all.reduce<i64>((sum: i64, measure: Measure) => sum + measure.bytes(), 0);
  }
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
    this.counts.length = 0;
  }

  bytes(): i64 {
    return <i64>this.counts.length * 8;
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
