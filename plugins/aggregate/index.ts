import {
  Batch,
  Builder,
  Column,
  Input,
  Mode,
  packRows,
  plugin,
  Reader,
  Text,
  Transform,
  transform,
  Writer,
} from "sluiceway/sdk";
import { Groups } from "sluiceway/sdk/std/groups";
import { fields, measureFor } from "./choose";
import { Measures } from "./measure";

plugin({
  name: "aggregate",
  version: "1.1.0",
  description: "Gives one row for each group of rows, with sums, counts and the like.",
  category: ["Rows"],
});

// In this mode every worker aggregates the batches that it happens to get, and one merges the others' states.
const step = transform<Aggregate>(Mode.Partial);
const by = step.columns("by", "The columns whose values make a group. Without any, all rows are one group.");
const values = step.map("values", "The columns to work out, by name.", fields);
step.plugins("functions", "Plugins whose aggregate functions `fn` may name.");

class Aggregate extends Transform {
  private keyColumns: Column[] = by.value.map<Column>((name: string) => step.input.read(name));
  private keyBuilders: Builder[] = by.value.map<Builder>((name: string) => step.output.make(step.input.field(name)));
  private measures: Measures = new Measures();
  private groups: Groups = new Groups(this.measures);
  private finishing: bool = false;

  constructor() {
    super();
    step.output.newTable();
    const names = values.value.keys;
    for (let index = 0; index < names.length; index++) {
      const measure = measureFor(step, values, names[index]);
      if (measure) this.measures.all.push(measure);
    }
    if (by.value.length + names.length === 0) step.issue("Give `by`, `values` or both.", "property-required");
  }

  process(batch: Batch, _input: Input): void {
    this.measures.add(this.groups.assign(packRows(this.keyColumns, batch.rows, true), batch.order), batch.order);
  }

  drain(piece: Writer): void {
    this.groups.drain(piece);
  }

  merge(piece: Reader): void {
    this.groups.merge(piece);
  }

  snapshot(state: Writer): void {
    this.groups.snapshot(state);
  }

  restore(state: Reader): void {
    this.groups.merge(state);
  }

  finish(): bool {
    // As in SQL, the whole input is a group even when it has no rows.
    if (!this.finishing && this.keyColumns.length === 0) this.groups.assign(packRows([], 1, true), 0);
    this.finishing = true;
    const page = this.groups.next();
    const key = new Reader(Text.from(""));
    for (let at = 0; at < page.length; at++) {
      const row = step.output.add();
      key.reset(this.groups.key(page[at]));
      for (let index = 0; index < this.keyBuilders.length; index++) this.keyBuilders[index].unpack(row, key);
    }
    if (page.length > 0) this.measures.output(page);
    return !this.groups.ended;
  }
}
