// The `rejects` of `read`: a file of rejected rows that has been mended, and is fed back in.
import { isValid } from "../batch/layout.ts";
import { takeColumn } from "../batch/select.ts";
import { textsOf } from "../batch/texts.ts";
import type { BatchData, Column, Field } from "../batch/types.ts";
import type { Property } from "../contract/documents.ts";
import { runError } from "../support/errors.ts";
import { isMapping } from "../support/plain.ts";
import type { Change } from "./configured.ts";
import { columnAt, type Rejections } from "./rejections.ts";
import type { StepContext } from "./step.ts";

export const REJECTS: Property = {
  name: "rejects",
  kind: "choice",
  choices: [{ value: "retry" }, { value: "keep" }],
  label: "Rejected rows",
  help: "For a file of rejected rows: `retry` gives them without `_error`, and `keep` as they are. Other files are not affected.",
};

export interface RetrySpec {
  /** The index of `_error`. */
  error: number;
  /** The columns that hold a row's values. Without them, nobody has said what rejected rows are for. */
  values?: number[];
  changes?: Change[];
}

/** `added` is a column that the step adds to the file's. */
export function planRetry(
  fields: Field[],
  { properties, purpose }: StepContext,
  added?: number,
): RetrySpec | undefined {
  const error = fields.findIndex(({ name }) => name === "_error");
  if (error < 0 || properties.rejects === "keep") return undefined;
  if (properties.rejects === undefined) return purpose === "run" ? { error } : undefined;
  return { error, values: [...fields.keys()].filter((index) => index !== error && index !== added) };
}

/** Takes a list with an entry for each column of the file. */
export function withoutError<Entry>(columns: Entry[], retry: RetrySpec | undefined): Entry[] {
  return retry?.values ? columns.toSpliced(retry.error, 1) : columns;
}

/** Rejects again the rows that are still no more than an error, such as a record that could not be parsed. */
export function rejectUnmended(batch: BatchData, { error, values, changes }: RetrySpec, rejections: Rejections): void {
  const errors = columnAt(batch, [error]);
  if (!values) {
    if (batch.rows === 0 || !errorsAt(errors, [0])[0]) return;
    const advice =
      "Say `rejects: retry` to feed them back in without `_error`, or `rejects: keep` to read them as they are.";
    throw runError("rejected-rows", `these are rejected rows. ${advice}`, { file: batch.origin?.file });
  }
  if (changes?.length) refuseChanged(batch, errors, changes);
  const columns = values.map((index) => columnAt(batch, [index]));
  const rows = [...Array(batch.rows).keys()].filter((row) => !columns.some(({ validity }) => isValid(validity, row)));
  errorsAt(errors, rows).forEach((earlier, at) => {
    rejections.add(rows[at], {
      code: "not-mended",
      message: "this rejected row has no values. Put them in its columns, or remove the row.",
      record: typeof earlier?.record === "string" ? earlier.record : undefined,
    });
  });
}

/** Ends the run: a row that was rejected again would no longer say which step it had reached. */
function refuseChanged({ rows, origin }: BatchData, errors: Column, changes: Change[]): void {
  errorsAt(errors, [...Array(rows).keys()]).forEach((earlier, row) => {
    const change = changes.find(({ rejecter }) => rejecter === earlier?.step);
    if (!change) return;
    const { rejecter, step, column } = change;
    throw runError(
      "already-changed",
      `step "${rejecter}" rejected this row after "${step}" had changed "${column}", which would now be changed twice. Feed the rows of "${rejecter}" into a copy of the pipeline that has only this source before that step. For later runs, have "${step}" give its result a new name.`,
      { file: origin?.file, line: origin && origin.firstLine + (origin.lines?.[row] ?? row) },
    );
  });
}

/** `_error` is a struct, or in CSV its JSON text. Another program's column of that name gives undefined. */
function errorsAt(column: Column, rows: number[]): (Record<string, unknown> | undefined)[] {
  return textsOf(takeColumn(column, Int32Array.from(rows))).map((text) => {
    try {
      const value: unknown = JSON.parse(text ?? "null");
      return isMapping(value) && ["step", "code", "message"].every((key) => key in value) ? value : undefined;
    } catch {
      return undefined;
    }
  });
}
