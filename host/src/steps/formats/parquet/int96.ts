// Spark, Hive and Impala store timestamps as INT96, which the library reads as 64-bit nanoseconds. Outside
// the years 1678 to 2261 that wraps round unnoticed, and 9999-12-31 is a common way to say "never". The
// library does follow an Arrow schema in the footer, so one that asks for microseconds is put there.
import { Column, type DataType, type Field, Table, TimeUnit, Type, tableFromIPC } from "@uwdata/flechette";
import { parquetMetadata } from "hyparquet/src/metadata.js";
import { tableBytes } from "../../../batch/arrow/encode.ts";
import type { ParquetBytes } from "./bytes.ts";

/** Thrift's compact form of: field 5 (key-value metadata), a list of one struct. A repeated field replaces the first. */
const METADATA_FIELD = [0x09, 0x0a, 0x1c];
const NEXT_STRING = 0x18;
const STOP = 0;

/** The indexes of the top-level columns in which the library would give INT96 values as nanoseconds. */
export function int96Columns(file: ParquetBytes, schema: Uint8Array): number[] {
  const leaves = tableFromIPC(schema).schema.fields.flatMap((field, column) =>
    leavesOf(field.type).map((type) => ({ type, column })),
  );
  if (!leaves.some(({ type }) => isNanoseconds(type))) return [];
  const stored = storedTypes(file);
  return [
    ...new Set(
      leaves.filter(({ type }, at) => stored[at] === "INT96" && isNanoseconds(type)).map(({ column }) => column),
    ),
  ];
}

/** Makes the library read the INT96 values in these columns as microseconds. */
export function askForMicroseconds(file: ParquetBytes, schema: Uint8Array, columns: readonly number[]): void {
  const stored = storedTypes(file);
  let leaf = 0;
  const edit = (field: Field, chosen: boolean): Field => {
    const { type } = field;
    if ("children" in type)
      return { ...field, type: { ...type, children: type.children.map((child) => edit(child, chosen)) } as DataType };
    const coarser = stored[leaf++] === "INT96" && chosen && isNanoseconds(type);
    return coarser ? { ...field, type: { ...type, unit: TimeUnit.MICROSECOND } as DataType } : field;
  };
  const fields = tableFromIPC(schema).schema.fields.map((field, column) => edit(field, columns.includes(column)));
  const hint = tableBytes(
    new Table(
      { fields },
      fields.map(({ type }) => new Column([], type)),
    ),
    "stream",
  );
  const entry = ["ARROW:schema", Buffer.from(hint).toString("base64")].flatMap((text) => [
    Uint8Array.of(NEXT_STRING, ...varint(text.length)),
    Buffer.from(text),
  ]);
  file.editFooter((thrift) =>
    Buffer.concat([thrift.subarray(0, -1), Uint8Array.from(METADATA_FIELD), ...entry, Uint8Array.of(STOP, STOP)]),
  );
}

function storedTypes(file: ParquetBytes): (string | undefined)[] {
  return parquetMetadata(file.footer()).schema.flatMap(({ type }) => type ?? []);
}

function leavesOf(type: DataType): DataType[] {
  return "children" in type ? type.children.flatMap((child) => leavesOf(child.type)) : [type];
}

function isNanoseconds(type: DataType): boolean {
  return type.typeId === Type.Timestamp && type.unit === TimeUnit.NANOSECOND;
}

function varint(number: number): number[] {
  return number < 0x80 ? [number] : [(number & 0x7f) | 0x80, ...varint(number >>> 7)];
}
