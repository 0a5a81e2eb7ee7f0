// Calls into a user's connector, which may throw or return anything.
import { Batch } from "../../batch/batch.ts";
import { formatType, sameType } from "../../batch/schema.ts";
import { nullColumn } from "../../batch/select.ts";
import type { Schema } from "../../batch/types.ts";
import { runError, SluicewayError } from "../../support/errors.ts";
import { type RetryPolicy, retrying } from "../common.ts";
import type { Awaitable } from "./connector.ts";
import type { SourceRows } from "./source.ts";

const STACK_LINES = 3;

/** Repeats `method` while its error is `retryable`, and turns any error into one of ours. */
export function call<Result>(policy: RetryPolicy, method: () => Awaitable<Result>): Promise<Result> {
  return retrying(policy, async () => {
    try {
      return await method();
    } catch (error) {
      throw connectorError(error);
    }
  });
}

export function connectorError(error: unknown): SluicewayError {
  if (error instanceof SluicewayError) return error;
  const { message, retryable, cause, stack, problems, name } = Object(error);
  // The command and the library are bundled apart, so each has a class of its own.
  if (name === "SluicewayError") return new SluicewayError(problems);
  // `fetch` says only "fetch failed".
  const text = [message || String(error), cause?.message].filter(Boolean).join(": ");
  const isBug = error instanceof TypeError || error instanceof ReferenceError || error instanceof RangeError;
  const frames = isBug && !cause ? String(stack).match(/^\s+at .*/gm) : undefined;
  return runError("connector-error", text, {
    retryable: retryable === true,
    detail: frames?.slice(0, STACK_LINES).join("\n"),
  });
}

/** A copy of what `checkpoint` returned. What JSON would change, such as a `Date`, would come back wrong in a later run. */
export function storable(value: unknown): unknown {
  const text = JSON.stringify(value, function (this: Record<string, unknown>, key, replaced) {
    const own = this[key];
    const isPlain =
      typeof own === "object"
        ? own === null || Array.isArray(own) || [null, Object.prototype].includes(Object.getPrototypeOf(own))
        : typeof own === "number"
          ? Number.isFinite(own)
          : ["string", "boolean", "undefined"].includes(typeof own);
    if (isPlain) return replaced;
    const kind = typeof own === "number" ? own : Object(own).constructor?.name;
    throw runError("bad-connector", `\`checkpoint\` must return JSON, which has no ${kind}. Return it as text.`);
  });
  return text === undefined ? undefined : JSON.parse(text);
}

/** A user's `Batch` may be of the other bundle's class. */
export function isUserBatch(rows: unknown): rows is Batch {
  return typeof rows === "object" && rows !== null && "schema" in rows && "data" in rows;
}

/** The rows with exactly these columns. No message quotes a value of a `sensitive` one. */
export function conformed(rows: SourceRows, columns: Schema, sensitive: readonly string[]): Batch {
  if (isUserBatch(rows)) return aligned(rows, columns);
  if (!Array.isArray(rows))
    throw runError("bad-connector", "`read` must return a list of rows, a Batch, `{ rows }` or undefined.");
  try {
    return Batch.fromRows(rows, columns);
  } catch (error) {
    if (!(error instanceof SluicewayError)) throw error;
    const [{ code, column, message }] = error.problems;
    throw runError(code, sensitive.includes(column as string) ? "a value is not of this column's type." : message, {
      column,
    });
  }
}

function aligned({ schema, data }: Batch, columns: Schema): Batch {
  const wanted = new Map(columns.map(({ name, type }) => [name, type]));
  for (const { name, type } of schema) {
    const expected = wanted.get(name);
    if (expected && sameType(expected, type)) continue;
    const difference = expected ? `is ${formatType(type)}, not ${formatType(expected)}` : "is not among the step's";
    throw runError("columns-differ", `a batch's column "${name}" ${difference}. Give every batch the same schema.`);
  }
  const given = new Map(schema.map(({ name }, index) => [name, data.columns[index]]));
  const { rows } = data;
  return new Batch(columns, {
    rows,
    columns: columns.map(({ name, type }) => given.get(name) ?? nullColumn(type, rows)),
  });
}
