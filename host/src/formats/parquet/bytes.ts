import { closeSync, openSync, readSync } from "node:fs";
import { askHost } from "../../sandbox/port.ts";

/** A footer's length and the magic word end every Parquet file. */
const TRAILER = 8;

/** The thread reads a file with a local `path` itself, and asks the main thread for each `Range` of any other. */
export interface Source {
  size: number;
  path?: string;
}

export type Range = [position: number, length: number];

/** A Parquet file as the library reads it, whose footer can be replaced. */
export class ParquetBytes {
  private readonly descriptor?: number;
  /** The bytes from the file itself, and those that follow them. */
  private stored: number;
  private ending: Uint8Array = new Uint8Array();

  constructor({ size, path }: Source) {
    if (path !== undefined) this.descriptor = openSync(path, "r");
    this.stored = size;
  }

  /** The library asks a Blob for no more than this, and Node's own file Blob gets sizes over 4 GiB wrong. */
  get blob(): Blob {
    const slice = (start: number, end: number) => ({ arrayBuffer: async () => this.range(start, end) });
    return { size: this.stored + this.ending.length, slice } as Blob;
  }

  /** The footer with its trailer, of a file that the library has opened. */
  footer(): ArrayBuffer {
    const end = this.stored + this.ending.length;
    const length = new DataView(this.range(end - TRAILER, end)).getUint32(0, true);
    return this.range(end - TRAILER - length, end);
  }

  /** Changes the footer's Thrift bytes. */
  editFooter(edit: (thrift: Uint8Array) => Uint8Array): void {
    const old = new Uint8Array(this.footer());
    const thrift = edit(old.subarray(0, -TRAILER));
    const ending = Buffer.concat([thrift, old.subarray(-TRAILER)]);
    ending.writeUInt32LE(thrift.length, thrift.length);
    this.stored += this.ending.length - old.length;
    this.ending = ending;
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
  }

  range(start: number, end: number): ArrayBuffer {
    const bytes = new Uint8Array(end - start);
    const own = Math.max(0, Math.min(end, this.stored) - start);
    const size = this.fill(bytes, [start, own]);
    if (size < own) return bytes.buffer.slice(0, size);
    bytes.set(this.ending.subarray(start + own - this.stored, Math.max(0, end - this.stored)), own);
    return bytes.buffer;
  }

  private fill(bytes: Uint8Array, range: Range): number {
    if (this.descriptor !== undefined) return readSync(this.descriptor, bytes, 0, range[1], range[0]);
    const got = askHost(range) as Uint8Array;
    bytes.set(got);
    return got.length;
  }
}
