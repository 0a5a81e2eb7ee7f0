import { Batch } from "../../batch/batch.ts";
import { concatBatches, nullColumn } from "../../batch/select.ts";
import { asRecords, columnsOf, jsonArray, jsonRows, textsOf } from "../../batch/texts.ts";
import type { Column } from "../../batch/types.ts";
import type { Host } from "../../host.ts";
import type { Outputs } from "../../pipeline/session/session.ts";
import { ERROR_COLUMN } from "../../pipeline/worker/error-column.ts";
import { usageError } from "../../support/errors.ts";
import { readJson, readJsonLines } from "./json-body.ts";

const [NO_ROWS, CLOSING] = ["[]", "}"].map((text) => Buffer.from(text));

export interface Format {
  read(body: Uint8Array, host: Host): Batch | Promise<Batch>;
  /** A format that holds one table writes `chosen`. */
  write(outputs: Outputs, chosen: Batch, host: Host): string | Uint8Array | Promise<Uint8Array>;
}

const JSON_LINES: Format = {
  read: (body) => readJsonLines(decode(body)),
  write: ({ errors }, chosen) =>
    [...jsonRows(chosen), ...reasons(errors).map((reason) => `{"${ERROR_COLUMN}":${reason}}`), ""].join("\n"),
};

const CSV: Format = {
  read: (body, host) => inTurn(() => host.parse(body, "csv")),
  write: ({ errors }, chosen, host) =>
    chosen.schema.length === 0 ? "" : inTurn(() => host.format(withReasons(chosen, errors), "csv")),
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

let lastTurn: Promise<unknown> = Promise.resolve();

/** Each use of a format plugin takes threads of its own, so a burst of requests must queue. */
function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
  const result = lastTurn.then(work);
  lastTurn = result.then(
    () => {},
    () => {},
  );
  return result;
}

const decoder = new TextDecoder("utf-8", { fatal: true });

export function decode(body: Uint8Array): string {
  try {
    return decoder.decode(body);
  } catch {
    throw usageError("not-utf-8", "The body is not UTF-8 text.");
  }
}

export function writeJson(outputs: Outputs): Uint8Array {
  const parts = tablesOf(outputs).flatMap(([port, rows], index) => [
    Buffer.from(`${index === 0 ? "{" : ","}${JSON.stringify(port)}:`),
    rows.length > 0 ? jsonArray(rows) : NO_ROWS,
  ]);
  return Buffer.concat([...parts, CLOSING]);
}

/** What a JSON answer holds: each port's rows, and last the reasons for the rejected ones. */
export function tablesOf({ errors, ...ports }: Outputs): [port: string, rows: Column][] {
  return [
    ...Object.entries(ports).map(([port, batch]): [string, Column] => [port, asRecords(batch)]),
    ["errors", errors.length > 0 ? reasonColumn(errors) : asRecords(errors)],
  ];
}

/** An answer says why each row was rejected, and never repeats the row: no step may have masked it yet. */
function reasonColumn(errors: Batch): Column {
  return columnsOf(errors)[errors.schema.length - 1];
}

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
