import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Batch } from "../../batch/batch.ts";
import type { BatchData, Column } from "../../batch/types.ts";
import { Spool } from "../../step-api/spool.ts";
import { runError } from "../../support/errors.ts";
import { failingAs } from "../../support/files.ts";
import type { SourceContext, SourceReader } from "../api/source.ts";
import { retrying } from "../common.ts";
import { Connection } from "./connection.ts";
import { countLines, LINES, wholeLines } from "./copy-text.ts";
import type { Server } from "./server.ts";
import { Increment, type Since, type Stretch, type Watermark } from "./since.ts";

export interface Reading {
  server: Server;
  parameters: Record<string, string>;
  /** The table or query, with its alias. */
  from: string;
  expressions: string[];
  since?: Since;
  /** The order of the rows may matter. */
  ordered: boolean;
}

export interface Position {
  /** Bytes of the copy, once it is whole. */
  length?: number;
  /** What each of its lines holds. */
  expressions?: string[];
  /** Pieces that have gone on. */
  sent: number;
  /** Only once all have, because it can be large. */
  watermark?: Watermark;
}

export async function beginReading(connection: Connection, parameters: Reading["parameters"]): Promise<void> {
  await connection.query("begin isolation level read committed read only");
  for (const [name, value] of Object.entries(parameters))
    await connection.query("select set_config($1, $2, true)", [`param.${name}`, value]);
}

/**
 * A query cannot be taken up in the middle: its rows have no order, and the table changes. So a run with
 * checkpoints first copies the result into its state, and resumes from that copy.
 */
export class TableReader implements SourceReader<Position> {
  private readonly position: Position;
  private readonly pieces: AsyncGenerator<BatchData>;
  private connection?: Connection;
  private spool?: Spool;
  /** Set once the server has sent its last row. */
  private watermark?: Watermark;

  constructor(
    private readonly reading: Reading,
    private readonly context: SourceContext<Position>,
  ) {
    this.position = { sent: 0, ...(context.resumed && context.position) };
    this.pieces = context.checkpoints ? this.fromCopy() : this.fromServer();
  }

  async read(): Promise<{ rows: Batch; old: boolean } | undefined> {
    const { done, value: piece } = await this.pieces.next();
    if (done) return undefined;
    this.position.sent++;
    return { rows: new Batch(LINES, piece), old: piece.columns.length > 1 };
  }

  checkpoint(): Position {
    return { ...this.position };
  }

  async close(): Promise<void> {
    this.connection?.close();
    await this.pieces.return(undefined);
    await this.spool?.close();
  }

  private async *fromServer(): AsyncGenerator<BatchData> {
    // Once a row has gone on, starting again would repeat it.
    const { pieces, first } = await retrying(this.context, async () => {
      const pieces = this.query();
      return { pieces, first: await pieces.next() };
    });
    if (first.done) return;
    yield first.value;
    yield* pieces;
  }

  private async *fromCopy(): AsyncGenerator<BatchData> {
    const { position, reading, context } = this;
    const { length, expressions = reading.expressions } = position;
    if (length !== undefined && String(expressions) !== String(reading.expressions))
      throw runError(
        "state-mismatch",
        "the pipeline now uses other columns than this run has copied. Undo that until the run is complete, or start over with --reset.",
      );
    position.expressions = reading.expressions;
    const path = join(context.folder(), context.id);
    position.length ??= await retrying(context, () => this.copy(path));
    this.spool = await Spool.open(`${path}.copy`, position.length);
    let seen = 0;
    for await (const piece of this.spool.batches()) if (++seen > position.sent) yield piece;
    if (reading.since)
      position.watermark = JSON.parse(
        await failingAs("read the run's state", path, () => readFile(`${path}.since`, "utf8")),
      );
  }

  private async copy(path: string): Promise<number> {
    const draft = await Spool.open(`${path}.copy`);
    try {
      for await (const piece of this.query()) await draft.append(piece);
      if (this.watermark)
        await failingAs("keep the run's state", path, () =>
          writeFile(`${path}.since`, JSON.stringify(this.watermark), { mode: 0o600, flush: true }),
        );
      return await draft.sync();
    } finally {
      await draft.close();
    }
  }

  /** Each piece is one value that holds many lines. A second, empty column marks those that an earlier run delivered. */
  private async *query(): AsyncGenerator<BatchData> {
    const { context } = this;
    const { server, parameters, from, expressions, since, ordered } = this.reading;
    const { signal, batchBytes, checkpoints, resend } = context;
    const connection = await Connection.open(server, signal);
    this.connection = connection;
    try {
      await connection.liftTimeouts("those in the URL");
      await beginReading(connection, parameters);
      const increment =
        since && checkpoints
          ? await Increment.open(connection, since, lastWatermark(since, context), signal)
          : undefined;
      const select = increment?.select(expressions, resend) ?? `select ${expressions} from ${from}`;
      let firstLine = 1;
      for await (const lines of wholeLines(connection.copyOut(`copy (${select}) to stdout`), batchBytes)) {
        const stretches = increment?.split(lines) ?? [{ old: false, lines }];
        for (const stretch of resend && ordered ? stretches : gathered(stretches)) {
          if (stretch.old && !resend) continue;
          const [values, origin] = [stretch.lines, { firstLine }];
          const column: Column = { type: LINES[0].type, length: 1, offsets: Int32Array.of(0, values.length), values };
          firstLine += countLines(values);
          yield { rows: 1, columns: stretch.old ? [column, null] : [column], origin };
        }
      }
      this.watermark = await increment?.watermark();
    } finally {
      connection.close();
    }
  }
}

function gathered(stretches: Stretch[]): Stretch[] {
  if (stretches.length <= 2) return stretches;
  return [true, false].map((old) => ({
    old,
    lines: Buffer.concat(stretches.flatMap((each) => (each.old === old ? [each.lines] : []))),
  }));
}

function lastWatermark(
  { table, columns, index }: Since,
  { position, previous, resend, allowRepeats }: SourceContext<Position>,
): Watermark | undefined {
  if (!previous || !(position || resend)) return undefined;
  const { watermark } = previous;
  const otherTable = table && watermark?.table && watermark.table !== table;
  if (watermark?.column === columns[index].name && !otherTable) return watermark;
  if (allowRepeats) return undefined;
  throw runError(
    "state-mismatch",
    "the last run did not read this table by this `since` column, so which rows are new is not known. To read all of them, add --allow-repeats.",
  );
}
