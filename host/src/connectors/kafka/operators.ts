// Parsers and exporters work on files, and a record's value is one row of such a file. A call for each
// value would be slow, so text goes through in one piece, and is halved where lines and records do not match.
import { asBuffer, offsetsOf, valuesOf } from "../../batch/layout.ts";
import { concatBatches, nullColumn, sliceBatch, takeColumn } from "../../batch/select.ts";
import { TextBuilder } from "../../batch/text-builder.ts";
import type { BatchData, Column, Type } from "../../batch/types.ts";
import { Guest } from "../../plugin-adapter/guest.ts";
import type { Alignment } from "../../step-api/alignment.ts";
import { prepareConversion } from "../../step-api/conversion.ts";
import type { Operator, OperatorContext } from "../../step-api/operator.ts";
import type { Block, Emitter, Payload, Rejection } from "../../step-api/payload.ts";
import { columnAt, Rejections, rowRange } from "../../step-api/rejections.ts";
import type { Chunk, ChunkFile } from "../../steps/read/chunks.ts";
import { ParseOperator, type ParseSpec } from "../../steps/read/parse.ts";
import { createExporter, type ExportSpec } from "../../steps/write/export.ts";
import { SluicewayError } from "../../support/errors.ts";

export const NEWLINE = 0x0a;
const RETURN = 0x0d;
const BYTES: Type = { kind: "bytes" };

export interface RecordParseSpec extends ParseSpec {
  file: Omit<ChunkFile, "name" | "alignment">;
  alignment: Alignment;
  /** The format is text, and each value has been given a line end. */
  text: boolean;
  /** Set when the rows get a column about their record. */
  described: boolean;
}

export interface RecordExportSpec extends ExportSpec {
  text: boolean;
  key?: { path: number[]; type: Type };
}

/** What an operator did with one payload. */
interface Heard {
  emitted: Payload[];
  rejected?: [BatchData, Rejection[]];
  skipped: number;
}

function listen(operator: Operator, payload: Payload, { input, order, first }: Emitter): Heard {
  const heard: Heard = { emitted: [], skipped: 0 };
  operator.process?.(payload, {
    ...{ input, order, first },
    emit: (_, emitted) => void heard.emitted.push(emitted),
    reject: (...rejected) => Object.assign(heard, { rejected }),
    skip: (skipped) => Object.assign(heard, { skipped }),
  });
  return heard;
}

function halving(start: number, end: number, attempt: (start: number, end: number) => boolean): void {
  if (start === end || attempt(start, end)) return;
  const middle = (start + end) >>> 1;
  halving(start, middle, attempt);
  halving(middle, end, attempt);
}

