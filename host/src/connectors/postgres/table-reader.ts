import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { BatchData, Column } from "../../batch/types.ts";
import type { Actor, ActorContext, ActorState } from "../../step-api/actor.ts";
import type { Emitter } from "../../step-api/payload.ts";
import { Spool } from "../../step-api/spool.ts";
import { runError } from "../../support/errors.ts";
import { failingAs } from "../../support/files.ts";
import { Connection } from "./connection.ts";
import { countLines, wholeLines } from "./copy-text.ts";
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

interface Saved {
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
export class TableReader implements Actor {
  private readonly saved: Saved;
  private spool?: Spool;

  constructor(
    private readonly reading: Reading,
    private readonly context: ActorContext,
  ) {
    this.saved = { sent: 0, ...(context.state?.saved as object) };
  }

  async finish(emitter: Emitter<Promise<void>>, safePoint: () => Promise<void>): Promise<void> {
    const { saved, reading, context } = this;
    const { state, name, signal, retries } = context;
    let resending = false;
    const send = async (piece: BatchData): Promise<void> => {
      const old = piece.columns.length > 1;
      if (old !== resending) await state?.resending?.(old);
      resending = old;
      await emitter.emit("out", piece);
      saved.sent++;
      await safePoint();
    };
    if (!state) {
      // Once a row has gone on, starting again would repeat it.
      const retryPolicy = {
        signal,
        get retries() {
          return saved.sent > 0 ? 0 : retries;
        },
      };
      await Connection.use(reading.server, retryPolicy, (connection) => this.read(connection, send));
      return;
    }
    if (saved.length !== undefined && String(saved.expressions ?? reading.expressions) !== String(reading.expressions))
      throw runError(
        "state-mismatch",
        "the pipeline now uses other columns than this run has copied. Undo that until the run is complete, or start over with --reset.",
      );
    saved.expressions = reading.expressions;
    const path = join(state.folder, name);
    saved.length ??= await Connection.use(reading.server, context, (connection) => this.copy(connection, path, state));
    this.spool = await Spool.open(`${path}.copy`, saved.length);
    let seen = 0;
    for await (const piece of this.spool.batches()) if (++seen > saved.sent) await send(piece);
    if (reading.since)
      saved.watermark = JSON.parse(
        await failingAs("read the run's state", path, () => readFile(`${path}.since`, "utf8")),
      );
  }

  snapshot(): Saved {
    return { ...this.saved };
  }

  async close(): Promise<void> {
    await this.spool?.close();
  }

  private async copy(connection: Connection, path: string, state: ActorState): Promise<number> {
    const draft = await Spool.open(`${path}.copy`);
    try {
      const watermark = await this.read(connection, (piece) => draft.append(piece), state);
      if (watermark)
        await failingAs("keep the run's state", path, () =>
          writeFile(`${path}.since`, JSON.stringify(watermark), { mode: 0o600, flush: true }),
        );
      return await draft.sync();
    } finally {
      await draft.close();
    }
  }

  /** Each piece is one value that holds many lines. A second, empty column marks those that an earlier run delivered. */
  private async read(
    connection: Connection,
    each: (piece: BatchData) => Promise<void>,
    state?: ActorState,
  ): Promise<Watermark | undefined> {
    const { parameters, from, expressions, since, ordered } = this.reading;
    const { signal, batchBytes } = this.context;
    await connection.liftTimeouts("those in the URL");
    await beginReading(connection, parameters);
    const increment = since && state && (await Increment.open(connection, since, lastWatermark(since, state), signal));
    const whole = state?.resending !== undefined;
    const select = increment?.select(expressions, whole) ?? `select ${expressions} from ${from}`;
    let firstLine = 1;
    for await (const lines of wholeLines(connection.copyOut(`copy (${select}) to stdout`), batchBytes)) {
      const stretches = increment?.split(lines) ?? [{ old: false, lines }];
      for (const stretch of whole && ordered ? stretches : gathered(stretches)) {
        if (stretch.old && !whole) continue;
        const [values, origin] = [stretch.lines, { firstLine }];
        const column: Column = { type: { kind: "bytes" }, length: 1, offsets: Int32Array.of(0, values.length), values };
        firstLine += countLines(values);
        await each({ rows: 1, columns: stretch.old ? [column, null] : [column], origin });
      }
    }
    return increment?.watermark();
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
  { previous, onlyNew, allowRepeats }: ActorState,
): Watermark | undefined {
  if (!onlyNew || previous === undefined) return undefined;
  const { watermark } = previous as Saved;
  const otherTable = table && watermark?.table && watermark.table !== table;
  if (watermark?.column === columns[index].name && !otherTable) return watermark;
  if (allowRepeats) return undefined;
  throw runError(
    "state-mismatch",
    "the last run did not read this table by this `since` column, so which rows are new is not known. To read all of them, add --allow-repeats.",
  );
}
