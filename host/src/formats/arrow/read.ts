import { tableFromIPC } from "@uwdata/flechette";
import { arrowBatches, decodeArrow } from "../../batch/arrow/decode.ts";
import { tableBytes } from "../../batch/arrow/encode.ts";
import {
  Footer,
  footerBytes,
  MAGIC,
  type MessageHead,
  PREFIX_BYTES,
  readMessageHead,
  readPrefix,
  TRAILER_BYTES,
} from "../../batch/arrow/framing.ts";
import { LARGEST_BUFFER } from "../../batch/layout.ts";
import type { BatchData } from "../../batch/types.ts";
import type { RangeReader, StoredObject } from "../../store/store.ts";
import type { StoredTable } from "../format.ts";
import { resized, unreadable } from "../stored.ts";

/** Record batches are decoded this much at a time, or as much as their dictionaries, which are decoded each time. */
const GROUP_BYTES = 1 << 20;

interface Message extends Pick<MessageHead, "kind" | "id" | "isDelta"> {
  bytes: Uint8Array;
}

export async function probe(file: StoredObject): Promise<StoredTable> {
  try {
    for await (const { bytes } of messages(file)) {
      const { schema, omitted } = decodeArrow(bytes);
      return { schema, omitted, read: (wanted, size) => resized(batches(file, wanted), file.name, size) };
    }
    throw new RangeError("it has no schema");
  } catch (error) {
    throw notArrow(error, file);
  }
}

function notArrow(error: unknown, { name }: StoredObject): Error {
  return unreadable(error, name, "arrow", "an Arrow IPC file or stream");
}

async function* batches(file: StoredObject, wanted: readonly number[]): AsyncIterable<BatchData> {
  let context: Message[] = [];
  let records: Uint8Array[] = [];
  let owed = GROUP_BYTES;
  const decode = (): Iterable<BatchData> => {
    const group = [...context.map(({ bytes }) => bytes), ...records];
    const decoded = records.length > 0 ? arrowBatches(group, wanted) : [];
    records = [];
    owed = context.reduce((sum, { bytes }) => sum + bytes.length, GROUP_BYTES);
    return decoded;
  };
  try {
    for await (const message of messages(file)) {
      if (message.kind === "record") {
        records.push(message.bytes);
        owed -= message.bytes.length;
        if (owed <= 0) yield* decode();
        continue;
      }
      yield* decode();
      if (!message.isDelta) context = context.filter(({ kind, id }) => kind === "schema" || id !== message.id);
      context.push(message);
    }
    yield* decode();
  } catch (error) {
    throw notArrow(error, file);
  }
}

/** The schema, then the dictionaries and record batches. */
async function* messages(file: StoredObject): AsyncIterable<Message> {
  const reader = file.open();
  try {
    const source = new Source(reader, file.size);
    const isFile = MAGIC.equals(await source.bytes(0, MAGIC.length));
    yield* isFile ? fileMessages(source) : streamMessages(source);
  } finally {
    reader.close();
  }
}

async function* streamMessages(source: Source): AsyncIterable<Message> {
  for (let at = 0; at < source.size; ) {
    const message = await source.message(at);
    if (!message) {
      if (at + PREFIX_BYTES < source.size) throw new RangeError("bytes follow the end of the stream");
      return;
    }
    yield message;
    at += message.bytes.length;
  }
}

/** Only the footer is to be relied on: some writers leave the stream before it without a valid schema. */
async function* fileMessages(source: Source): AsyncIterable<Message> {
  const trailer = await source.bytes(source.size - TRAILER_BYTES, TRAILER_BYTES);
  if (MAGIC.compare(trailer, 4, TRAILER_BYTES, 0, 6) !== 0) throw new RangeError("it ends too soon");
  const endBytes = footerBytes(trailer) + TRAILER_BYTES;
  const end = await source.bytes(source.size - endBytes, endBytes);
  const footer = new Footer(end);
  const offsets = [...footer.takeOffsets("dictionary"), ...footer.takeOffsets("record")];
  const empty = tableFromIPC(Buffer.concat([MAGIC, end]));
  if (empty.schema.endianness) throw new RangeError("it is big-endian");
  yield { kind: "schema", id: 0n, isDelta: false, bytes: tableBytes(empty, "stream") };
  for (const offset of offsets) {
    const message = await source.message(offset);
    if (!message) throw new RangeError("a record batch is missing");
    yield message;
  }
}

class Source {
  constructor(
    private readonly reader: RangeReader,
    readonly size: number,
  ) {}

  async bytes(at: number, length: number): Promise<Uint8Array> {
    if (!(at >= 0 && length >= 0 && at + length <= this.size)) throw new RangeError("it ends too soon");
    if (length > LARGEST_BUFFER) throw new RangeError("a record batch is larger than 2 GiB");
    const bytes = await this.reader.read(at, length);
    if (bytes.length < length) throw new RangeError("it ends too soon");
    return bytes;
  }

  /** Undefined at the end of a stream. */
  async message(at: number): Promise<Message | undefined> {
    const [prefixBytes, headBytes] = readPrefix(await this.bytes(at, Math.min(PREFIX_BYTES, this.size - at)));
    if (headBytes === 0) return undefined;
    const head = readMessageHead(await this.bytes(at + prefixBytes, headBytes));
    return { ...head, bytes: await this.bytes(at, prefixBytes + headBytes + head.bodyBytes) };
  }
}
