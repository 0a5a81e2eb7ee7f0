import type { BatchData, Column, Field, Origin, Type } from "../../batch/types.ts";
import { columnFromValues } from "../../batch/values.ts";
import type { Rejection } from "../../step-api/payload.ts";
import { withoutValues } from "../../store/partition-names.ts";

export const ERROR_COLUMN = "_error";

const text = (name: string): Field => ({ name, type: { kind: "text" } });
const FIELDS: Field[] = [
  ...["step", "code", "message", "column", "file"].map(text),
  { name: "line", type: { kind: "int64" } },
];

/** A step that parses adds `record`, the text of one that it could not. */
export function errorType(parses: boolean): Type {
  return { kind: "struct", fields: parses ? [...FIELDS, text("record")] : FIELDS };
}

export function errorColumn(
  type: Type,
  step: string,
  { origin }: BatchData,
  reasons: readonly Rejection[],
  hiddenKeys: readonly string[],
): Column {
  const file = origin?.file && withoutValues(origin.file, hiddenKeys);
  const values: Record<string, (reason: Rejection, row: number) => unknown> = {
    step: () => step,
    code: ({ code }) => code,
    message: ({ message }) => message,
    column: ({ column }) => column,
    file: () => file,
    line: (_, row) => lineOf(origin, row),
    record: ({ record }) => record,
  };
  const fields = type.kind === "struct" ? type.fields : [];
  const children = fields.map((field) => columnFromValues(field.type, reasons.map(values[field.name])));
  return { type, length: reasons.length, children };
}

export function lineOf(origin: Origin | undefined, row: number): number | undefined {
  return origin && origin.firstLine + (origin.lines ? origin.lines[row] : row);
}
