import type { BatchData } from "../batch/types.ts";
import type { Reply } from "../contract/documents.ts";
import { readReply } from "../contract/read.ts";
import type { Emitter } from "../step-api/payload.ts";
import { rowRange } from "../step-api/rejections.ts";
import { runError, SluicewayError } from "../support/errors.ts";
import type { Offer } from "./feeder.ts";
import { PluginOperator, type PluginSpec } from "./operator.ts";
import { assemble, badReply, type OutputSpec } from "./replies.ts";

/** More rows than this that trap mean a broken plugin, not odd rows. */
const MOST_TRAPPING_ROWS = 100;
/** Each call is timed, but nothing else would end a plugin that never says it is done. */
const MOST_EMPTY_REPLIES = 10_000;
const MOST_PIECES = 100_000;

export interface TransformSpec extends PluginSpec {
  outputs: (OutputSpec | undefined)[];
  rowNumbers: boolean;
  /** Counts trapping rows over all workers. Set only where calling again can repeat no side effect. */
  traps?: Int32Array;
}

export class TransformOperator extends PluginOperator<TransformSpec> {
  private pieces = 0;
  private delays = 0;
  private emptyReplies = 0;

  process(batch: BatchData, emitter: Emitter): void {
    const offer = this.feeder.offer(emitter.input, batch);
    const rows = offer.rejections.others(batch.rows);
    // Row numbers count on from the batch's first, so they hold only where no row is left out.
    for (const part of rows && this.spec.rowNumbers ? unbrokenRuns(rows) : [rows]) {
      if (part?.length !== 0) this.attempt(offer, part, emitter);
    }
    offer.rejections.send(batch, emitter);
  }

  drain(): Uint8Array | undefined {
    return this.guarded(() => {
      const piece = this.guest.call<Uint8Array | undefined>("transform", "drain");
      this.pieces = piece ? this.pieces + 1 : 0;
      if (this.pieces > MOST_PIECES) throw badReply(`\`drain\` gave over ${MOST_PIECES} pieces`);
      return piece;
    });
  }

  merge(piece: Uint8Array): void {
    this.guarded(() => this.guest.call("transform", "merge", piece));
  }

  finish(emitter: Emitter): boolean {
    const outputs = this.guarded(() => {
      const reply = this.guest.call<Uint8Array | undefined>("transform", "finish");
      const made = reply && assemble(readReply(reply), this.spec.outputs);
      this.emptyReplies = made?.every(([, { rows }]) => rows === 0) ? this.emptyReplies + 1 : 0;
      if (this.emptyReplies > MOST_EMPTY_REPLIES)
        throw badReply(`\`finish\` gave no rows ${MOST_EMPTY_REPLIES} times running`);
      return made;
    });
    for (const [port, batch] of outputs ?? []) emitter.emit(port, batch);
    return outputs !== undefined;
  }

  private attempt(offer: Offer, rows: Int32Array | undefined, emitter: Emitter): void {
    let outputs: [string, BatchData][];
    try {
      outputs = this.guarded(() => this.call(offer, rows, emitter));
    } catch (error) {
      if (!this.spec.traps || !(error instanceof SluicewayError) || error.code !== "plugin-trap") throw error;
      // A trap while starting afresh has nothing to do with these rows.
      this.guest.open();
      this.isolate(offer, rows ?? rowRange(offer.batch.rows), emitter, error, this.spec.traps);
      return;
    }
    for (const [port, batch] of outputs) emitter.emit(port, batch);
  }

  private call(offer: Offer, rows: Int32Array | undefined, emitter: Emitter): [string, BatchData][] {
    const start = rows?.[0] ?? 0;
    const order = emitter.order + start;
    const header = this.spec.rowNumbers ? { order, first: emitter.first + start } : { order };
    const send = (): Reply =>
      readReply(
        this.feeder.send(offer, rows, header, (batch) =>
          this.guest.borrow("transform", "process", offer.number, batch),
        ),
      );
    let reply = send();
    for (; reply.more; reply = send()) {
      if (++this.delays > MOST_EMPTY_REPLIES) throw badReply(`\`process\` put rows off ${MOST_EMPTY_REPLIES} times`);
    }
    const sent = { input: offer.input, batch: offer.batch, rows };
    const outputs = assemble(reply, this.spec.outputs, sent);
    this.feeder.noteErrors(offer, sent, reply);
    return outputs;
  }

  /** Halves the rows until it has found those that trap. */
  private isolate(offer: Offer, rows: Int32Array, emitter: Emitter, trap: SluicewayError, traps: Int32Array): void {
    if (rows.length > 1) {
      this.attempt(offer, rows.subarray(0, rows.length >> 1), emitter);
      this.attempt(offer, rows.subarray(rows.length >> 1), emitter);
      return;
    }
    const { code, message, detail } = trap.problems[0];
    if (Atomics.add(traps, 0, 1) >= MOST_TRAPPING_ROWS) {
      throw runError(code, `more than ${MOST_TRAPPING_ROWS} rows trap; the last: ${message}`, { detail });
    }
    offer.rejections.add(rows[0], { code, message, detail });
  }
}

function unbrokenRuns(rows: Int32Array): Int32Array[] {
  const runs: Int32Array[] = [];
  for (let start = 0, end = 1; end <= rows.length; end++) {
    if (rows[end] !== rows[end - 1] + 1) {
      runs.push(rows.subarray(start, end));
      start = end;
    }
  }
  return runs;
}
