import { decodeDocument, encodeDocument } from "../batch/codec.ts";
import { readReply } from "../contract/read.ts";
import type { OperatorContext } from "../step-api/operator.ts";
import type { Emitter } from "../step-api/payload.ts";
import type { Guest } from "./guest.ts";
import { PluginOperator, type PluginSpec } from "./operator.ts";
import { assemble, badReply, type OutputSpec } from "./replies.ts";

const PAGE_ROWS = 8192;
const IDLE_PAUSE = 50;
const MOST_PARTITIONS = 10_000;
const LONGEST_OFFSET = 64 * 1024;

export interface SourceSpec extends PluginSpec {
  outputs: (OutputSpec | undefined)[];
  endless: boolean;
  catchUp: boolean;
}

interface Page {
  reply: Uint8Array;
  offset: Uint8Array;
  more: "now" | "later" | "never";
}

/** The partitions still to read, the next one first, and the rows given so far. */
interface Position {
  partitions: { name: string; offset?: Uint8Array }[];
  rows: number;
}

export class SourceOperator extends PluginOperator<SourceSpec> {
  private position?: Position;
  private idle = 0;

  constructor(
    guest: Guest,
    spec: SourceSpec,
    private readonly context: OperatorContext,
  ) {
    super(guest, spec);
  }

  finish(emitter: Emitter): boolean | number {
    const position = this.place();
    const { partitions } = position;
    if (partitions.length === 0) return false;
    const [{ name, offset }] = partitions;
    const { page, outputs } = this.guarded(() => {
      const page = this.guest.borrow<Page>("source", "read", name, offset, Math.min(PAGE_ROWS, this.context.batchRows));
      if (page.offset.length > LONGEST_OFFSET) throw badReply(`an offset may have ${LONGEST_OFFSET} bytes at most`);
      return { page, outputs: assemble(readReply(page.reply), this.spec.outputs) };
    });
    for (const [port, batch] of outputs) {
      emitter.emit(port, { ...batch, origin: { firstLine: position.rows + 1 } });
      position.rows += batch.rows;
    }
    partitions.shift();
    if (page.more !== "never")
      partitions[this.spec.endless ? "push" : "unshift"]({ name, offset: page.offset.slice() });
    this.idle = page.more === "later" ? this.idle + 1 : 0;
    if (this.idle === 0 || (this.spec.endless && this.idle < partitions.length)) return true;
    this.idle = 0;
    return this.spec.endless && this.spec.catchUp ? false : IDLE_PAUSE;
  }

  override snapshot(): Uint8Array {
    return encodeDocument(this.place());
  }

  override restore(state: Uint8Array): void {
    const { partitions, rows } = decodeDocument(state) as Position;
    this.position = { partitions: partitions.map(({ name, offset }) => ({ name, offset: offset ?? undefined })), rows };
  }

  private place(): Position {
    this.position ??= this.guarded(() => {
      const names = this.guest.call<string[]>("source", "partitions");
      if (names.length > MOST_PARTITIONS) throw badReply(`a source may have ${MOST_PARTITIONS} partitions at most`);
      return { partitions: names.map((name) => ({ name })), rows: 0 };
    });
    return this.position;
  }
}
