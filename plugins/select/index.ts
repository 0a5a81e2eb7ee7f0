import { Batch, Builder, Column, Field, Input, Mode, Properties, plugin, Transform, transform } from "sluiceway/sdk";

plugin({
  name: "select",
  version: "1.0.0",
  description: "Keeps, drops, reorders and renames columns, and keeps the first rows.",
  category: ["Columns"],
});

const step = transform<Select>(Mode.Stateless);
const columns = step.columns("columns", "The columns to keep, in order. `a.b` takes a field out of a struct.");
const first = step.integer("first", "Keep only this many columns, from the left.").min(1);
const drop = step.columns("drop", "The columns to leave out.");
const rename = step.map("rename", "New names, by old name.", new Properties().text(""));
const limit = step.int64("limit", "Keep only this many rows, from the top.").min(0);

// Nearly all the work is in saying what the output is: the host moves the values, and the plugin never sees them.
class Select extends Transform {
  /** Only a field of a struct has to be copied. */
  sources: Column[] = [];
  targets: Builder[] = [];

  constructor() {
    super();
    const all = step.input.fields.map<string>((field: Field) => field.name);
    const chosen = (columns.isSet ? columns.value : all).slice(0, first.isSet ? first.value : i32.MAX_VALUE);
    const dropped = new Set<string>();
    for (let index = 0; index < drop.value.length; index++) {
      const name = drop.value[index];
      if (step.input.parentOf(name) !== name)
        drop.issue(`"${name}" is inside a struct. List what stays in \`columns\`.`);
      dropped.add(name);
    }
    const kept: string[] = [];
    for (let index = 0; index < chosen.length; index++) if (!dropped.has(chosen[index])) kept.push(chosen[index]);
    if (kept.length === 0 && step.input.connected) step.issue("No column would be left.");

    if (columns.isSet) this.keep(kept, newNames(kept));
    else change(kept, newNames(kept));
    step.rowNumbers = limit.isSet;
    if (limit.isSet) step.output.chooseRows();
  }

  process(batch: Batch, _input: Input): void {
    const rows = limit.isSet ? <i32>min<i64>(max<i64>(limit.value - batch.first, 0), batch.rows) : batch.rows;
    for (let row = 0; limit.isSet && row < rows; row++) step.output.add(row);
    for (let index = 0; index < this.sources.length; index++) {
      for (let row = 0; row < rows; row++) this.targets[index].copy(row, this.sources[index], row);
    }
  }

  private keep(names: string[], newNames: string[]): void {
    for (let index = 0; index < names.length; index++) {
      const name = names[index];
      const parent = step.input.parentOf(name);
      step.output.keep(parent, newNames[index]);
      if (parent === name) continue;
      // The copy has the name under which its struct was kept, so it takes that place in the order.
      this.sources.push(step.input.read(name));
      this.targets.push(step.output.make(step.input.field(name).renamed(newNames[index])));
    }
  }
}

/** Says only what changes, so that the columns that a grant hides from this plugin stay too. */
function change(names: string[], newNames: string[]): void {
  if (first.isSet) step.output.first(first.value);
  for (let index = 0; index < drop.value.length; index++) step.output.drop(drop.value[index]);
  for (let index = 0; index < names.length; index++) {
    if (newNames[index] !== names[index]) step.output.rename(names[index], newNames[index]);
  }
}

function newNames(kept: string[]): string[] {
  const names = kept.slice();
  if (!rename.isSet) return names;
  const exact = new Map<string, i32>();
  // Where two names differ only in case, neither is meant.
  const loose = new Map<string, i32>();
  for (let index = 0; index < kept.length; index++) {
    const folded = fold(kept[index]);
    exact.set(kept[index], index);
    loose.set(folded, loose.has(folded) ? -1 : index);
  }
  const changes = rename.value;
  for (let index = 0; index < changes.keys.length; index++) {
    const old = changes.keys[index];
    const at = exact.has(old) ? exact.get(old) : loose.has(fold(old)) ? loose.get(fold(old)) : -1;
    if (at < 0) rename.issue(`No column "${old}" is kept. Choose from: ${kept.slice(0, 12).join(", ")}.`);
    else if (changes.items[index].text.isEmpty) rename.issue(`Give "${old}" a name that is not empty.`);
    else names[at] = changes.items[index].string;
  }
  return names;
}

function fold(name: string): string {
  return name.trim().toLowerCase();
}
