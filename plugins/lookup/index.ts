import {
  Batch,
  Builder,
  Bytes,
  Column,
  Field,
  fail,
  hasFailed,
  Input,
  Mode,
  packRows,
  plugin,
  Reader,
  Text,
  Transform,
  Type,
  transform,
} from "sluiceway/sdk";
import { Log } from "sluiceway/sdk/capabilities";
import { Repeats } from "./repeats";
import { Store } from "./store";

plugin({
  name: "lookup",
  version: "1.1.0",
  description: "Adds columns from the row of a second input that has the same key.",
  category: ["Rows"],
});

// Every worker gets the whole table, so the step is still stateless for the rows that stream past.
const step = transform<Lookup>(Mode.Stateless);
const table = step.addInput("table", { label: "The rows to look in" });
const column = step.columns("column", "The key: one column, or several. A null in it matches nothing.").required();
const key = step.columns("key", "The table's key, if its names differ.").from("table");
const columns = step.columns("columns", "The table's columns to add. By default all but its key.").from("table");
const prefix = step.text("prefix", "Put before the name of each added column.");
const missing = step
  .choice("missing", "What becomes of a row with no match.", ["keep", "drop", "reject"])
  .default("keep");
const matches = step
  .choice("matches", "Which rows of the table count when several have the key.", ["first", "last", "all", "refuse"])
  .default("first");

class Lookup extends Transform {
  private ownKey: Column[] = [];
  private tableKey: Column[] = [];
  private sources: Column[] = [];
  private targets: Builder[] = [];
  private store: Store = new Store();
  private repeats: Repeats = new Repeats(this.store);
  private tableRows: i64 = 0;
  /** Rows of the table whose key an earlier row has. */
  private repeated: i64 = 0;
  private choosesRows: bool = missing.value === "drop" || matches.value === "all";
  private cells: Reader = new Reader(Text.from(""));

  constructor() {
    super();
    table.gatherOnly();
    if (this.choosesRows) step.output.chooseRows();
    const keyNames = key.or(column.value);
    if (keyNames.length !== column.value.length) key.issue("Name as many columns here as in `column`.");
    for (let index = 0; index < min(keyNames.length, column.value.length); index++) {
      const type = sharedType(step.input.field(column.value[index]), table.field(keyNames[index]));
      this.ownKey.push(step.input.read(column.value[index], type));
      this.tableKey.push(table.read(keyNames[index], type));
    }

    const names = columns.isSet ? columns.value : table.fields.map<string>((field: Field) => field.name);
    const own = new Set<string>();
    for (let index = 0; index < step.input.fields.length; index++) own.add(step.input.fields[index].name);
    for (let index = 0; index < names.length; index++) {
      if (!columns.isSet && keyNames.includes(names[index])) continue;
      const name = prefix.value + names[index];
      if (own.has(name)) prefix.issue(`Both inputs have "${name}". Give a \`prefix\`, or choose \`columns\`.`);
      this.sources.push(table.read(names[index]));
      this.targets.push(step.output.make(table.field(names[index]).renamed(name)));
    }
  }

  gather(batch: Batch, _input: Input): void {
    const allKeys = packRows(this.tableKey, batch.rows, true);
    const allValues = packRows(this.sources, batch.rows, false);
    const keys: Bytes[] = [];
    const values: Bytes[] = [];
    for (let row = 0; row < batch.rows; row++) {
      if (hasNull(this.tableKey, row)) continue;
      keys.push(allKeys[row]);
      values.push(allValues[row]);
    }
    const before = this.store.put(keys, values, matches.value === "last");
    const repeatedKeys: Bytes[] = [];
    const repeatedValues: Bytes[] = [];
    for (let index = 0; index < keys.length; index++) {
      if (!before[index]) continue;
      repeatedKeys.push(keys[index]);
      repeatedValues.push(values[index]);
    }
    if (matches.value === "all") this.repeats.add(repeatedKeys, repeatedValues);
    if (matches.value === "refuse" && repeatedKeys.length > 0)
      refuse(this.tableRows + allKeys.indexOf(repeatedKeys[0]));
    this.repeated += repeatedKeys.length;
    this.tableRows += batch.rows;
  }

  /** Every worker finds the same number, so a counter would multiply it. */
  gathered(_rows: i64, _input: Input): void {
    Log.publish("repeated", this.repeated);
  }

  process(batch: Batch, _input: Input): void {
    const keys = packRows(this.ownKey, batch.rows, true).slice<Bytes[]>();
    const found = this.store.find(keys);
    const counts = this.repeats.isEmpty ? new Array<i32>(batch.rows) : this.repeats.counts(keys);
    const others = this.repeats.rows(keys, counts);
    const rejects = missing.value === "reject";
    const addsMissing = this.choosesRows && missing.value === "keep";
    for (let row = 0, other = 0; row < batch.rows; row++) {
      const match = found[row];
      if (match) this.add(row, match);
      else if (rejects) this.reject(row, "no-match", "No row of the table has this key.", column.value[0]);
      else if (addsMissing) step.output.add(row);
      for (let left = counts[row]; left > 0 && !hasFailed(); left--) this.add(row, <Bytes>others[other++]);
    }
  }

  @inline
  private add(row: i32, match: Bytes): void {
    const at = this.choosesRows ? step.output.add(row) : row;
    const cells = this.cells.reset(match);
    for (let index = 0; index < this.targets.length; index++) this.targets[index].unpack(at, cells);
  }
}

function refuse(row: i64): void {
  const advice = "Mend the table, or set `matches` to first, last or all.";
  fail("repeated-key", `The key in row ${row + 1} of the table is in another of its rows too. ${advice}`);
}

/** The type in which the host should give both sides, so that 7 matches 7.00 and a date matches its text. */
function sharedType(a: Field, b: Field): Type {
  if (a.type.kind === b.type.kind && a.type.isFloat) return a.type;
  if (a.type.isExact || a.type.isFloat || b.type.isExact || b.type.isFloat) return Type.number;
  if (a.type.isTemporal) return finer(a.type, b.type);
  return b.type.isTemporal ? b.type : Type.text;
}

function finer(a: Type, b: Type): Type {
  const units = ["s", "ms", "us", "ns"];
  return units.indexOf(b.unit) > units.indexOf(a.unit) ? b : a;
}

function hasNull(key: Column[], row: i32): bool {
  for (let index = 0; index < key.length; index++) if (key[index].isNull(row)) return true;
  return false;
}
