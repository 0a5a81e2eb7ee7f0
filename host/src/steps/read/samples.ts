// A file whose delivered bytes have changed is either a new file under an old name, to be read whole, or the
// old one edited, whose rows must not come twice. Digests of its first and last record tell which.

import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { crc32 } from "node:zlib";
import { sliceBatch } from "../../batch/select.ts";
import type { BatchData } from "../../batch/types.ts";
import { columnToValues } from "../../batch/values.ts";
import type { Input } from "./input.ts";
import { Prefix } from "./prefix.ts";

const LONGEST_SAMPLE = 256;
/** A line that stands for a record. An indented one, or a lone bracket, is a part of one. */
const RECORD_LINE = /^(?=\S).*[\w\x80-\xff]/;

/** Each is a length and a checksum. There is none where no record was delivered. */
export interface Samples {
  first?: [number, number];
  last?: [number, number];
  /** The first row, in a format whose bytes say nothing of its rows. */
  row?: number;
}

/** `start` is where the records begin. */
export function sampleBytes({ head, tail, length }: Prefix, start: number): Samples | undefined {
  if (length <= start) return {};
  if (head.length <= start) return undefined;
  const opening = head.toString("latin1", start, start + LONGEST_SAMPLE);
  const [line] = opening.match(/^.*[\r\n]/) ?? [""];
  const lines = tail.toString("latin1", Math.max(0, tail.length - length + start)).split(/[\r\n]+/);
  const last = lines.slice(length - start > tail.length ? 1 : 0).findLast((text) => text !== "") ?? "";
  return {
    // A JSON array that has grown has lost its closing bracket.
    first: sampleOf(RECORD_LINE.test(line) && !line.startsWith("[") ? line : opening.replace(/[\s\]]+$/, "")),
    last: RECORD_LINE.test(last) ? sampleOf(last) : undefined,
  };
}

export function sampleRow(batch: BatchData): number {
  const values = sliceBatch(batch, 0, 1).columns.map((column) => column && columnToValues(column));
  return crc32(JSON.stringify(values, (_, value) => (typeof value === "bigint" ? `${value}` : value)));
}

/** Whether the input begins with the first record, or has the last one anywhere. */
export async function hasSampled(input: Input, start: number, { first, last }: Samples): Promise<boolean> {
  const isSample = (text: string, [length, sum]: [number, number]): boolean =>
    length > 0 && text.length === length && sampleOf(text)[1] === sum;
  if (first) {
    const { head } = await new Prefix(input).extend(start + first[0]);
    if (isSample(head.toString("latin1", start), first)) return true;
  }
  if (!last) return false;
  const text = Readable.from(input.bytesFrom(start), { objectMode: false }).setEncoding("latin1");
  try {
    for await (const line of createInterface(text)) if (isSample(line, last)) return true;
    return false;
  } finally {
    text.destroy();
  }
}

function sampleOf(text: string): [number, number] {
  return [text.length, crc32(Buffer.from(text, "latin1"))];
}
