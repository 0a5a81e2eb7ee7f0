// Awkward inputs, made from the rows of an author's case so that the plugin still finds its columns.
import { Batch } from "../../batch/batch.ts";
import { converter } from "../../batch/convert/index.ts";
import { setBit } from "../../batch/layout.ts";
import { concatColumns, nullWhere, takeBatch, takeColumn } from "../../batch/select.ts";
import type { Column, Type } from "../../batch/types.ts";
import { columnFromValues } from "../../batch/values.ts";

const TEXT: Type = { kind: "text" };
const MOST_SAMPLES = 8;
const INT32 = ["-2147483648", "2147483647", "0", "-1"];
const INT64 = ["-9223372036854775808", "9223372036854775807", "9007199254740993", "0", "-1"];
const FLOATS = [Number.MAX_VALUE, -Number.MAX_VALUE, Number.MIN_VALUE, -0, Number.NaN, Number.POSITIVE_INFINITY];
export const NON_ASCII = [
  "é",
  "Ünïcödé straße",
  "日本語のテキスト",
  "😀",
  "a👨‍👩‍👧z",
  "e\u0301",
  "שלום עולם",
  "İß\u00a0\ufeff",
];

/** The values to try in a column of a type, if any. */
export type Probes = (type: Type) => Column | undefined;

const fromText = (type: Type, texts: string[]): Column => converter(TEXT, type)(columnFromValues(TEXT, texts)).column;

function decimalEnds(precision: number, scale: number): string[] {
  const largest = `${"9".repeat(precision - scale) || "0"}${scale > 0 ? "." : ""}${"9".repeat(scale)}`;
  return [largest, `-${largest}`, scale > 0 ? `0.${"1".padStart(scale, "0")}` : "1", "0"];
}

/** Text gets them too, since the host converts it for a plugin that needs numbers. */
export const extremes: Probes = (type) => {
  if (type.kind === "float32" || type.kind === "float64")
    return columnFromValues(type, type.kind === "float32" ? FLOATS.map(Math.fround) : FLOATS);
  if (type.kind === "decimal") return fromText(type, decimalEnds(type.precision, type.scale));
  if (type.kind === "text") return fromText(type, [...INT64, ...decimalEnds(38, 0), ...decimalEnds(38, 38)]);
  return type.kind === "int32" || type.kind === "int64"
    ? fromText(type, type.kind === "int32" ? INT32 : INT64)
    : undefined;
};

export const nonAscii: Probes = (type) =>
  type.kind === "text" || type.kind === "json"
    ? fromText(type, type.kind === "text" ? NON_ASCII : NON_ASCII.map((text) => JSON.stringify(text)))
    : undefined;

export const emptyValues: Probes = (type) => {
  const empty = { text: "", bytes: new Uint8Array(), list: [], map: new Map() }[type.kind as string];
  return empty === undefined ? undefined : columnFromValues(type, [empty]);
};

/** The batch's rows over and over, to `rows` rows. */
export function cycled({ schema, data }: Batch, rows: number): Batch {
  return new Batch(
    schema,
    takeBatch(
      data,
      Int32Array.from({ length: data.rows && rows }, (_, row) => row % data.rows),
    ),
  );
}

/** For each column and each of its probes, a row of the batch with that one value replaced. */
export function withProbes(batch: Batch, probes: Probes): Batch {
  const values = batch.schema.map(({ type }) => probes(type));
  const plan = values.flatMap((column, index) =>
    Array.from({ length: column?.length ?? 0 }, (_, probe) => ({ index, probe })),
  );
  const { schema, data } = cycled(batch, plan.length);
  const columns = (data.columns as Column[]).map((column, at) => {
    const own = values[at];
    const rows = Int32Array.from(plan.slice(0, data.rows), ({ index, probe }, row) =>
      index === at ? data.rows + probe : row,
    );
    return own ? takeColumn(concatColumns(column.type, [column, own]), rows) : column;
  });
  return new Batch(schema, { rows: data.rows, columns });
}

/**
 * Rows with a null in each column in turn, and then in all. The format leaves open what lies under a null:
 * it is zero or empty in `blank`, and the row's own value in `stale`.
 */
export function withNulls(batch: Batch): { blank: Batch; stale: Batch } {
  const samples = Math.min(batch.length, MOST_SAMPLES);
  const width = batch.schema.length;
  const { schema, data } = cycled(cycled(batch, samples), samples * (width + 1));
  const rowsKept = (index: number): Int32Array =>
    Int32Array.from({ length: data.rows }, (_, row) => ([index, width].includes(Math.floor(row / samples)) ? -1 : row));
  const variant = (make: (column: Column, rows: Int32Array) => Column): Batch =>
    new Batch(schema, {
      rows: data.rows,
      columns: data.columns.map((column, index) => make(column as Column, rowsKept(index))),
    });
  const hide = (column: Column, rows: Int32Array): Column => {
    const validity = new Uint8Array(Math.ceil(rows.length / 8));
    for (const row of rows) if (row >= 0) setBit(validity, row);
    return nullWhere(column, validity);
  };
  return { blank: variant(takeColumn), stale: variant(hide) };
}
