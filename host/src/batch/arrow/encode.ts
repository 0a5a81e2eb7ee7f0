import * as arrow from "@uwdata/flechette";
import { bitBytes, childrenOf, getBit, NO_BYTES } from "../layout.ts";
import { nullColumn } from "../select.ts";
import type { BatchData, Column, Schema } from "../types.ts";
import { fieldToArrow, omittedToArrow } from "./fields.ts";

/** A whole Arrow IPC stream or file, with a record batch for each batch. */
export function encodeArrow(
  schema: Schema,
  batches: readonly BatchData[],
  format: "stream" | "file",
  omitted: Schema = [],
): Uint8Array {
  const fields = schema.map((field) => fieldToArrow(field));
  const columns = fields.map(({ type }, index) => {
    const parts = batches.map((batch) => batch.columns[index] ?? nullColumn(schema[index].type, batch.rows));
    return new arrow.Column(
      parts.map((column) => wrap(column, type)),
      type,
    );
  });
  return tableBytes(new arrow.Table({ fields, metadata: omittedToArrow(omitted) }, columns), format);
}

export function tableBytes(table: arrow.Table, format: "stream" | "file"): Uint8Array {
  return arrow.tableToIPC(table, { format }) ?? NO_BYTES;
}

/** The layouts agree, except that Arrow puts a struct between a map and its keys and values. */
function wrap(column: Column, type: arrow.DataType): arrow.Batch<unknown> {
  const { length, offsets, values } = column;
  const own = childrenOf(column);
  const inner: Column[] =
    column.type.kind === "map" ? [{ type: { kind: "struct", fields: [] }, length: own[0].length, children: own }] : own;
  const children = "children" in type ? inner.map((child, index) => wrap(child, type.children[index].type)) : [];
  const nullCount = countNulls(column);
  const validity = column.validity && nullCount > 0 ? column.validity : NO_BYTES;
  return new arrow.Batch({ length, nullCount, type, validity, offsets, values, children });
}

function countNulls({ validity, length }: Column): number {
  let nulls = 0;
  for (let byte = 0; validity && byte < bitBytes(length); byte++) {
    if (validity[byte] === 0xff) continue;
    for (let row = byte * 8; row < Math.min(length, byte * 8 + 8); row++) if (!getBit(validity, row)) nulls++;
  }
  return nulls;
}
