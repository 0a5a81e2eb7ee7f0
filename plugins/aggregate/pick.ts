import { Builder, Bytes, Cells, Column, compare, fail, Reader, Text, Writer } from "sluiceway/sdk";
import { mixture, Quantities, Quantity } from "sluiceway/sdk/std/quantities";
import { keptBytes, rankBytes, readRank, writeRank } from "sluiceway/sdk/std/ranks";
import { Measure } from "./measure";

/** Ranks rows by their place in the input, for `first` and `last`. */
export class Places {
  first: i64 = 0;

  get(row: i32): i64 {
    return this.first + row;
  }
}

/** Keeps the value with the lowest or highest rank. `Ranks` gives each row a rank of type `T`. */
export class Pick<Ranks extends Cells<T>, T> extends Measure {
  // Texts and decimals in these arrays outlive their batch, and the SDK keeps them for as long as they do.
  private best: T[] = [];
  private cells: Array<Bytes | null> = [];
  /** `None` until the group has a value. A column with a declared type has only one other kind. */
  private kinds: u8[] = [];
  private held: i64 = 0;
  private cell: Writer = new Writer();

  /** `direction` is 1 for the highest rank and -1 for the lowest. */
  constructor(
    private from: string,
    private ranks: Ranks,
    private direction: i32,
    private column: Column,
    private results: Builder,
  ) {
    super();
  }

  addGroup(): void {
    this.cells.push(null);
    this.kinds.push(<u8>Quantity.None);
  }

  forget(): void {
    this.best = [];
    this.cells = [];
    this.kinds.length = 0;
    this.held = 0;
  }

  bytes(): i64 {
    return this.held + 5 * this.cells.length;
  }

  add(groups: i32[], place: i64): void {
    const ranks = this.ranks;
    if (ranks instanceof Places) ranks.first = place;
    for (let row = 0; row < groups.length; row++) {
      let kind = this.column.isNull(row) ? Quantity.None : Quantity.Number;
      if (ranks instanceof Quantities) kind = ranks.kind(row);
      if (kind === Quantity.None) continue;
      const rank = ranks.get(row);
      const lead = this.lead(groups[row], kind, rank);
      if (lead < 0) continue;
      this.column.pack(row, this.cell.clear());
      this.offer(groups[row], rank, lead, this.cell.toText());
    }
  }

  save(group: i32, out: Writer): void {
    const cell = this.cells[group];
    out.put<u8>(this.kinds[group]);
    if (cell) writeRank<T>(this.best[group], out.sized(cell));
  }

  merge(group: i32, saved: Reader): void {
    const kind = <Quantity>saved.get<u8>();
    if (kind === Quantity.None) return;
    const cell = saved.sized();
    const rank = readRank<T>(saved);
    this.offer(group, rank, this.lead(group, kind, rank), cell);
  }

  output(groups: i32[]): void {
    const reader = new Reader(Text.from(""));
    for (let row = 0; row < groups.length; row++) {
      const cell = this.cells[groups[row]];
      if (cell) this.results.unpack(row, reader.reset(cell));
    }
  }

  /** Positive if the rank beats the group's best. */
  private lead(group: i32, kind: Quantity, rank: T): i32 {
    const known = <Quantity>this.kinds[group];
    if (known === kind) return this.direction * compare<T>(rank, this.best[group]);
    if (known !== Quantity.None) fail("mixed-values", mixture(known, kind, this.from));
    this.kinds[group] = <u8>kind;
    return 1;
  }

  private offer(group: i32, rank: T, lead: i32, cell: Bytes): void {
    const old = this.cells[group];
    // Equal numbers may be written differently, and which one stays must not depend on which came first.
    if (lead < 0 || (lead === 0 && cell.compare(<Bytes>old) >= 0)) return;
    this.held += keptBytes(cell) + rankBytes<T>(rank);
    if (old) this.held -= keptBytes(old) + rankBytes<T>(this.best[group]);
    this.best[group] = rank;
    this.cells[group] = cell;
  }
}
