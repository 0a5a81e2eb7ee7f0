import { Builder, Bytes, Cells, Column, compare, Decimal, Reader, Text, Writer } from "sluiceway/sdk";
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
  private cell: Writer = new Writer();

  /** `direction` is 1 for the highest rank and -1 for the lowest. */
  constructor(
    private ranks: Ranks,
    private direction: i32,
    private column: Column,
    private results: Builder,
  ) {
    super();
  }

  addGroup(): void {
    this.cells.push(null);
  }

  forget(): void {
    this.best = [];
    this.cells = [];
  }

  add(groups: i32[], place: i64): void {
    const ranks = this.ranks;
    if (ranks instanceof Places) ranks.first = place;
    for (let row = 0; row < groups.length; row++) {
      if (this.column.isNull(row)) continue;
      const rank = ranks.get(row);
      const lead = this.lead(groups[row], rank);
      if (lead < 0) continue;
      this.column.pack(row, this.cell.clear());
      this.offer(groups[row], rank, lead, this.cell.toText());
    }
  }

  save(group: i32, out: Writer): void {
    const cell = this.cells[group];
    out.put<bool>(cell !== null);
    if (cell) writeRank<T>(this.best[group], out.sized(cell));
  }

  merge(group: i32, saved: Reader): void {
    if (!saved.get<bool>()) return;
    const cell = saved.sized();
    const rank = readRank<T>(saved);
    this.offer(group, rank, this.lead(group, rank), cell);
  }

  output(groups: i32[]): void {
    const reader = new Reader(Text.from(""));
    for (let row = 0; row < groups.length; row++) {
      const cell = this.cells[groups[row]];
      if (cell) this.results.unpack(row, reader.reset(cell));
    }
  }

  /** Positive if the rank beats the group's best. */
  private lead(group: i32, rank: T): i32 {
    return this.cells[group] ? this.direction * compare<T>(rank, this.best[group]) : 1;
  }

  private offer(group: i32, rank: T, lead: i32, cell: Bytes): void {
    // Equal numbers may be written differently, and which one stays must not depend on which came first.
    if (lead < 0 || (lead === 0 && cell.compare(<Bytes>this.cells[group]) >= 0)) return;
    this.best[group] = rank;
    this.cells[group] = cell;
  }
}

function writeRank<T>(rank: T, out: Writer): void {
  if (rank instanceof Text) out.sized(rank);
  else if (rank instanceof Decimal) out.put(rank.low).put(rank.high).put(rank.scale);
  else out.put<T>(rank);
}

function readRank<T>(saved: Reader): T {
  if (!isReference<T>()) return saved.get<T>();
  else if (idof<T>() === idof<Text>()) return <T>saved.sized();
  else return <T>Decimal.fromBits(saved.get<u64>(), saved.get<i64>(), saved.get<i32>());
}
