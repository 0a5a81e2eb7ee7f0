// Every list and string that enters or leaves a guest passes here; prepare.ts edits jco's bindings so.
import { asBytes } from "../batch/layout.ts";
import type { LazyBytes } from "../support/lazy-bytes.ts";
import { checkInterrupts } from "./deadline.ts";

export const MOST_CROSSING_MIB = 128;
/** About what the host's heap spends on one item of a list of strings or records. */
const ITEM_BYTES = 128;

/** A reply, or the arguments of a host call, would be too large. */
export class Oversized extends Error {}

type Numbers = ArrayBufferView & { slice(): ArrayBufferView };

/**
 * A reply that the host reads where the guest left it. The guest does not run meanwhile, so what has been
 * checked cannot change. It gets to free the reply just before its next call.
 */
export class Loan {
  private free?: (reply: number) => void;
  private reply = 0;

  hold(free: (reply: number) => void, reply: number): void {
    this.free = free;
    this.reply = reply;
  }

  end(): void {
    const { free } = this;
    this.free = undefined;
    free?.(this.reply);
  }
}

class Gate {
  private left = 0;
  /** Set while byte lists stay in the guest. */
  private loan: Loan | undefined;

  /** What crosses from now on is a reply. */
  expectReply(loan: Loan | undefined): void {
    this.left = MOST_CROSSING_MIB << 20;
    this.loan = loan;
  }

  /** What crosses from now on are arguments, which the host may keep. */
  beginHostCall(): void {
    // A host call costs little fuel however long it takes, so a slice of them could take long.
    checkInterrupts();
    this.expectReply(undefined);
  }

  fill(room: Uint8Array, list: ArrayBufferView | LazyBytes): void {
    if (ArrayBuffer.isView(list)) room.set(asBytes(list));
    else list.writeInto(room);
  }

  take(view: Numbers): ArrayBufferView {
    this.charge(view.byteLength);
    return this.loan ? view : view.slice();
  }

  text(view: ArrayBufferView): ArrayBufferView {
    // Decoded text can take two bytes for one, and it lies on the heap, which is smaller.
    this.charge(4 * view.byteLength);
    return view;
  }

  items(count: number): void {
    this.charge(count * ITEM_BYTES);
  }

  /** The reply has crossed, and `free` is the guest's post-return function. */
  release(free: (reply: number) => void, reply: number): void {
    if (this.loan) this.loan.hold(free, reply);
    else free(reply);
  }

  private charge(bytes: number): void {
    this.left -= bytes;
    if (this.left < 0) throw new Oversized();
  }
}

export const gate = new Gate();
