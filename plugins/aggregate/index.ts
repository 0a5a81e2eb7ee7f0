import {
  Batch,
  Builder,
  Column,
  Input,
  KeyIndex,
  Mode,
  packRows,
  plugin,
  Reader,
  Text,
  Transform,
  transform,
  Writer,
} from "sluiceway/sdk";
import { fields, measureFor } from "./choose";
import { Measure } from "./measure";

plugin({
  name: "aggregate",
  version: "1.0.0",
  description: "Gives one row for each group of rows, with sums, counts and the like.",
  category: ["Rows"],
});

// In this mode every worker aggregates the batches that it happens to get, and one merges the others' states.
const step = transform<Aggregate>(Mode.Partial);
const by = step.columns("by", "The columns whose values make a group. Without any, all rows are one group.");
const values = step.map("values", "The columns to work out, by name.", fields);
step.plugins("functions", "Plugins whose aggregate functions `fn` may name.");

/** Groups in one piece of state, or one reply. */
const PAGE = 8192;

/**
 * For each group, the place of its first row in the input: `batch.order + row`. Results are
 * ordered by it, so they are the same however the rows were shared out.
 */
let places: i64[] = [];

class Aggregate extends Transform {
  private keyColumns: Column[] = by.value.map<Column>((name: string) => step.input.read(name));
  private keyBuilders: Builder[] = by.value.map<Builder>((name: string) => step.output.make(step.input.field(name)));
  private measures: Measure[] = [];
  private keys: KeyIndex = new KeyIndex();
  private groupOfRow: i32[] = [];
  /** How many groups `drain` or `finish` has handed over. */
  private done: i32 = 0;
  private sorted: i32[] = [];

  constructor() {
    super();
    step.output.newTable();
    places = [];
    const names = values.value.keys;
    for (let index = 0; index < names.length; index++) {
      const measure = measureFor(step, values, names[index]);
      if (measure) this.measures.push(measure);
    }
    if (by.value.length + names.length === 0) step.issue("Give `by`, `values` or both.", "property-required");
  }

  process(batch: Batch, _input: Input): void {
    const groups = this.groupOfRow;
    groups.length = batch.rows;
    const keys = packRows(this.keyColumns, batch.rows, true);
    for (let row = 0; row < batch.rows; row++) groups[row] = this.groupFor(keys[row], batch.order + row);
    for (let index = 0; index < this.measures.length; index++) this.measures[index].add(groups, batch.order);
  }

  drain(piece: Writer): void {
    const end = min(this.done + PAGE, this.keys.size);
    this.save(this.done, end, piece);
    this.done = end;
    if (piece.length === 0) this.forget();
  }

  merge(piece: Reader): void {
    while (piece.remaining > 0) {
      const group = this.groupFor(piece.sized(), piece.get<i64>());
      for (let index = 0; index < this.measures.length; index++) this.measures[index].merge(group, piece);
    }
    for (let index = 0; index < this.measures.length; index++) this.measures[index].merged();
  }

  snapshot(state: Writer): void {
    this.save(0, this.keys.size, state);
  }

  restore(state: Reader): void {
    this.merge(state);
  }

  finish(): bool {
    if (this.done === 0) this.sort();
    const groups = this.sorted.slice(this.done, this.done + PAGE);
    const key = new Reader(Text.from(""));
    for (let at = 0; at < groups.length; at++) {
      const row = step.output.add();
      key.reset(this.keys.key(groups[at]));
      for (let index = 0; index < this.keyBuilders.length; index++) this.keyBuilders[index].unpack(row, key);
    }
    for (let index = 0; index < this.measures.length && groups.length > 0; index++) this.measures[index].output(groups);
    this.done += groups.length;
    return this.done < this.sorted.length;
  }

  private groupFor(key: Text, place: i64): i32 {
    const group = this.keys.add(key);
    if (group === places.length) {
      places.push(place);
      for (let index = 0; index < this.measures.length; index++) this.measures[index].addGroup();
    } else if (place < places[group]) {
      places[group] = place;
    }
    return group;
  }

  private save(from: i32, to: i32, out: Writer): void {
    for (let group = from; group < to; group++) {
      out.sized(this.keys.key(group)).put(places[group]);
      for (let index = 0; index < this.measures.length; index++) this.measures[index].save(group, out);
    }
  }

  private forget(): void {
    this.keys = new KeyIndex();
    this.done = 0;
    places = [];
    for (let index = 0; index < this.measures.length; index++) this.measures[index].forget();
  }

  private sort(): void {
    // As in SQL, the whole input is a group even when it has no rows.
    if (this.keyColumns.length === 0) this.groupFor(Text.from(""), 0);
    this.sorted = places.map<i32>((_place: i64, group: i32) => group);
    this.sorted.sort((a: i32, b: i32) => (places[a] < places[b] ? -1 : 1));
  }
}
