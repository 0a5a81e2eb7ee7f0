import { type Field as ArrowField, Type as ArrowType, tableFromIPC } from "@uwdata/flechette";
import { type ArrowData, arrowBatches, decodeArrow } from "../../batch/arrow/decode.ts";
import { isValid } from "../../batch/layout.ts";
import type { BatchData, Column, Schema } from "../../batch/types.ts";
import type { StoredObject } from "../../store/store.ts";
import { runError } from "../../support/errors.ts";
import type { BatchSize, StoredTable } from "../format.ts";
import { resized, unreadable } from "../stored.ts";
import type { Opened } from "./reader.ts";
import { ahead, Lease } from "./threads.ts";

/** Each message from the thread repeats the schema, so it should not be small. */
const FEWEST_ROWS = 256;
/** Microseconds either side of 1970 that 64 bits of nanoseconds can hold. */
const NANOSECOND_RANGE = 2n ** 63n / 1000n - 1n;
const SCAN_SIZE = { batchRows: 65_536, batchBytes: 16 * 2 ** 20 };

interface Opening {
  file: StoredObject;
  coarse: number[];
}

export async function probe(file: StoredObject): Promise<StoredTable> {
  let opening: Opening = { file, coarse: [] };
  let table = await describe(opening);
  if (table.int96.length > 0) {
    opening = { file, coarse: await beyondNanoseconds({ file, coarse: table.int96 }) };
    table = await describe(opening);
  }
  const { schema, omitted, rows } = table;
  return {
    schema,
    omitted,
    rows,
    read: (wanted, size) => resized(batches(opening, schema, wanted, size), file.name, size),
  };
}

async function describe(opening: Opening): Promise<Omit<Opened, "schema"> & ArrowData> {
  const lease = new Lease();
  try {
    const opened = await lease.open(opening.file, opening.coarse);
    await lease.ask({ close: true });
    return { ...opened, ...decodeArrow(opened.schema) };
  } catch (error) {
    throw notParquet(error, opening.file.name);
  } finally {
    lease.release();
  }
}

/** Reads the coarse columns, and gives those that must stay so. The others can keep their nanoseconds. */
async function beyondNanoseconds(opening: Opening): Promise<number[]> {
  const isBeyond = (column: Column): boolean => {
    const { type, values, length, children = [] } = column;
    if (type.kind !== "timestamp" || type.unit !== "us" || !values) return children.some(isBeyond);
    const times = new BigInt64Array(values.buffer, values.byteOffset, length);
    return times.some(
      (time, row) => (time > NANOSECOND_RANGE || time < -NANOSECOND_RANGE) && isValid(column.validity, row),
    );
  };
  const found = new Set<number>();
  for await (const { columns } of batches(opening, (await describe(opening)).schema, opening.coarse, SCAN_SIZE)) {
    for (const index of opening.coarse) if (!found.has(index) && isBeyond(columns[index] as Column)) found.add(index);
    if (found.size === opening.coarse.length) break;
  }
  return [...found];
}

function notParquet(error: unknown, name: string): Error {
  return unreadable(error, name, "parquet", "a Parquet file");
}

async function* batches(
  opening: Opening,
  schema: Schema,
  wanted: readonly number[],
  size: BatchSize,
): AsyncIterable<BatchData> {
  const lease = new Lease();
  try {
    const { rows, bytes, schema: stored } = await lease.open(opening.file, opening.coarse);
    refuseIntervals(stored, wanted);
    const chosen = projection(schema, wanted);
    const columns = chosen.length < schema.length ? chosen.map((index) => schema[index].name) : undefined;
    const fitting = Math.min(size.batchRows, Math.floor((size.batchBytes * rows) / (bytes + 1)));
    await lease.ask({ start: { chosen, columns, batchSize: Math.max(fitting, FEWEST_ROWS) } });
    const next = (): Promise<Uint8Array | undefined> => ahead(lease.ask({ next: true }));
    const coming = [next(), next(), next(), next()];
    let seen = 0;
    for (let ipc = await coming.shift(); ipc; ipc = await coming.shift()) {
      coming.push(next());
      for (const batch of arrowBatches(ipc)) {
        const placed: BatchData["columns"] = schema.map(() => null);
        for (const [at, index] of chosen.entries()) placed[index] = batch.columns[at];
        seen += batch.rows;
        yield { rows: batch.rows, columns: placed };
      }
    }
    if (seen !== rows) throw new RangeError(`it has ${seen} of its ${rows} rows`);
  } catch (error) {
    throw notParquet(error, opening.file.name);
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
