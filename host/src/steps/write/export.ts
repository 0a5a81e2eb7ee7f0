import type { BatchData } from "../../batch/types.ts";
import { readReply } from "../../contract/read.ts";
import { Guest } from "../../plugin-adapter/guest.ts";
import { blame, PluginOperator, type PluginSpec } from "../../plugin-adapter/operator.ts";
import { badReply } from "../../plugin-adapter/replies.ts";
import type { Operator, OperatorContext } from "../../step-api/operator.ts";
import type { Emitter } from "../../step-api/payload.ts";
import { SharedEnd } from "../../store/shared-end.ts";
import { BufferPool } from "../../support/buffer-pool.ts";
import { type Packing, packer } from "./packing.ts";
import { type Partitioning, partitions } from "./partitions.ts";

export interface ExportSpec extends PluginSpec, Packing {
  partitioning: Partitioning;
  separator?: Uint8Array;
  /** Set when all rows go into one file, with nothing between them. */
  shared?: { end: SharedArrayBuffer; file: string };
}

/** What an exported block is. Every file gets the `head` and `foot`; `tail` is the end of a stateful exporter's one file. */
export interface ExportNote {
  role: "head" | "separator" | "rows" | "foot" | "tail";
  partition?: string;
}

/** The host holds a stateless exporter's foot for the whole run. */
const MOST_FOOT_PIECES = 8;

type Pack = Awaited<ReturnType<typeof packer>>;

export async function createExporter(spec: ExportSpec, context: OperatorContext): Promise<Operator> {
  return new ExportOperator(await Guest.load(spec.guest, context), spec, await packer(spec), context);
}

class ExportOperator extends PluginOperator<ExportSpec> {
  private readonly bufferPool = new BufferPool();
  private readonly end = this.spec.shared && new SharedEnd(this.spec.shared.end);
  private resumed = false;

  constructor(
    guest: Guest,
    spec: ExportSpec,
    private readonly pack: Pack,
    private readonly context: OperatorContext,
  ) {
    super(guest, spec);
  }

  start(emitter: Emitter): void {
    const { separator, keepsState } = this.spec;
    if (separator) this.send(emitter, separator, { role: "separator" });
    if (this.resumed) return;
    this.send(
      emitter,
      this.guarded(() => this.guest.call("exporter", "start")),
      { role: "head" },
    );
    if (keepsState) return;
    for (let pieces = 0; this.ending(emitter, "foot"); pieces++) {
      if (pieces < MOST_FOOT_PIECES) continue;
      throw blame(
        badReply(`the end of a file with no rows may have ${MOST_FOOT_PIECES} pieces at most`),
        this.spec.guest.plugin,
      );
    }
    // That instance has finished a file, so the rows go to a fresh one.
    this.guest.close();
  }

  process(batch: BatchData, emitter: Emitter): void {
    const offer = this.feeder.offer(emitter.input, batch);
    for (const [partition, rows] of partitions(this.spec.partitioning, batch, offer.rejections.others(batch.rows))) {
      const bytes = this.guarded(() => {
        const { order, first } = emitter;
        const written = this.feeder.send(offer, rows, { order, first }, (encoded) =>
          this.guest.borrow<{ bytes: Uint8Array; reply: Uint8Array }>("exporter", "write", encoded),
        );
        if (written.reply.length > 0)
          this.feeder.noteErrors(offer, { input: emitter.input, batch, rows }, readReply(written.reply));
        return written.bytes;
      });
      this.send(emitter, bytes, { role: "rows", partition });
    }
    offer.rejections.send(batch, emitter);
  }

  finish(emitter: Emitter): boolean {
    return this.spec.keepsState && this.ending(emitter, "tail");
  }

  override restore(state: Uint8Array): void {
    super.restore(state);
    this.resumed = true;
  }

  override close(): void {
    this.end?.close();
    super.close();
  }

  private ending(emitter: Emitter, role: "foot" | "tail"): boolean {
    const bytes = this.guarded(() => this.guest.call<Uint8Array | undefined>("exporter", "finish"));
    if (bytes) this.send(emitter, bytes, { role });
    return bytes !== undefined;
  }

  private send(emitter: Emitter, bytes: Uint8Array, note: ExportNote): void {
    const first = note.role === "head";
    if (!first && bytes.length === 0) return;
    const packed = this.pack(bytes, first);
    const { shared } = this.spec;
    if (note.role === "rows" && shared && this.end?.offered) {
      this.context.awaitTurn();
      this.end.append(packed, shared.file);
    } else emitter.emit("out", { bytes: note.role === "rows" ? this.bufferPool.copy(packed) : packed, note });
  }
}
