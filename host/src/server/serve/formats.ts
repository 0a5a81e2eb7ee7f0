import { Batch } from "../../batch/batch.ts";
import { concatBatches, nullColumn } from "../../batch/select.ts";
import { columnsOf, jsonRows, textsOf } from "../../batch/texts.ts";
import { reasonColumn, writeJson } from "../../pipeline/session/json-answer.ts";
import { decode, readJson, readJsonLines } from "../../pipeline/session/json-body.ts";
import type { OpenFormat } from "../../pipeline/session/open-format.ts";
import type { Outputs } from "../../pipeline/session/session.ts";
import type { Cancellation } from "../../pipeline/session/session-plan.ts";
import { ERROR_COLUMN } from "../../pipeline/worker/error-column.ts";

export interface FormatContext {
  csv: OpenFormat;
  signal: Cancellation;
}

export interface Format {
  read(body: Uint8Array, context: FormatContext): Batch | Promise<Batch>;
  /** A format that holds one table writes `chosen`. */
  write(outputs: Outputs, chosen: Batch, context: FormatContext): string | Uint8Array | Promise<Uint8Array>;
}

const JSON_LINES: Format = {
  read: (body) => readJsonLines(decode(body)),
  write: ({ errors }, chosen) =>
    [...jsonRows(chosen), ...reasons(errors).map((reason) => `{"${ERROR_COLUMN}":${reason}}`), ""].join("\n"),
};

const CSV: Format = {
  read: (body, { csv, signal }) => csv.parse(body, signal),
  write: ({ errors }, chosen, { csv, signal }) =>
    chosen.schema.length === 0 ? "" : csv.export(withReasons(chosen, errors), signal),
};

const ARROW: Format = {
  read: (body) => Batch.fromArrow(body),
  write: ({ errors }, chosen) => withReasons(chosen, errors).toArrow(),
};

/** By media type. */
export const FORMATS: ReadonlyMap<string, Format> = new Map<string, Format>([
  ["application/json", { read: (body) => readJson(decode(body)), write: writeJson }],
  ["application/x-ndjson", JSON_LINES],
  ["application/jsonl", JSON_LINES],
  ["text/csv", CSV],
  ["application/vnd.apache.arrow.stream", ARROW],
]);

function reasons(errors: Batch): string[] {
  return errors.length > 0 ? (textsOf(reasonColumn(errors), "json") as string[]) : [];
}

/** Adds a row for each rejected one, which has a value only in a further column. */
function withReasons(table: Batch, errors: Batch): Batch {
  if (errors.length === 0) return table;
  const column = reasonColumn(errors);
  const good = { rows: table.length, columns: [...columnsOf(table), nullColumn(column.type, table.length)] };
  const bad = {
    rows: errors.length,
    columns: [...table.schema.map(({ type }) => nullColumn(type, errors.length)), column],
  };
  return new Batch([...table.schema, { name: ERROR_COLUMN, type: column.type }], concatBatches([good, bad]));
}
