import { basename } from "node:path";
import type { BatchData, Field } from "../../batch/types.ts";
import { columnFromValues } from "../../batch/values.ts";
import type { Properties } from "../../contract/documents.ts";
import { SluicewayError, usageError } from "../../support/errors.ts";
import type { CastSpec } from "../caster.ts";
import type { TableFormat } from "../formats/index.ts";
import { align } from "./alignment.ts";
import { Input } from "./input.ts";
import type { Listed } from "./listing.ts";
import type { Pass, Reader, Table } from "./reader.ts";

type Batches = (table: Table, wanted: number[]) => AsyncIterable<BatchData> | Iterable<BatchData>;

/** Reads files through one of the host's own formats, such as Parquet. */
export async function tableReader(format: TableFormat, properties: Properties, scratch: () => string): Promise<Reader> {
  const module = await format.load();
  return {
    async probe(file) {
      const input = new Input(file);
      const { schema, tables } = await module.probe(await input.seekable(scratch), properties).catch(blameFile(input));
      return { input, columns: [...schema], found: tables && { tables } };
    },
    pass: (_, cast) =>
      batchPass(cast, async function* ({ input }, wanted) {
        try {
          yield* module.read(await input.seekable(scratch), properties, wanted);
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
  async probe(file) {
    if (!file?.stats.isFile()) throw usageError("not-a-file", "`whole-file` reads regular files only.", { property: "path" });
    return { input: new Input(file), columns: FILE_FACTS };
  },
  pass: (_, cast) =>
    batchPass(cast, function* ({ input }, wanted) {
      const { path, stats } = input.file as Listed;
      const facts = [path, basename(path), input.name, BigInt(stats.size), stats.mtime];
      yield { rows: 1, columns: wanted.map((index) => columnFromValues(FILE_FACTS[index].type, [facts[index]])) };
    }),
};

function batchPass(cast: CastSpec, batches: Batches): Pass {
  let sent = 0;
  return {
    operator: { operator: "cast", spec: cast, mode: "stateless" },
    async *parcels(table, alignment, _, resume) {
      const { name } = table.input;
      let [count, firstLine] = [0, 1];
      for await (const { rows, columns, origin } of batches(table, alignment.wanted)) {
        sent = ++count;
        if (count > ((resume as number | undefined) ?? 0)) {
          yield [{ rows, columns: align(alignment, name, rows, columns), origin: { firstLine, ...origin, file: name } }, 0];
        }
        firstLine += rows;
      }
    },
    position: () => sent,
  };
}

function blameFile(input: Input): (error: unknown) => never {
  return (error) => {
    throw error instanceof SluicewayError ? new SluicewayError([{ ...error.problems[0], file: input.name }]) : error;
  };
}
