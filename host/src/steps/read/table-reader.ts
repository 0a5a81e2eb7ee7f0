import type { Stats } from "node:fs";
import { basename } from "node:path";
import { sliceBatch } from "../../batch/select.ts";
import type { Field } from "../../batch/types.ts";
import { columnFromValues } from "../../batch/values.ts";
import type { Properties } from "../../contract/documents.ts";
import type { BatchSize } from "../../formats/format.ts";
import type { HostFormat, StoredBatch, StoredTable } from "../../formats/index.ts";
import { align } from "../../step-api/alignment.ts";
import type { CastSpec } from "../../step-api/caster.ts";
import { SluicewayError, usageError } from "../../support/errors.ts";
import { Input } from "./input.ts";
import type { Pass, Reader, Table } from "./reader.ts";

type Batches<Own> = (
  table: Own,
  wanted: number[],
  size: BatchSize,
) => AsyncIterable<StoredBatch> | Iterable<StoredBatch>;

/** Reads files through one of the host's own formats, such as Parquet. */
export async function tableReader(
  format: HostFormat,
  properties: Properties,
  scratch: () => string,
): Promise<Reader<Table & { stored: StoredTable }>> {
  const codec = await format.load();
  return {
    input: (file) => new Input(file),
    async probe(file) {
      const input = new Input(file);
      const stored = await codec.probe(await input.seekable(scratch), properties).catch(blameFile(input));
      const { schema, omitted, rows, tables, found } = stored;
      return { input, stored, omitted, rows, columns: [...schema], found: { ...found, ...(tables && { tables }) } };
    },
    pass: (_, cast) =>
      batchPass(cast, async function* ({ input, stored }, wanted, size) {
        try {
          yield* stored.read(wanted, size);
        } catch (error) {
          blameFile(input)(error);
        }
      }),
  };
}

const FILE_FACTS: Field[] = [
  { name: "file", type: { kind: "file" } },
  { name: "name", type: { kind: "text" } },
  { name: "path", type: { kind: "text" } },
  { name: "size", type: { kind: "int64" } },
  { name: "modified", type: { kind: "timestamp", unit: "ms", zone: "UTC" } },
];

/** A row for each file: facts about it, and a handle with which a plugin can read it. */
export const wholeFileReader: Reader = {
  input: (file) => new Input(file),
  async probe(file) {
    const input = new Input(file);
    if (!file.local) throw usageError("not-a-file", "`whole-file` reads regular files only.", { property: "path" });
    return { input, columns: FILE_FACTS };
  },
  pass: (_, cast) =>
    batchPass(cast, function* ({ input }) {
      const { path, size, local } = input.file;
      const facts = [path, basename(path), input.name, BigInt(size), (local as Stats).mtime];
      yield { rows: 1, columns: FILE_FACTS.map(({ type }, index) => columnFromValues(type, [facts[index]])) };
    }),
};

function batchPass<Own extends Table & { rows?: number }>(cast: CastSpec, batches: Batches<Own>): Pass<Own> {
  // Counted in rows, since a run may resume with another batch size.
  let sent = 0;
  return {
    operator: { operator: "cast", spec: cast, mode: "stateless" },
    async *payloads(table, alignment, { batchRows, batchBytes }, range) {
      const { name, file } = table.input;
      const skip = range?.resume as number | undefined;
      let done = 0;
      for await (const whole of batches(table, alignment.wanted, { batchRows, batchBytes })) {
        table.input.assertUnchanged();
        const before = done;
        done += whole.rows;
        if (skip !== undefined && done <= skip) continue;
        const batch = skip !== undefined && before < skip ? sliceBatch(whole, skip - before, whole.rows) : whole;
        sent = done;
        const columns = align(
          alignment,
          name,
          batch.rows,
          alignment.wanted.map((index) => batch.columns[index]),
        );
        const origin = { firstLine: 1, ...batch.origin, file: name };
        yield [{ ...batch, columns, origin }, table.rows ? (done / table.rows) * file.size : 0];
      }
    },
    position: () => sent,
  };
}

function blameFile(input: Input): (error: unknown) => never {
  return (error) => {
    // A file that was replaced under its reader looks damaged.
    input.assertUnchanged();
    throw error instanceof SluicewayError ? new SluicewayError([{ ...error.problems[0], file: input.name }]) : error;
  };
}
