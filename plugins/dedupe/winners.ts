// Which row of each key stays. A group's place among the results is that row's number.
import {
  Cells,
  Column,
  compare,
  Decimal,
  DecimalColumn,
  Float64Column,
  fail,
  Input,
  Int32Column,
  Int64Column,
  Reader,
  Text,
  TextColumn,
  Writer,
} from "sluiceway/sdk";
import { GroupStates } from "sluiceway/sdk/std/groups";
import { mixture, Quantities, Quantity } from "sluiceway/sdk/std/quantities";
import { rankBytes, readRank, writeRank } from "sluiceway/sdk/std/ranks";

export abstract class Winners extends GroupStates {
  /** Takes in the batch. Its row `i` is in `groups[i]`, and is row `first + i` of the input. */
  abstract add(groups: i32[], first: i64): void;
}

export function winnersByPlace(last: bool): Winners {
  return last ? <Winners>new Last() : <Winners>new First();
}

/** `direction` is 1 for the highest value and -1 for the lowest. */
export function winnersBy(input: Input, name: string, direction: i32): Winners {
  const field = input.field(name);
  const kind = field.type.kind;
  if (field.untyped) return new Best<Quantities, Decimal>(name, new Quantities(input, name), direction);
  if (field.type.isExact) return new Best<DecimalColumn, Decimal>(name, input.number(name), direction);
  if (field.type.isFloat) return new Best<Float64Column, f64>(name, input.float64(name), direction);
  if (kind === "date") return new Best<Int32Column, i32>(name, input.date(name), direction);
  if (field.type.isTemporal) return new Best<Int64Column, i64>(name, <Int64Column>input.read(name), direction);
  return new Best<TextColumn, Text>(name, kind === "bytes" ? input.bytes(name) : input.text(name), direction);
}

/** Groups know their first rows already. */
class First extends Winners {
  addGroup(): void {}

  forget(): void {}

  bytes(): i64 {
    return 0;
  }

  add(_groups: i32[], _first: i64): void {}

  save(_group: i32, _out: Writer): void {}

  merge(_group: i32, _saved: Reader): void {}
}

class Last extends Winners {
  private rows: i64[] = [];

  addGroup(): void {
    this.rows.push(-1);
  }

  forget(): void {
    this.rows.length = 0;
  }

  bytes(): i64 {
    return <i64>this.rows.length * 8;
  }

  add(groups: i32[], first: i64): void {
    for (let row = 0; row < groups.length; row++) this.rows[groups[row]] = first + row;
  }

  save(group: i32, out: Writer): void {
    out.put(this.rows[group]);
  }

  merge(group: i32, saved: Reader): void {
    this.rows[group] = max(this.rows[group], saved.get<i64>());
  }

  placeOf(group: i32, _first: i64): i64 {
    return this.rows[group];
  }
}

/** The first row with the best rank. A group that has only nulls keeps its first row. */
class Best<Ranks extends Cells<T>, T> extends Winners {
  private rows: i64[] = [];
  private kinds: u8[] = [];
  private best: T[] = [];
  private held: i64 = 0;

  constructor(
    private name: string,
    private ranks: Ranks,
    private direction: i32,
  ) {
    super();
  }

  addGroup(): void {
    this.rows.push(-1);
    this.kinds.push(<u8>Quantity.None);
  }

  forget(): void {
    this.rows.length = 0;
    this.kinds.length = 0;
    this.best = [];
    this.held = 0;
  }

  bytes(): i64 {
    return this.held + <i64>this.rows.length * 9;
  }

  add(groups: i32[], first: i64): void {
    const ranks = this.ranks;
    for (let row = 0; row < groups.length; row++) {
      let kind = Quantity.Number;
      if (ranks instanceof Quantities) kind = ranks.kind(row);
      else if ((<Column>ranks).isNull(row)) kind = Quantity.None;
      if (kind !== Quantity.None) this.offer(groups[row], first + row, kind, ranks.get(row));
    }
  }

  save(group: i32, out: Writer): void {
    out.put<u8>(this.kinds[group]);
    if (this.rows[group] >= 0) writeRank<T>(this.best[group], out.put(this.rows[group]));
  }

  merge(group: i32, saved: Reader): void {
    const kind = <Quantity>saved.get<u8>();
    if (kind !== Quantity.None) this.offer(group, saved.get<i64>(), kind, readRank<T>(saved));
  }

  placeOf(group: i32, first: i64): i64 {
    return this.rows[group] < 0 ? first : this.rows[group];
  }

  private offer(group: i32, row: i64, kind: Quantity, rank: T): void {
    const known = <Quantity>this.kinds[group];
    if (known !== Quantity.None) {
      if (known !== kind) fail("mixed-values", mixture(known, kind, this.name));
      const lead = this.direction * compare<T>(rank, this.best[group]);
      if (lead < 0 || (lead === 0 && row > this.rows[group])) return;
      this.held -= rankBytes<T>(this.best[group]);
    }
    this.held += rankBytes<T>(rank);
    this.rows[group] = row;
    this.kinds[group] = <u8>kind;
    this.best[group] = rank;
  }
}
