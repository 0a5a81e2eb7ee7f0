import { join } from "node:path";
import type { BatchData } from "../../batch/types.ts";
import type { Actor, ActorContext } from "../../step-api/actor.ts";
import { Spool } from "../../step-api/spool.ts";

/** Filled by the track that writes it, for later tracks to read. */
export interface SpoolSlot {
  spool?: Spool;
}

/** Keeps the rows of a port for a step that cannot take them yet. */
export class SpoolActor implements Actor {
  private constructor(private readonly spool: Spool) {}

  static async open(slot: SpoolSlot, { name, state, scratch }: ActorContext): Promise<SpoolActor> {
    slot.spool = await Spool.open(
      join(state?.folder ?? scratch(), `${name}.spool`),
      state?.saved as number | undefined,
    );
    return new SpoolActor(slot.spool);
  }

  process(batch: BatchData): Promise<void> {
    return this.spool.append(batch);
  }

  snapshot(): Promise<number> {
    return this.spool.sync();
  }

  /** Its rows go on only when the track has ended. */
  visibleUpTo(): number {
    return 0;
  }

  close(): Promise<void> {
    return this.spool.close();
  }
}
