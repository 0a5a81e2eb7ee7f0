// What goes into one output file, for each family of formats.
import { rm } from "node:fs/promises";
import type { BatchData } from "../../batch/types.ts";
import type { TableWriter } from "../../formats/index.ts";
import { Spool } from "../../step-api/spool.ts";
import type { SharedEnd } from "../../store/shared-end.ts";
import type { Upload } from "../../store/store.ts";

export interface Content<Piece> {
  /** Bytes so far, to roll by. */
  readonly size: number;
  add(piece: Piece): Promise<void>;
  /** Writes the start of the file, and lets workers add the rest. */
  share?(end: SharedEnd): Promise<void>;
  /** Makes what was added durable, and returns a number to resume from. */
  checkpoint(): Promise<number>;
  /** Writes the end of the file. */
  end(): Promise<void>;
  /** Lets go of any file descriptor until it is next needed. */
  pause?(): Promise<void>;
  /** With `done`, no checkpoint needs what it kept. */
  close(done: boolean): Promise<void>;
}

/** The bytes around an exporter's batches. */
export interface Frame {
  head: Uint8Array[];
  separator: Uint8Array[];
  foot: Uint8Array[];
}

export interface Bytes {
  bytes: Uint8Array;
  /** They are rows, so a separator goes between them and any before. */
  rows: boolean;
}

/** Bytes that only need appending. Its checkpoint is 1 once it has rows. */
export class ByteContent implements Content<Bytes> {
  private started: boolean;
  private hasRows: boolean;

  constructor(
    private readonly output: Upload,
    private readonly frame: Frame,
    saved?: number,
  ) {
    this.started = saved !== undefined;
    this.hasRows = saved === 1;
  }

  get size(): number {
    return this.output.length;
  }

  async add({ bytes, rows }: Bytes): Promise<void> {
    await this.write(rows && this.hasRows ? [...this.frame.separator, bytes] : [bytes]);
    this.hasRows ||= rows;
  }

  async share(end: SharedEnd): Promise<void> {
    await this.write([]);
    await this.output.share?.(end);
  }

  async checkpoint(): Promise<number> {
    await this.write([]);
    await this.output.sync();
    return Number(this.hasRows);
  }

  end(): Promise<void> {
    return this.write(this.frame.foot);
  }

  async close(): Promise<void> {}

  private async write(pieces: Uint8Array[]): Promise<void> {
    const all = this.started ? pieces : [...this.frame.head, ...pieces];
    this.started = true;
    for (const piece of all) await this.output.append(piece);
  }
}

/** A format that a library writes. It cannot be appended to, so a run with checkpoints stages the batches until the end. */
export class TableContent implements Content<BatchData> {
  private writer?: TableWriter;

  private constructor(
    private readonly output: Upload,
    private readonly start: () => Promise<TableWriter>,
    /** Picks the columns that the file holds. Batches are staged with all of theirs. */
    private readonly stored: (columns: BatchData["columns"]) => BatchData["columns"],
    private readonly staged?: Spool,
  ) {}

  static async open(
    output: Upload,
    start: () => Promise<TableWriter>,
    stored: TableContent["stored"],
    stage?: string,
    saved?: number,
  ): Promise<TableContent> {
    return new TableContent(output, start, stored, stage === undefined ? undefined : await Spool.open(stage, saved));
  }

  get size(): number {
    return (this.staged ?? this.output).length;
  }

  async add(batch: BatchData): Promise<void> {
    await (this.staged ? this.staged.append(batch) : this.write(batch));
  }

  async checkpoint(): Promise<number> {
    return (await this.staged?.sync()) ?? 0;
  }

  async end(): Promise<void> {
    const writer = await this.started();
    for await (const batch of this.staged?.batches() ?? []) await this.write(batch);
    await writer.end();
  }

  async pause(): Promise<void> {
    await this.staged?.close();
  }

  async close(done: boolean): Promise<void> {
    await this.writer?.close();
    await this.staged?.close();
    if (done && this.staged) await rm(this.staged.path, { force: true });
  }

  private async write(batch: BatchData): Promise<void> {
    await (await this.started()).add({ ...batch, columns: this.stored(batch.columns) });
  }

  private async started(): Promise<TableWriter> {
    this.writer ??= await this.start();
    return this.writer;
  }
}
