// The library has no option for the Arrow type that it gives a column. It does follow an Arrow schema in the
// footer, so one is put there.
import { Column, type DataType, type Field, Table, tableFromIPC } from "@uwdata/flechette";
import { tableBytes } from "../../batch/arrow/encode.ts";
import type { ParquetBytes } from "./bytes.ts";

/** Thrift's compact form of: field 5 (key-value metadata), a list of one struct. A repeated field replaces the first. */
const METADATA_FIELD = [0x09, 0x0a, 0x1c];
const NEXT_STRING = 0x18;
const STOP = 0;

/** What Parquet stores as a column of its own, and the top-level column that it is part of. */
export interface Leaf {
  type: DataType;
  column: number;
}

export function leavesOf(schema: Uint8Array): Leaf[] {
  const typesIn = (type: DataType): DataType[] =>
    "children" in type ? type.children.flatMap((child) => typesIn(child.type)) : [type];
  return tableFromIPC(schema).schema.fields.flatMap((field, column) =>
    typesIn(field.type).map((type) => ({ type, column })),
  );
}

/** Makes the library read each leaf as the type that `retype` gives it, once the file is opened again. */
export function hintTypes(
  file: ParquetBytes,
  schema: Uint8Array,
  retype: (type: DataType, leaf: number) => DataType,
): void {
  let leaf = 0;
  const edit = ({ type, ...field }: Field): Field => ({
    ...field,
    type: "children" in type ? ({ ...type, children: type.children.map(edit) } as DataType) : retype(type, leaf++),
  });
  const fields = tableFromIPC(schema).schema.fields.map(edit);
  const columns = fields.map(({ type }) => new Column([], type));
  const hint = tableBytes(new Table({ fields }, columns), "stream");
  const entry = ["ARROW:schema", Buffer.from(hint).toString("base64")].flatMap((text) => [
    Uint8Array.of(NEXT_STRING, ...varint(text.length)),
    Buffer.from(text),
  ]);
  file.editFooter((thrift) =>
    Buffer.concat([thrift.subarray(0, -1), Uint8Array.from(METADATA_FIELD), ...entry, Uint8Array.of(STOP, STOP)]),
  );
}

function varint(number: number): number[] {
  return number < 0x80 ? [number] : [(number & 0x7f) | 0x80, ...varint(number >>> 7)];
}
