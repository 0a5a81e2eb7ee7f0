import { PassThrough } from "node:stream";
import { pipeline } from "node:stream/promises";
import { ZipFile } from "yazl";
import type { Output } from "../format.ts";
import { SHEET_PART } from "./parts.ts";

/** A fixed time, so that the same rows give the same bytes. */
const ZIP_OPTIONS = { mtime: new Date(1980, 0, 1), forceDosTimestamp: true, compressionLevel: 3 };

/** A zip whose last part is written bit by bit, as fast as the output takes it. */
export class ZipSheet {
  private readonly sheet = new PassThrough();
  private readonly abort = new AbortController();
  private readonly done: Promise<void>;
  private readonly settled: Promise<unknown>;
  private onFailure: ((error: unknown) => void) | undefined;

  constructor(parts: [string, string][], output: Output) {
    const zip = new ZipFile();
    for (const [name, xml] of parts) zip.addBuffer(Buffer.from(xml), name, ZIP_OPTIONS);
    zip.addReadStream(this.sheet, SHEET_PART, ZIP_OPTIONS);
    zip.end();
    const drain = async (chunks: AsyncIterable<string | Buffer>): Promise<void> => {
      for await (const chunk of chunks) await output.write(chunk as Buffer);
    };
    this.done = pipeline(zip.outputStream, drain, { signal: this.abort.signal });
    this.settled = this.done.catch((error) => {
      this.onFailure?.(error);
      this.sheet.destroy();
    });
  }

  async write(xml: string): Promise<void> {
    if (this.sheet.destroyed) return this.done;
    await new Promise((resolve, reject) => {
      this.onFailure = reject;
      this.sheet.write(xml, resolve);
    });
  }

  async end(xml: string): Promise<void> {
    this.sheet.end(xml);
    await this.done;
  }

  async close(): Promise<void> {
    this.abort.abort();
    await this.settled;
  }
}
