// The rows that are being evaluated together, and all that lasts only as long as they do.
import { Writer } from "sluiceway/sdk";

export class Window {
  /** The most rows in a window. */
  static capacity: i32 = 0;
  /** Its first row in the batch. Nodes count rows from there. */
  static first: i32 = 0;
  /** Differs from one window to the next. */
  static number: i32 = 0;
}

/**
 * Holds the texts, lists and intervals that nodes make. When it grows, the old bytes stay where they were until the
 * call ends, so an address in it is good for the whole window.
 */
export const arena = new Writer();

/** Some of a window's rows, in rising order. */
@final
export class Rows {
  count: i32 = 0;
  private buffer: ArrayBuffer = new ArrayBuffer(Window.capacity * 4);

  @inline
  at(index: i32): i32 {
    return load<i32>(changetype<usize>(this.buffer) + (index << 2));
  }

  @inline
  add(row: i32): void {
    store<i32>(changetype<usize>(this.buffer) + (this.count++ << 2), row);
  }

  /** Like `add`, with no branch to mispredict. */
  @inline
  addIf(row: i32, wanted: bool): void {
    store<i32>(changetype<usize>(this.buffer) + (this.count << 2), row);
    this.count += i32(wanted);
  }

  @inline
  clear(): Rows {
    this.count = 0;
    return this;
  }
}

/** Why a row has no value. */
@final
export class Failure {
  row: i32 = 0;

  constructor(
    readonly code: string,
    readonly reason: string,
    /** The input column whose value is at fault, if one is. */
    readonly column: string = "",
  ) {}
}

/** Those of the expression in progress. A row that failed goes on as a null, and is rejected when that ends. */
export const failures: Failure[] = [];
