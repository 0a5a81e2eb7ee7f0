import { readColumns, readIndexes } from "../batch/codec.ts";
import { nullColumn, takeBatch } from "../batch/select.ts";
import type { BatchData, Column, Type } from "../batch/types.ts";
import type { Reply, ReplyOutput } from "../contract/documents.ts";
import { Rejections } from "../step-api/rejections.ts";
import { runError, type SluicewayError } from "../support/errors.ts";

/** How one output port is put together from what the plugin made and what the host carried. */
export interface OutputSpec {
  port: string;
  input?: string;
  made: Type[];
  /** Each column is number `made` of the plugin's or `carried` of the input's; with neither, nothing reads it. */
  columns: { name: string; type: Type; made?: number; carried?: number }[];
}

/** The batch behind a call. With `rows`, the plugin got only those of its rows. */
export interface Sent {
  input: string;
  batch: BatchData;
  rows?: Int32Array;
}

export function badReply(reason: string): SluicewayError {
  return runError("bad-reply", `${reason}.`);
}

export function sentCount({ batch, rows }: Sent): number {
  return rows?.length ?? batch.rows;
}

/** The rows that a reply rejects, numbered as the plugin saw them. */
export function rejectedRows(reply: Reply, count: number): Rejections {
  const rejections = new Rejections();
  for (const { row, code, message } of reply.errors ?? []) {
    if (row >= count) throw badReply(`it rejects row ${row} of a batch of ${count}`);
    rejections.add(row, { code, message });
  }
  return rejections;
}

/** Checks a reply's outputs and builds their batches, by port name. */
export function assemble(reply: Reply, specs: (OutputSpec | undefined)[], sent?: Sent): [string, BatchData][] {
  const rejected = rejectedRows(reply, sent ? sentCount(sent) : 0);
  const seen = new Set<number>();
  return (reply.outputs ?? []).map((output) => {
    const { port = 0 } = output;
    const spec = specs[port];
    if (!spec || seen.has(port)) throw badReply(`output ${port} is unknown or given twice`);
    seen.add(port);
    const made = readColumns(output.buffers ?? [], spec.made, output.rows);
    const from = sent?.input === spec.input ? sent : undefined;
    return [
      spec.port,
      from ? around(output, spec, made, from, rejected) : styled(output, spec, alone(output, spec, made)),
    ];
  });
}

/** A new table, or rows with no input row behind them, whose carried columns are null. */
function alone({ rows }: ReplyOutput, spec: OutputSpec, made: Column[]): BatchData {
  // A take refuses to make too much, which a short reply with a large count could ask for.
  const empty = spec.columns.map(({ type, carried }) => (carried === undefined ? null : nullColumn(type, 0)));
  const nulls = empty.some(Boolean)
    ? takeBatch({ rows: 0, columns: empty }, new Int32Array(rows).fill(-1)).columns
    : empty;
  return {
    rows,
    columns: spec.columns.map((column, at) => (column.made === undefined ? nulls[at] : made[column.made])),
  };
}

function around(output: ReplyOutput, spec: OutputSpec, made: Column[], sent: Sent, rejected: Rejections): BatchData {
  const count = sentCount(sent);
  const select = output.select && readIndexes(output.select, output.rows, count);
  if (!select && output.rows !== count)
    throw badReply(`it returned ${output.rows} rows for ${count}, with no \`select\``);
  // A rejected row must not also go on.
  const kept = select ? keptOf(select, rejected) : rejected.others(count);
  const own = spec.columns.map((column) => (column.made === undefined ? null : made[column.made]));
  const others = spec.columns.map(({ carried }) => (carried === undefined ? null : sent.batch.columns[carried]));
  const mine = pick({ rows: output.rows, columns: own }, kept);
  const carried = pick({ ...sent.batch, columns: others }, compose(sent.rows, compose(select, kept)));
  const columns = mine.columns.map((column, index) => column ?? carried.columns[index]);
  return styled(output, spec, { ...carried, columns }, kept);
}

function keptOf(select: Int32Array, rejected: Rejections): Int32Array | undefined {
  if (rejected.size === 0) return undefined;
  return select.map((row, at) => (rejected.has(row) ? -1 : at)).filter((at) => at >= 0);
}

function pick(batch: BatchData, rows: Int32Array | undefined): BatchData {
  return rows ? takeBatch(batch, rows) : batch;
}

/** Picking by `outer` and then by `inner`, as one pick. Undefined picks every row. */
function compose(outer: Int32Array | undefined, inner: Int32Array | undefined): Int32Array | undefined {
  return outer && inner ? inner.map((row) => outer[row]) : (inner ?? outer);
}

function styled(output: ReplyOutput, spec: OutputSpec, batch: BatchData, kept?: Int32Array): BatchData {
  for (const [name, styles] of Object.entries(output.styles ?? {})) {
    const index = spec.columns.findIndex((column) => column.name === name);
    if (index < 0 || styles.length !== output.rows) {
      throw badReply(`the styles for "${name}" do not fit a column of the output`);
    }
    // A column that the library's caller carries itself is not here, but its styles must still get there.
    const column = batch.columns[index] ?? nullColumn(spec.columns[index].type, batch.rows);
    batch.columns[index] = { ...column, styles: kept ? Uint8Array.from(kept, (at) => styles[at]) : styles };
  }
  return batch;
}
