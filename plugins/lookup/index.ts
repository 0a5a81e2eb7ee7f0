import {
  Batch,
  Builder,
  Column,
  Field,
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
import { Store } from "./store";

plugin({
  name: "lookup",
  version: "1.0.0",
  description: "Adds columns from the first row of a second input that has the same key.",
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

class Lookup extends Transform {
  private ownKey: Column[] = [];
  private tableKey: Column[] = [];
  private sources: Column[] = [];
  private targets: Builder[] = [];
  private store: Store = new Store();

  constructor() {
    super();
    table.gatherOnly();
    if (missing.value === "drop") step.output.chooseRows();
    const keyNames = key.or(column.value);
    if (keyNames.length !== column.value.length) key.issue("Name as many columns here as in `column`.");
    for (let index = 0; index < min(keyNames.length, column.value.length); index++) {
      const type = sharedType(step.input.field(column.value[index]), table.field(keyNames[index]));
      this.ownKey.push(step.input.read(column.value[index], type));
      this.tableKey.push(table.read(keyNames[index], type));
    }

    const names = columns.isSet ? columns.value : table.fields.map<string>((field: Field) => field.name);
    for (let index = 0; index < names.length; index++) {
      if (!columns.isSet && keyNames.includes(names[index])) continue;
      const name = prefix.value + names[index];
      if (step.input.find(name)) prefix.issue(`Both inputs have "${name}". Give a \`prefix\`, or choose \`columns\`.`);
      this.sources.push(table.read(names[index]));
      this.targets.push(step.output.make(table.field(names[index]).renamed(name)));
    }
  }

  gather(batch: Batch, _input: Input): void {
    this.store.add(packRows(this.tableKey, batch.rows, true), packRows(this.sources, batch.rows, false));
  }

  process(batch: Batch, _input: Input): void {
    const matches = this.store.find(packRows(this.ownKey, batch.rows, true));
    const drops = missing.value === "drop";
    const rejects = missing.value === "reject";
    const cells = new Reader(Text.from(""));
    for (let row = 0; row < batch.rows; row++) {
      const match = matches[row];
      if (match && !hasNull(this.ownKey, row)) {
        const at = drops ? step.output.add(row) : row;
        cells.reset(match);
        for (let index = 0; index < this.targets.length; index++) this.targets[index].unpack(at, cells);
      } else if (rejects) {
        this.reject(row, "no-match", "No row of the table has this key.", column.value[0]);
      }
    }
  }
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
