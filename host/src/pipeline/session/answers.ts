// Which ports of a pipeline answer a call, and how their rows become the caller's batches.

import { Batch } from "../../batch/batch.ts";
import { concatBatches, nullColumn, takeBatch } from "../../batch/select.ts";
import type { BatchData, Column, Field, Schema } from "../../batch/types.ts";
import { rowRange } from "../../step-api/rejections.ts";
import { fieldsOf, isFileSink, type Link, type PlannedStep } from "../plan/planned.ts";
import { ERRORS } from "../plan/ports.ts";
import { toBatch } from "../preview.ts";
import { ERROR_COLUMN, errorType, lineOf } from "../worker/error-column.ts";

export interface Answer {
  name: string;
  link: Link;
  fields: Field[];
  /** For each column, the caller's column that it is. Those never leave the main thread. */
  callers: (number | undefined)[];
  /** The columns of the port that must come back from the workers. */
  needs: number[];
  /** The answer when no row comes. */
  empty: Batch;
}

/** The ports of one step; or else, for a pipeline, what reaches each `write`, the first as `out`. Then all rejected rows. */
export function answersOf(steps: PlannedStep[], input: PlannedStep, schema: Schema, only?: PlannedStep): Answer[] {
  const fed = new Set([input]);
  for (const step of steps)
    if (Object.values(step.inputs).some((link) => fed.has(link.step) && link.port !== ERRORS)) fed.add(step);
  const files = [...fed].filter(isFileSink);
  const working = [...fed].filter((step) => !isFileSink(step));
  const last = only ?? working.findLast(({ kind }) => kind !== "sink") ?? input;
  const links: [string, Link][] =
    files.length > 0
      ? files.map((step, index) => [index === 0 ? "out" : step.id, Object.values(step.inputs)[0]])
      : Object.keys(last.outputs).flatMap((port) =>
          port === ERRORS ? [] : [[port, { step: last, port }] as [string, Link]],
        );
  const rows = links.map(([name, link]): Answer => {
    const fields = fieldsOf(link);
    const callers = fields.map(({ carries }) =>
      only && carries && only.inputs[carries.input].step === input ? carries.index : undefined,
    );
    return {
      name,
      link,
      fields,
      callers,
      empty: toBatch(fields, []),
      needs: fields.flatMap((_, index) => (callers[index] === undefined ? [index] : [])),
    };
  });
  // The caller gets its own rows back, whichever step rejected them and whatever they had become by then.
  const own = [...schema.entries()].filter(([, { name }]) => name !== ERROR_COLUMN);
  const fields = [...own.map(([, field]) => field), { name: ERROR_COLUMN, type: errorType(false) }];
  const callers = [...own.map(([index]) => index), undefined];
  const errors = working.map((step) => ({
    name: ERRORS,
    link: { step, port: ERRORS },
    fields,
    callers,
    empty: toBatch(fields, []),
    needs: [step.outputs[ERRORS].length - 1],
  }));
  return [...rows, ...errors];
}

/** The answers besides `out` and `errors`, as far as they are known without columns. */
export function answerNames(steps: PlannedStep[]): string[] {
  const files = steps.filter(isFileSink);
  if (files.length > 0) return files.slice(1).map(({ id }) => id);
  const ports = steps.findLast(({ kind }) => kind !== "sink")?.outputPorts ?? [];
  return ports.filter(({ process }) => !process).map(({ name }) => name);
}

/** Puts together what came back for one name. Its origin says which of the caller's rows each row is from. */
export function assembleAnswer(answer: Answer, pieces: BatchData[], given: BatchData | undefined): Batch {
  const { name, fields, callers } = answer;
  if (pieces.length === 0) return answer.empty;
  const made = concatBatches(
    pieces.map((piece) => (name === ERRORS ? errorsAlone(piece, fields.length) : filled(piece, answer, pieces))),
  );
  const own = {
    rows: given?.rows ?? 0,
    columns: callers.map((index) => (index === undefined ? null : (given?.columns[index] ?? null))),
  };
  const lines = isEveryRow(pieces, own.rows) ? undefined : callerRows(pieces);
  const carried = lines ? takeBatch(own, lines) : own;
  const columns = fields.map(({ type }, index): Column => {
    if (callers[index] === undefined) return made.columns[index] as Column;
    const column = carried.columns[index] ?? nullColumn(type, made.rows);
    const styles = made.columns[index]?.styles;
    return styles ? { ...column, styles } : column;
  });
  const whole = { rows: made.rows, columns, origin: { firstLine: 1, lines } };
  const inRowOrder = name === ERRORS && lines && rowRange(made.rows).sort((a, b) => lines[a] - lines[b]);
  return new Batch(answer.empty.schema, inRowOrder ? takeBatch(whole, inRowOrder) : whole);
}

/** Whether the pieces are the caller's rows, one to one. */
function isEveryRow(pieces: BatchData[], rows: number): boolean {
  let next = 1;
  for (const { origin, rows: count } of pieces) {
    if (origin?.firstLine !== next || origin.lines || origin.file !== undefined) return false;
    next += count;
  }
  return next === rows + 1;
}

/** The caller's row behind each row, or -1. */
function callerRows(pieces: BatchData[]): Int32Array {
  const rows = new Int32Array(pieces.reduce((sum, piece) => sum + piece.rows, 0));
  let at = 0;
  for (const { rows: count, origin } of pieces) {
    const own = origin?.file === undefined ? origin : undefined;
    for (let row = 0; row < count; row++) rows[at++] = (lineOf(own, row) ?? 0) - 1;
  }
  return rows;
}

function errorsAlone({ rows, columns }: BatchData, width: number): BatchData {
  return { rows, columns: [...new Array(width - 1).fill(null), columns.at(-1)] };
}

/** A caller's column comes back only to bring its styles, and then every piece needs it. */
function filled({ rows, columns }: BatchData, { fields, callers }: Answer, pieces: BatchData[]): BatchData {
  const styled = (index: number): boolean => pieces.some((other) => other.columns[index]?.styles);
  return {
    rows,
    columns: columns.map((column, index) => {
      if (callers[index] === undefined) return column;
      return styled(index) ? (column ?? nullColumn(fields[index].type, rows)) : null;
    }),
  };
}
