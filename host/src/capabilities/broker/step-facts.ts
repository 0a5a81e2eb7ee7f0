import { decodeDocument } from "../../batch/codec.ts";
import type { Value } from "../../contract/documents.ts";
import { type Problem, SluicewayError } from "../../support/errors.ts";
import { Refused } from "../refusal.ts";

const MOST_NAMES = 64;

export interface StepReport {
  counters?: Record<string, number>;
  published?: Record<string, Value>;
  denials?: number;
}

/** What the plugins and instances of one step add up to. */
export class StepFacts {
  /** The first few distinct denials, and the number of them all. */
  readonly denials: Problem[] = [];
  denied = 0;
  /** Its plugins read a column that the pipeline hides, whose values may be in their URLs and caches. */
  seesHidden = false;
  readonly published = new Map<string, { bytes: Uint8Array; value: Value }>();
  private readonly counters = new Map<string, BigInt64Array>();
  private disk: BigInt64Array | undefined;

  /** Shared memory, so that counting costs a worker no message. */
  counter(name: string): BigInt64Array | undefined {
    if (!this.counters.has(name) && this.counters.size < MOST_NAMES) this.counters.set(name, sharedCount());
    return this.counters.get(name);
  }

  diskMeter(): BigInt64Array {
    this.disk ??= sharedCount();
    return this.disk;
  }

  publish(name: string, bytes: Uint8Array): void {
    if (!this.published.has(name) && this.published.size >= MOST_NAMES) {
      throw new Refused("limit", `A step may publish ${MOST_NAMES} values at most.`);
    }
    try {
      this.published.set(name, { bytes, value: decodeDocument(bytes) as Value });
    } catch (error) {
      if (error instanceof SluicewayError) throw new Refused("invalid", "A published value must be MessagePack.");
      throw error;
    }
  }

  report(): StepReport {
    const counters = [...this.counters].map(([name, count]) => [name, Number(Atomics.load(count, 0))]);
    const published = [...this.published].map(([name, { value }]) => [name, value]);
    return {
      ...(this.denied > 0 && { denials: this.denied }),
      ...(counters.length > 0 && { counters: Object.fromEntries(counters) }),
      ...(published.length > 0 && { published: Object.fromEntries(published) }),
    };
  }
}

function sharedCount(): BigInt64Array {
  return new BigInt64Array(new SharedArrayBuffer(8));
}
