import type { Actor, ActorContext } from "../../step-api/actor.ts";
import type { Emitter } from "../../step-api/payload.ts";
import { isFinal, type Reading, send } from "./reader.ts";

/** Milliseconds between safe points while a stream is silent. */
const IDLE = 100;

/** Sends a known list of files on their way, whole and one after another. */
export class ReadActor implements Actor {
  /** The file in hand, and where in it to go on. */
  private index: number;
  private resume: () => unknown;

  constructor(
    private readonly job: Reading & { limit?: number },
    private readonly context: ActorContext,
  ) {
    // A stream brings new bytes each time, so no earlier position lies in them.
    const resumes = job.tables.every(({ input }) => !input.isStream);
    const saved = resumes ? (context.state?.saved as { index: number; resume?: unknown } | undefined) : undefined;
    this.index = saved?.index ?? 0;
    this.resume = () => saved?.resume ?? undefined;
  }

  async finish(emitter: Emitter<Promise<void>>, safePoint: () => Promise<void>): Promise<void> {
    const { tables, pass, alignmentOf, limit = Number.POSITIVE_INFINITY } = this.job;
    const sizes = tables.map(({ input }) => input.size);
    const sum = (list: number[]): number => list.reduce((total, size) => total + size, 0);
    const total = sum(sizes) || undefined;
    for (let before = sum(sizes.slice(0, this.index)); this.index < tables.length; ) {
      const table = tables[this.index];
      const payloads = pass.payloads(table, alignmentOf(table), this.context, { resume: this.resume() });
      for await (const [payload, done] of table.input.repeatable ? payloads : withSafePoints(payloads, safePoint)) {
        await send(payload, emitter);
        this.context.progress(before + done, total);
        if (before + done > limit) return;
        this.resume = () => pass.position();
        if (!isFinal(payload)) await safePoint();
      }
      before += sizes[this.index++];
      this.resume = () => undefined;
      this.context.progress(before, total);
      await safePoint();
    }
  }

  /** It hands on the ledger of earlier runs, in case a sink that appends comes back. */
  snapshot(): unknown {
    return { ...(this.context.state?.previous as object), index: this.index, resume: this.resume() };
  }
}

/** Offers safe points while a stream is silent, so that files still roll and a stop is heard. */
async function* withSafePoints<Item>(items: AsyncIterable<Item>, safePoint: () => Promise<void>): AsyncIterable<Item> {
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
      if (!arrived) await safePoint();
    }
    const { done, value } = await next;
    if (done) return;
    yield value;
  }
}
