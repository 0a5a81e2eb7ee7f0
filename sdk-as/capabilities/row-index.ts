import {
  indexAppend,
  indexCreate,
  indexDestroy,
  indexGetByKey,
  indexGetByRow,
  indexPut,
  indexRows,
} from "./imports.abi";
import { Found, Items } from "./items";
import { ANSWER, accepted, answeredNumber } from "./refusal";

/** Rows of bytes that the host keeps, and spills to disk. It is this instance's own, and no part of a snapshot. */
@final
export class RowIndex {
  private handle: u32 = 0;

  constructor() {
    indexCreate(ANSWER);
    this.handle = answeredNumber();
  }

  get rows(): i32 {
    indexRows(this.handle, ANSWER);
    return answeredNumber();
  }

  /** Adds a row for each value, and returns the number of the first. */
  append(values: Items): i32 {
    indexAppend(this.handle, values.offsets, values.length + 1, values.bytes.start, values.bytes.length, ANSWER);
    return answeredNumber();
  }

  /** A new key gets the next row. A known one keeps its row and gets the new value. */
  put(keys: Items, values: Items): void {
    indexPut(
      this.handle,
      keys.offsets,
      keys.length + 1,
      keys.bytes.start,
      keys.bytes.length,
      values.offsets,
      values.length + 1,
      values.bytes.start,
      values.bytes.length,
      ANSWER,
    );
    accepted();
  }

  byRow(rows: i32[]): Found {
    indexGetByRow(this.handle, rows.dataStart, rows.length, ANSWER);
    return Found.answered();
  }

  byKey(keys: Items): Found {
    indexGetByKey(this.handle, keys.offsets, keys.length + 1, keys.bytes.start, keys.bytes.length, ANSWER);
    return Found.answered();
  }

  destroy(): void {
    indexDestroy(this.handle, ANSWER);
    accepted();
  }
}
