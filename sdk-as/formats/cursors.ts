// Text columns laid out for a writer that goes row by row.
import { TextColumn } from "../columns/column";
import { Writer } from "../values/writer";
import { Lanes } from "./lanes";

/** One column of the batch in progress. Cursors lie side by side, so a row is one walk through memory. */
@unmanaged
@final
export class Cursor {
  offsets: usize = 0;
  values: usize = 0;
  validity: usize = 0;
  /** Some cell needs more than a copy. */
  careful: bool = false;
  /** For the writer's own use: bytes that go before each cell, and whether it is put in quotes. */
  prefix: usize = 0;
  prefixSize: usize = 0;
  quoted: u32 = 0;

  /** Makes room for `count` cursors and returns the first. */
  static list(storage: Writer, count: i32): Cursor {
    return changetype<Cursor>(storage.clear().extend(count * <i32>offsetof<Cursor>()));
  }

  @inline
  next(): Cursor {
    return changetype<Cursor>(changetype<usize>(this) + offsetof<Cursor>());
  }

  show(column: TextColumn): void {
    this.offsets = column.offsets;
    this.values = column.values;
    this.validity = column.validity;
  }

  @inline
  start(row: i32): usize {
    return this.values + load<usize>(this.offsets + row * 4);
  }

  @inline
  size(row: i32): usize {
    const at = this.offsets + row * 4;
    return load<usize>(at, 4) - load<usize>(at);
  }

  @inline
  isNull(row: i32): bool {
    return this.validity !== 0 && ((<i32>load<u8>(this.validity + (row >> 3)) >> (row & 7)) & 1) === 0;
  }

  /** Whether the empty cells are exactly the null ones. */
  emptyMeansNull(rows: i32): bool {
    let different = 0;
    for (let row = 0; row < rows; row += 8) {
      const present = this.validity ? <i32>load<u8>(this.validity + (row >> 3)) : 0xff;
      different |= (Lanes.notEmpty(this.offsets + row * 4) ^ present) & ((1 << min(rows - row, 8)) - 1);
    }
    return different === 0;
  }
}
