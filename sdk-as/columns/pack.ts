import { Bytes } from "../values/text";
import { Writer } from "../values/writer";
import { Column } from "./column";

const packed = new Writer();
const ends = new Writer();

/** Each row's cells as one run of bytes, whatever their types. With `asKeys`, equal rows give equal bytes. */
export function packRows(columns: Column[], rows: i32, asKeys: bool): StaticArray<Bytes> {
  packed.clear();
  ends.clear().put<i32>(0);
  for (let row = 0; row < rows; row++) {
    for (let index = 0; index < columns.length; index++) columns[index].pack(row, packed, asKeys);
    ends.put<i32>(packed.length);
  }
  // One copy for all rows. Reading a row's bytes just after writing them would also stall the processor.
  const all = packed.toText();
  const result = new StaticArray<Bytes>(rows);
  for (let row = 0; row < rows; row++) {
    const at = ends.start + 4 * row;
    result[row] = all.slice(load<i32>(at), load<i32>(at, 4));
  }
  return result;
}