/** Takes batches of a value and perhaps a description for each record, whose origin has the offsets. */
export async function recordParser(spec: RecordParseSpec, context: OperatorContext): Promise<Operator> {
  const parser = new ParseOperator(await Guest.load(spec.guest, context), spec, context);
  const alignment = JSON.stringify(spec.alignment);

  function parse(bytes: Uint8Array, name: string, emitter: Emitter): Heard {
    const note: Chunk = {
      file: { ...spec.file, name, alignment },
      offset: 0,
      length: bytes.length,
      before: 0,
      after: 0,
      last: true,
      line: 0,
    };
    try {
      return listen(parser, { bytes, note }, emitter);
    } catch (error) {
      // What would spoil the rest of a file, such as an open quote, spoils only its own record here.
      if (!(error instanceof SluicewayError) || error.problems[0].line === undefined) throw error;
      const columns = spec.alignment.columns.map((column) => column && nullColumn(column.type, 1));
      const { code, message } = error.problems[0];
      return {
        emitted: [],
        skipped: 0,
        rejected: [{ rows: 1, columns }, [{ code, message, record: asBuffer(bytes).toString() }]],
      };
    }
  }

  function attempt(records: BatchData, start: number, end: number, emitter: Emitter): boolean {
    const count = end - start;
    if (count > 1 && !spec.text) return false;
    const values = columnAt(records, [0]);
    const bytes = valuesOf(values).subarray(offsetsOf(values)[start], offsetsOf(values)[end]);
    if (count > 1 && lineEnds(bytes).length !== count) return false;
    const { emitted, rejected, skipped } = parse(bytes, records.origin?.file ?? "", emitter);
    const [parsed] = emitted as BatchData[];
    const given = (parsed?.rows ?? 0) + (rejected?.[0].rows ?? 0) + skipped;
    const linesOf = ({ rows, origin }: BatchData): Int32Array => origin?.lines ?? rowRange(rows);
    const inStep = (batch?: BatchData): boolean =>
      !batch || linesOf(batch).every((line, at, all) => line < count && !(line <= all[at - 1]));
    if (count > 1 && (given !== count || !inStep(parsed) || !inStep(rejected?.[0]))) return false;
    const placed = (batch: BatchData): BatchData => {
      const owners = linesOf(batch).map((line) => start + (count > 1 ? line : 0));
      const described = spec.described ? [takeColumn(columnAt(records, [1]), owners)] : [];
      const origin = records.origin && {
        ...records.origin,
        lines: owners.map((owner) => records.origin?.lines?.[owner] ?? owner),
      };
      return { rows: batch.rows, columns: [...batch.columns, ...described], origin };
    };
    emitter.skip(skipped);
    if (parsed) emitter.emit("out", placed(parsed));
    if (rejected) emitter.reject(placed(rejected[0]), rejected[1]);
    return true;
  }

  return {
    process: (records: BatchData, emitter) =>
      halving(0, records.rows, (start, end) => attempt(records, start, end, emitter)),
    memory: () => parser.memory(),
    close: () => parser.close(),
  };
}

/** Gives batches of a value and perhaps a key for each row. */
export async function recordExporter(spec: RecordExportSpec, context: OperatorContext): Promise<Operator> {
  const exporter = await createExporter(spec, context);
  const { key, text } = spec;
  const spell =
    key &&
    prepareConversion(
      {
        name: "",
        from: key.type,
        to: key.type.kind === "bytes" ? BYTES : { kind: "text" },
        options: { parse: key.type.kind === "json" },
      },
      true,
    );

  function attempt(batch: BatchData, emitter: Emitter, made: BatchData[]): boolean {
    if (batch.rows > 1 && !text) return false;
    const { emitted, rejected } = listen(exporter, batch, emitter);
    const bytes = Buffer.concat((emitted as Block[]).map((block) => block.bytes));
    const ends = batch.rows > 1 ? lineEnds(bytes) : [bytes.length];
    if (batch.rows > 1 && (rejected || ends.length !== batch.rows || ends.at(-1) !== bytes.length)) return false;
    if (rejected) emitter.reject(...rejected);
    else {
      const keys = key && spell ? [spell(columnAt(batch, key.path), new Rejections())] : [];
      made.push({ rows: batch.rows, columns: [cut(bytes, ends, text), ...keys] });
    }
    return true;
  }

  return {
    process(batch: BatchData, emitter) {
      const made: BatchData[] = [];
      halving(0, batch.rows, (start, end) => attempt(sliceBatch(batch, start, end), emitter, made));
      if (made.length > 0) emitter.emit("out", concatBatches(made));
    },
    memory: () => exporter.memory?.() ?? 0,
    close: () => exporter.close?.(),
  };
}

function lineEnds(bytes: Uint8Array): number[] {
  const [buffer, ends]: [Buffer, number[]] = [asBuffer(bytes), []];
  for (let at = buffer.indexOf(NEWLINE); at >= 0; at = buffer.indexOf(NEWLINE, at + 1)) ends.push(at + 1);
  return ends;
}

/** The pieces of `bytes` up to each end, and for text without their line ends. */
function cut(bytes: Uint8Array, ends: number[], text: boolean): Column {
  const out = new TextBuilder(ends.length, bytes.length);
  for (const [row, end] of ends.entries()) {
    const ending = text && bytes[end - 1] === NEWLINE ? (bytes[end - 2] === RETURN ? 2 : 1) : 0;
    out.copy(bytes, ends[row - 1] ?? 0, end - ending);
    out.endRow(row);
  }
  return out.finish(BYTES, undefined);
}
