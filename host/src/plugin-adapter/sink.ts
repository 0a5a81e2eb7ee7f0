import { createHash } from "node:crypto";
import type { BatchData } from "../batch/types.ts";
import { readReply } from "../contract/read.ts";
import type { OperatorContext } from "../step-api/operator.ts";
import type { Emitter } from "../step-api/payload.ts";
import type { Guest } from "./guest.ts";
import { PluginOperator, type PluginSpec } from "./operator.ts";

export class SinkOperator extends PluginOperator<PluginSpec> {
  constructor(
    guest: Guest,
    spec: PluginSpec,
    private readonly context: OperatorContext,
  ) {
    super(guest, spec);
  }

  process(batch: BatchData, emitter: Emitter): void {
    const offer = this.feeder.offer(emitter.input, batch);
    const rows = offer.rejections.others(batch.rows);
    if (rows?.length !== 0) {
      const header = { order: emitter.order, first: emitter.first, key: this.key(batch, emitter) };
      this.guarded(() => {
        const reply = this.feeder.send(offer, rows, header, (bytes) =>
          this.guest.call<Uint8Array>("sink", "write", offer.number, bytes),
        );
        this.feeder.noteErrors(offer, { input: emitter.input, batch, rows }, readReply(reply));
      });
    }
    offer.rejections.send(batch, emitter);
  }

  finish(): boolean {
    this.guarded(() => this.guest.call("sink", "finish"));
    return false;
  }

  /** The same for the same rows of the same run, so that a receiver can spot a repeat after a crash. */
  private key({ rows, origin }: BatchData, { input, first }: Emitter): string {
    const place = [origin?.file, origin?.firstLine, origin?.lines?.[0], input, first, rows];
    const text = JSON.stringify([this.context.run, this.context.step, ...place]);
    return createHash("sha256").update(text).digest("hex").slice(0, 32);
  }
}
