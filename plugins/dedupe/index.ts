import { Batch, Column, Field, Input, Mode, packRows, plugin, Reader, Transform, transform } from "sluiceway/sdk";
import { Groups } from "sluiceway/sdk/std/groups";
import { Winners, winnersBy, winnersByPlace } from "./winners";

plugin({
  name: "dedupe",
  version: "1.0.0",
  description: "Keeps one of the rows that have the same key: the first, the last, or the highest by a column.",
  category: ["Rows"],
});

// A first pass finds the numbers of the rows to keep, and a second picks them. So only keys enter the plugin.
const step = transform<Dedupe>(Mode.Serial);
const duplicates = step.addOutput("duplicates", { label: "The rows that are not kept", optional: true });
const by = step.columns("by", "The columns whose values make a key. By default all.");
const keep = step.choice("keep", "Which row of a key stays.", ["first", "last", "highest", "lowest"]).default("first");
const column = step.column("column", "For `highest` and `lowest`: what to compare. Of equals, the first row stays.");

/** Pages to read in one call, which after a restart may all be of rows that have passed. */
const MOST_PAGES = 32;

class Dedupe extends Transform {
  private key: Column[] = keyNames().map<Column>((name: string) => step.input.read(name));
  private winners: Winners = chooseWinners();
  private groups: Groups = new Groups(this.winners);
  private rows: i64 = 0;
  /** The numbers of the next rows to keep, rising. */
  private kept: i64[] = [];

  constructor() {
    super();
    step.input.gatherFirst();
    step.rowNumbers = true;
    step.output.chooseRows();
    duplicates.chooseRows();
  }

  gather(batch: Batch, _input: Input): void {
    this.winners.add(this.groups.assign(packRows(this.key, batch.rows, true), this.rows), this.rows);
    this.rows += batch.rows;
  }

  process(batch: Batch, _input: Input): void {
    if (!this.learnUpTo(batch.first, batch.first + batch.rows)) {
      this.postpone();
      return;
    }
    const kept = this.kept;
    let used = 0;
    for (let row = 0; row < batch.rows; row++) {
      const stays = used < kept.length && kept[used] === batch.first + row;
      (stays ? step.output : duplicates).add(row);
      used += i32(stays);
    }
    kept.splice(0, used);
  }

  /** A run that resumes makes the first pass again, and batches say where they start. */
  restore(_state: Reader): void {}

  /** Fills `kept` for the rows from `first` up to `end`. False if that needs another call. */
  private learnUpTo(first: i64, end: i64): bool {
    const kept = this.kept;
    for (let pages = 0; !this.groups.ended && (kept.length === 0 || kept[kept.length - 1] < end); pages++) {
      if (pages === MOST_PAGES) return false;
      const page = this.groups.next();
      if (page.length === 0) return this.groups.ended;
      for (let at = 0; at < page.length; at++) {
        const row = this.groups.placeOf(page[at]);
        if (row >= first) kept.push(row);
      }
    }
    return true;
  }
}

function keyNames(): string[] {
  return by.isSet ? by.value : step.input.fields.map<string>((field: Field) => field.name);
}

function chooseWinners(): Winners {
  const compares = keep.value === "highest" || keep.value === "lowest";
  if (by.isSet && by.value.length === 0) by.issue("Name at least one column, or leave it out to compare whole rows.");
  if (compares && !column.isSet)
    column.issue(`Name the column whose ${keep.value} value decides.`, "property-required");
  if (!compares && column.isSet) column.issue("It needs `keep: highest` or `keep: lowest`.");
  if (!compares) return winnersByPlace(keep.value === "last");
  if (step.input.field(column.value).type.isNested) column.issue("Lists, maps and structs have no order.");
  return winnersBy(step.input, column.value, keep.value === "highest" ? 1 : -1);
}
