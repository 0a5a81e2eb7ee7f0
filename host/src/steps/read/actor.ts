import type { Actor, ActorContext, Turn } from "../step.ts";
import { isFinal, type ReadJob, send } from "./reader.ts";

/** Milliseconds between rests while a stream is silent. */
const IDLE = 100;

/** Sends a known list of files on their way, whole and one after another. */
export class ReadActor implements Actor {
  /** The file in hand, and where in it to go on. */
  private index: number;
  private resume: () => unknown;

  constructor(
    private readonly job: ReadJob & { limit?: number },
    private readonly context: ActorContext,
  ) {
    // A stream brings new bytes each time, so no earlier position lies in them.
    const resumes = job.tables.every(({ input }) => !input.isStream);
    const saved = resumes ? (context.state?.saved as { index: number; resume?: unknown } | undefined) : undefined;
    this.index = saved?.index ?? 0;
    this.resume = () => saved?.resume ?? undefined;
  }

  async finish(turn: Turn<Promise<void>>, rest: () => Promise<void>): Promise<void> {
    const { tables, pass, alignmentOf, limit = Number.POSITIVE_INFINITY } = this.job;
    const sizes = tables.map(({ input }) => input.size);
    const sum = (list: number[]): number => list.reduce((total, size) => total + size, 0);
    const total = sum(sizes) || undefined;
    for (let before = sum(sizes.slice(0, this.index)); this.index < tables.length; ) {
      const table = tables[this.index];
      const parcels = pass.parcels(table, alignmentOf(table), this.context, { resume: this.resume() });
      for await (const [parcel, done] of table.input.repeatable ? parcels : resting(parcels, rest)) {
        await send(parcel, turn);
        this.context.progress(before + done, total);
        if (before + done > limit) return;
        this.resume = () => pass.position();
        if (!isFinal(parcel)) await rest();
      }
      before += sizes[this.index++];
      this.resume = () => undefined;
      this.context.progress(before, total);
      await rest();
    }
  }

  /** It hands on the ledger of earlier runs, in case a sink that appends comes back. */
  snapshot(): unknown {
    return { ...(this.context.state?.previous as object), index: this.index, resume: this.resume() };
  }
}

/** Rests while a stream is silent, so that files still roll and a stop is heard. */
async function* resting<Item>(items: AsyncIterable<Item>, rest: () => Promise<void>): AsyncIterable<Item> {
  const iterator = items[Symbol.asyncIterator]();
  for (;;) {
    // Racing one pending promise again and again would leak a reaction each time.
    let [arrived, wake] = [false, (): void => {}];
    const arrive = (): void => {
      arrived = true;
      wake();
    };
    const next = iterator.next();
    next.then(arrive, arrive);
    while (!arrived) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        [wake, timer] = [resolve, setTimeout(resolve, IDLE)];
      });
      clearTimeout(timer);
      if (!arrived) await rest();
    }
    const { done, value } = await next;
    if (done) return;
    yield value;
  }
}
