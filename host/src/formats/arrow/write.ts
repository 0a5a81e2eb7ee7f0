import { encodeArrow } from "../../batch/arrow/encode.ts";
import { type Block, Footer, footerBytes, MAGIC, PREFIX_BYTES, TRAILER_BYTES } from "../../batch/arrow/framing.ts";
import { asDataView } from "../../batch/layout.ts";
import { concatBatches, nullColumn } from "../../batch/select.ts";
import type { Schema } from "../../batch/types.ts";
import type { Properties } from "../../contract/documents.ts";
import type { Output, TableWriter } from "../format.ts";
import { Backlog } from "../stored.ts";

const RECORD_BYTES = 512 << 10;

export async function writer(schema: Schema, properties: Properties, output: Output): Promise<TableWriter> {
  const isStream = properties.stream ?? /\.arrows$/i.test(output.file);
  // Each batch is encoded as a stream of its own, from between whose schema and end its message is cut.
  const empty = encodeArrow(schema, [], "stream", output.omitted);
  const schemaBytes = empty.length - PREFIX_BYTES;
  const backlog = new Backlog(RECORD_BYTES);
  const blocks: Block[] = [];
  let offset = 0;

  const write = async (bytes: Uint8Array): Promise<void> => {
    offset += bytes.length;
    await output.write(bytes);
  };
  const flush = async (): Promise<void> => {
    const batch = concatBatches(backlog.take());
    if (batch.rows === 0) return;
    const message = encodeArrow(schema, [batch], "stream", output.omitted).subarray(schemaBytes, -PREFIX_BYTES);
    const headBytes = PREFIX_BYTES + asDataView(message).getInt32(4, true);
    if (!isStream) blocks.push({ offset, headBytes, bodyBytes: message.length - headBytes });
    await write(message);
  };

  if (!isStream) await write(MAGIC);
  await write(empty.subarray(0, schemaBytes));
  return {
    async add(batch) {
      if (backlog.add(batch)) await flush();
    },
    async end() {
      await flush();
      await write(empty.subarray(schemaBytes));
      if (!isStream) await write(fileEnd(schema, blocks, output.omitted));
    },
    async close() {},
  };
}

/** The footer of a file of as many empty batches, pointed at the real ones. */
function fileEnd(schema: Schema, blocks: readonly Block[], omitted?: Schema): Uint8Array {
  const nothing = { rows: 0, columns: schema.map(({ type }) => nullColumn(type, 0)) };
  const file = encodeArrow(schema, new Array(blocks.length).fill(nothing), "file", omitted);
  const end = file.subarray(-(footerBytes(file) + TRAILER_BYTES));
  new Footer(end).setRecords(blocks);
  return end;
}
