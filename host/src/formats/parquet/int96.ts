// Spark, Hive and Impala store timestamps as INT96, which the library reads as 64-bit nanoseconds. Outside
// the years 1678 to 2261 that wraps round unnoticed, and 9999-12-31 is a common way to say "never".
import { type DataType, TimeUnit, Type } from "@uwdata/flechette";
import { parquetMetadata } from "hyparquet/src/metadata.js";
import type { ParquetBytes } from "./bytes.ts";
import { hintTypes, leavesOf } from "./hint.ts";

/** The indexes of the top-level columns in which the library would give INT96 values as nanoseconds. */
export function int96Columns(file: ParquetBytes, schema: Uint8Array): number[] {
  const leaves = leavesOf(schema);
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
  const [stored, leaves] = [storedTypes(file), leavesOf(schema)];
  hintTypes(file, schema, (type, leaf) =>
    stored[leaf] === "INT96" && columns.includes(leaves[leaf].column) && isNanoseconds(type)
      ? ({ ...type, unit: TimeUnit.MICROSECOND } as DataType)
      : type,
  );
}

function storedTypes(file: ParquetBytes): (string | undefined)[] {
  return parquetMetadata(file.footer()).schema.flatMap(({ type }) => type ?? []);
}

function isNanoseconds(type: DataType): boolean {
  return type.typeId === Type.Timestamp && type.unit === TimeUnit.NANOSECOND;
}
