import { Failure, failures, Rows, Window } from "./window";

/** A slot and a null flag for each row of a window. */
@unmanaged
@final
export class Vector {
  /** The flags lie before this address, in falling order, and the slots after it. */
  @inline
  slot(row: i32): i64 {
    return load<i64>(changetype<usize>(this) + (row << 3));
  }

  @inline
  isNull(row: i32): bool {
    return load<bool>(changetype<usize>(this) - 1 - row);
  }

  /** Neither null nor false. */
  @inline
  isTrue(row: i32): bool {
    return <bool>(i32(!this.isNull(row)) & <i32>this.slot(row));
  }

  @inline
  set(row: i32, slot: i64, isNull: bool = false): void {
    store<i64>(changetype<usize>(this) + (row << 3), slot);
    store<bool>(changetype<usize>(this) - 1 - row, isNull);
  }

  @inline
  setNull(row: i32): void {
    this.set(row, 0, true);
  }

  @inline
  copy(row: i32, from: Vector): void {
    this.set(row, from.slot(row), from.isNull(row));
  }
}

/** One operation of an expression. */
export abstract class Node {
  private memory: ArrayBuffer = new ArrayBuffer(Window.capacity * 9);

  /** Computes these rows and no others, so that a branch that is not taken cannot fail. */
  abstract evaluate(rows: Rows): Vector;

  /** Where it keeps its results. */
  @inline
  protected get vector(): Vector {
    return changetype<Vector>(changetype<usize>(this.memory) + Window.capacity);
  }

  protected fail(row: i32, failure: Failure): void {
    failure.row = row;
    failures.push(failure);
    this.vector.setNull(row);
  }
}
