// The record batches of a fetch, as a consumer with `read_committed` sees them. The driver's own decoder loses
// records around an empty abort, and reads neither Java's snappy framing nor, on Node 20, zstd.
import { decompress as decompressZstd } from "fzstd";
import { asBuffer } from "../../batch/layout.ts";
import { runError } from "../../support/errors.ts";
import type { Driver } from "./cluster.ts";

/** Where the fields of a batch's header begin. */
const AT = {
  length: 8,
  magic: 16,
  crc: 17,
  attributes: 21,
  lastDelta: 23,
  firstTime: 27,
  maxTime: 35,
  producer: 43,
  count: 57,
  records: 61,
};
const LENGTH_END = 12;
const [CODEC, LOG_APPEND_TIME, TRANSACTIONAL, CONTROL] = [0b111, 1 << 3, 1 << 4, 1 << 5];
const CODECS = ["none", "gzip", "snappy", "lz4", "zstd"] as const;
const XERIAL_MAGIC = Buffer.from("\x82SNAPPY\0", "latin1");
const XERIAL_HEADER = 16;

export interface KafkaRecord {
  offset: number;
  /** Milliseconds since 1970, or -1. */
  timestamp: number;
  key?: Buffer;
  value?: Buffer;
}

export interface AbortedTransaction {
  producer: bigint;
  firstOffset: number;
}

/** The committed records at or after `from`, and the offset to fetch next. The last batch may be cut short. */
export function committedRecords(
  driver: Driver,
  bytes: Buffer,
  aborted: AbortedTransaction[],
  from: number,
): { records: KafkaRecord[]; next: number } {
  const upcoming = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset);
  const aborting = new Set<bigint>();
  const records: KafkaRecord[] = [];
  let next = from;
  for (let start = 0; start + LENGTH_END <= bytes.length; ) {
    const end = start + LENGTH_END + bytes.readUInt32BE(start + AT.length);
    if (end > bytes.length) break;
    const batch = bytes.subarray(start, end);
    const base = Number(batch.readBigInt64BE());
    start = end;
    try {
      if (batch[AT.magic] !== 2) throw new Error("they are in a format from before Kafka 0.11");
      if (driver.crc32c(batch.subarray(AT.attributes)) !== batch.readUInt32BE(AT.crc))
        throw new Error("their checksum is wrong");
      const [attributes, producer] = [batch.readInt16BE(AT.attributes), batch.readBigInt64BE(AT.producer)];
      const last = base + batch.readInt32BE(AT.lastDelta);
      for (let due = upcoming.at(-1); due && due.firstOffset <= last; due = upcoming.at(-1)) {
        aborting.add(due.producer);
        upcoming.pop();
      }
      if (attributes & CONTROL) aborting.delete(producer);
      else if (!(attributes & TRANSACTIONAL && aborting.has(producer))) readRecords(driver, batch, from, records);
      next = Math.max(next, last + 1);
    } catch (error) {
      throw runError("kafka-damaged", `the records from this offset cannot be read: ${(error as Error).message}.`, {
        line: base,
      });
    }
  }
  return { records, next };
}

function readRecords(driver: Driver, batch: Buffer, from: number, records: KafkaRecord[]): void {
  const count = batch.readInt32BE(AT.count);
  // Compaction leaves batches with no records, and nothing to decompress.
  if (count === 0) return;
  const [base, attributes] = [Number(batch.readBigInt64BE()), batch.readInt16BE(AT.attributes)];
  const stamped = (attributes & LOG_APPEND_TIME) !== 0;
  const time = Number(batch.readBigInt64BE(stamped ? AT.maxTime : AT.firstTime));
  const bytes = decompress(driver, attributes & CODEC, batch.subarray(AT.records));
  let at = 0;
  /** Zigzag, without bit operations, as a time can take more than 32 bits. */
  const varint = (): number => {
    let value = 0;
    for (let weight = 1; ; weight *= 128) {
      if (at >= bytes.length) throw new Error("they end too soon");
      const byte = bytes[at++];
      value += (byte & 0x7f) * weight;
      if (byte < 0x80) return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
    }
  };
  const field = (): Buffer | undefined => {
    const length = varint();
    if (length < 0) return undefined;
    at += length;
    return bytes.subarray(at - length, at);
  };
  for (let index = 0; index < count; index++) {
    const end = varint() + at;
    at++;
    const [delta, offset, key, value] = [varint(), base + varint(), field(), field()];
    if (!(at <= end && end <= bytes.length)) throw new Error("their lengths do not add up");
    if (offset >= from) records.push({ offset, timestamp: stamped ? time : time + delta, key, value });
    at = end;
  }
}

function decompress({ compressionsAlgorithms }: Driver, codec: number, bytes: Buffer): Buffer {
  const name = CODECS[codec];
  if (name === undefined) throw new Error("their compression is unknown");
  if (name === "zstd") return asBuffer(decompressZstd(bytes));
  const block = (compressed: Buffer): Buffer => asBuffer(compressionsAlgorithms[name].decompressSync(compressed));
  if (name !== "snappy" || !bytes.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return block(bytes);
  // Java writes a header, and then blocks that each follow their length. Other clients write one bare block.
  const blocks: Buffer[] = [];
  for (let at = XERIAL_HEADER; at < bytes.length; at += 4 + bytes.readUInt32BE(at))
    blocks.push(block(bytes.subarray(at + 4, at + 4 + bytes.readUInt32BE(at))));
  return Buffer.concat(blocks);
}
