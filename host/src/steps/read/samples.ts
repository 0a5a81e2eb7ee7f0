// A file whose delivered bytes have changed is either a new file under an old name, to be read whole, or the
// old one edited, whose rows must not come twice. Checksums of a few of its records tell which.

import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { crc32 } from "node:zlib";
import { sliceBatch } from "../../batch/select.ts";
import type { BatchData } from "../../batch/types.ts";
import { columnToValues } from "../../batch/values.ts";
import type { Input } from "./input.ts";
import { Prefix } from "./prefix.ts";

const LONGEST_SAMPLE = 256;
const SAMPLED_BYTES = 8192;
const LINES_AT_EACH_END = 4;
/** A line that stands for a record. An indented one, or a lone bracket, is a part of one. */
const RECORD_LINE = /^(?=\S).*[\w\x80-\xff]/;

/** Each is a length and a checksum. There is none where no record was delivered. */
export interface Samples {
  first?: [number, number];
  /** From near its start and its end. */
  lines?: [number, number][];
  /** The first row, in a format whose bytes say nothing of its rows. */
  row?: number;
}

/** `start` is where the records begin. */
export function sampleBytes({ head, tail, length }: Prefix, start: number): Samples | undefined {
  if (length <= start) return {};
  if (head.length <= start) return undefined;
  const opening = head.toString("latin1", start, start + LONGEST_SAMPLE);
  const [line] = opening.match(/^.*[\r\n]/) ?? [""];
  const records = length - start;
  const leading = linesOf(head.subarray(start, start + SAMPLED_BYTES)).slice(
    0,
    records > SAMPLED_BYTES ? -1 : undefined,
  );
  const trailing = linesOf(tail.subarray(-records)).slice(records > tail.length ? 1 : 0);
  const lines = [leading, trailing.reverse()].flatMap((all) =>
    all.filter((text) => RECORD_LINE.test(text)).slice(0, LINES_AT_EACH_END),
  );
  return {
    // A JSON array that has grown has lost its closing bracket.
    first: sampleOf(RECORD_LINE.test(line) && !line.startsWith("[") ? line : opening.replace(/[\s\]]+$/, "")),
    lines: [...new Set(lines)].map(sampleOf),
  };
}

export function sampleRow(batch: BatchData): number {
  const values = sliceBatch(batch, 0, 1).columns.map((column) => column && columnToValues(column));
  return crc32(JSON.stringify(values, (_, value) => (typeof value === "bigint" ? `${value}` : value)));
}

/** Whether the input begins with the first record, or has one of the others anywhere. */
export async function hasSampled(input: Input, start: number, { first, lines }: Samples): Promise<boolean> {
  const isSample = (text: string, [length, sum]: [number, number]): boolean =>
    length > 0 && text.length === length && sampleOf(text)[1] === sum;
  if (first) {
    const { head } = await new Prefix(input).extend(start + first[0]);
    if (isSample(head.toString("latin1", start), first)) return true;
  }
  if (!lines?.length) return false;
  const text = Readable.from(input.bytesFrom(start), { objectMode: false }).setEncoding("latin1");
  try {
    for await (const line of createInterface(text)) if (lines.some((sample) => isSample(line, sample))) return true;
    return false;
  } finally {
    text.destroy();
  }
}

function sampleOf(text: string): [number, number] {
  return [text.length, crc32(Buffer.from(text, "latin1"))];
}

function linesOf(bytes: Buffer): string[] {
  return bytes.toString("latin1").split(/[\r\n]+/);
}
