import { closeSync, mkdtempSync, openSync, readSync, rmSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { offTheClock } from "../../sandbox/port.ts";
import { onDisk } from "../refusal.ts";
import type { DiskQuota } from "./quota.ts";

const MEMORY_BYTES = 8 * 2 ** 20;
const READ_AHEAD = 64 * 1024;

export function writeAll(descriptor: number, bytes: Uint8Array, position: number): void {
  for (let done = 0; done < bytes.length; ) {
    done += writeSync(descriptor, bytes, done, bytes.length - done, position + done);
  }
}

/** Records that are only added to. The latest are in memory, and the rest in a file that has no name. */
export class AppendLog {
  private readonly quota: DiskQuota;
  private tail = new Uint8Array(4096);
  private tailLength = 0;
  private descriptor: number | undefined;
  private spilled = 0;
  /** The part of the file that was read last. */
  private window = new Uint8Array(0);
  private windowStart = 0;
  private windowEnd = 0;

  constructor(quota: DiskQuota) {
    this.quota = quota;
  }

  /** Adds one record made of two pieces, and returns its position. */
  add(first: Uint8Array, second: Uint8Array): number {
    const length = first.length + second.length;
    if (this.tailLength > 0 && this.tailLength + length > MEMORY_BYTES) this.spill();
    const start = this.tailLength;
    if (start + length > this.tail.length) {
      const larger = new Uint8Array(Math.max(start + length, Math.min(2 * this.tail.length, MEMORY_BYTES)));
      larger.set(this.tail.subarray(0, start));
      this.tail = larger;
    }
    this.tail.set(first, start);
    this.tail.set(second, start + first.length);
    this.tailLength += length;
    return this.spilled + start;
  }

  /** A view of one record, good until the next call. */
  read(position: number, length: number): Uint8Array {
    const inTail = position - this.spilled;
    if (inTail >= 0) return this.tail.subarray(inTail, inTail + length);
    if (position < this.windowStart || position + length > this.windowEnd) this.load(position, length);
    return this.window.subarray(position - this.windowStart, position - this.windowStart + length);
  }

  destroy(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.quota.refund(this.spilled);
  }

  private load(position: number, length: number): void {
    // Reading ahead pays only when records are asked for in order.
    const inOrder = position >= this.windowStart && position <= this.windowEnd;
    const size = inOrder ? Math.max(length, READ_AHEAD) : length;
    if (size > this.window.length) this.window = new Uint8Array(size);
    this.windowStart = this.windowEnd = position;
    this.windowEnd += onDisk("read an index", () => readSync(this.file(), this.window, 0, size, position));
  }

  private spill(): void {
    this.quota.charge(this.tailLength);
    const bytes = this.tail.subarray(0, this.tailLength);
    offTheClock(() =>
      onDisk("spill an index to the temporary folder", () => writeAll(this.file(), bytes, this.spilled)),
    );
    this.spilled += this.tailLength;
    this.tailLength = 0;
    if (this.tail.length > MEMORY_BYTES) this.tail = new Uint8Array(MEMORY_BYTES);
  }

  /** Unlinked at once, so that nothing is left however the worker or the process ends. */
  private file(): number {
    if (this.descriptor === undefined) {
      const folder = mkdtempSync(join(tmpdir(), "sluiceway-"));
      this.descriptor = openSync(join(folder, "index"), "wx+", 0o600);
      rmSync(folder, { recursive: true });
    }
    return this.descriptor;
  }
}
