import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { afterAll } from "vitest";
import { Batch } from "../../host/src/batch/batch.ts";
import { sliceBatch } from "../../host/src/batch/select.ts";
import type { Properties } from "../../host/src/contract/documents.ts";
import { HOST_FORMATS } from "../../host/src/formats/index.ts";
import { localObject } from "../../host/src/store/local-object.ts";

export const folder = mkdtempSync(join(tmpdir(), "sluiceway-tables-"));
afterAll(() => rmSync(folder, { recursive: true }));

export function codecOf(name: string) {
  const [format] = HOST_FORMATS.filter(({ extensions }) => extensions.includes(extname(name).slice(1)));
  return format.load();
}

export function save(name: string, bytes: Uint8Array | string) {
  writeFileSync(join(folder, name), bytes);
  return join(folder, name);
}

export async function writeTable(name: string, batch: Batch, properties: Properties = {}, step = 7) {
  const chunks: Uint8Array[] = [];
  const write = async (bytes: Uint8Array) => void chunks.push(bytes);
  const writer = await (await codecOf(name)).writer(batch.schema, properties, { file: name, write });
  try {
    for (let start = 0; start < batch.length; start += step)
      await writer.add(sliceBatch(batch.data, start, start + step));
    await writer.end();
  } finally {
    await writer.close();
  }
  return save(name, Buffer.concat(chunks));
}

export async function readTable(path: string, properties: Properties = {}, wanted?: number[]) {
  const table = await (await codecOf(path)).probe(localObject(path, path), properties);
  const size = { batchRows: 1000, batchBytes: 1 << 18 };
  const batches = [];
  for await (const batch of table.read(wanted ?? [...table.schema.keys()], size)) batches.push(batch);
  return { ...table, batches, rows: batches.flatMap((batch) => new Batch(table.schema, batch).toRows()) };
}
