import { type Field as ArrowField, Type as ArrowType, tableFromIPC } from "@uwdata/flechette";
import { decodeArrow } from "../../../batch/arrow/decode.ts";
import type { BatchData, Schema } from "../../../batch/types.ts";
import { runError } from "../../../support/errors.ts";
import type { BatchSize, StoredTable } from "../format.ts";
import { resized, unreadable } from "../stored.ts";
import { ahead, Lease } from "./threads.ts";
import type { Opened } from "./worker.ts";

/** Each message from the thread repeats the schema, so it should not be small. */
const FEWEST_ROWS = 256;

export async function probe(path: string): Promise<StoredTable> {
  const lease = new Lease();
  try {
    const opened = await lease.ask<Opened>({ open: path });
    await lease.ask({ close: true });
    const { schema } = decodeArrow(opened.schema);
    return {
      schema,
      rows: opened.rows,
      read: (wanted, size) => resized(batches(path, schema, wanted, size), path, size),
    };
  } catch (error) {
    throw notParquet(error, path);
  } finally {
    lease.release();
  }
}

function notParquet(error: unknown, path: string): Error {
  return unreadable(error, path, "parquet", "a Parquet file");
}

async function* batches(
  path: string,
  schema: Schema,
  wanted: readonly number[],
  size: BatchSize,
): AsyncIterable<BatchData> {
  const lease = new Lease();
  try {
    const { rows, bytes, schema: stored } = await lease.ask<Opened>({ open: path });
    refuseIntervals(stored, wanted);
    const chosen = projection(schema, wanted);
    const columns = chosen.length < schema.length ? chosen.map((index) => schema[index].name) : undefined;
    const fitting = Math.min(size.batchRows, Math.floor((size.batchBytes * rows) / (bytes + 1)));
    await lease.ask({ start: { columns, batchSize: Math.max(fitting, FEWEST_ROWS) } });
    const next = (): Promise<Uint8Array | undefined> => ahead(lease.ask({ next: true }));
    const coming = [next(), next(), next(), next()];
    let seen = 0;
    for (let ipc = await coming.shift(); ipc; ipc = await coming.shift()) {
      coming.push(next());
      for (const batch of decodeArrow(ipc).batches) {
        const placed: BatchData["columns"] = schema.map(() => null);
        for (const [at, index] of chosen.entries()) placed[index] = batch.columns[at];
        seen += batch.rows;
        yield { rows: batch.rows, columns: placed };
      }
    }
    if (seen !== rows) throw new RangeError(`it has ${seen} of its ${rows} rows`);
  } catch (error) {
    throw notParquet(error, path);
  } finally {
    // A reader that stops early has no use for a failure in the batches that were read ahead.
    await Promise.allSettled([lease.ask({ close: true })]);
    lease.release();
  }
}

/** The library would drop their months without a word. */
function refuseIntervals(schema: Uint8Array, wanted: readonly number[]): void {
  const holdsInterval = ({ type }: ArrowField): boolean =>
    type.typeId === ArrowType.Interval || ("children" in type && type.children.some(holdsInterval));
  const { fields } = tableFromIPC(schema).schema;
  const column = wanted.map((index) => fields[index]).find(holdsInterval)?.name;
  if (column === undefined) return;
  const advice = "Leave the column out with `select`, or store it as text.";
  throw runError("unsupported-type", `Parquet's intervals cannot be read. ${advice}`, { column });
}

/** The library picks columns by dotted path, so a name with a dot, or one that we made up, means reading them all. */
function projection(schema: Schema, wanted: readonly number[]): number[] {
  const all = [...schema.keys()];
  if (schema.some(({ name }) => /\.|_\d+$/.test(name))) return all;
  const isWanted = new Set(wanted.length > 0 ? wanted : [0]);
  return all.filter((index) => isWanted.has(index));
}
