import type { StoredBatch } from "../formats/index.ts";
import type { Actor, ActorContext, Parcel, Turn } from "../step.ts";
import type { Alignment } from "./alignment.ts";
import { stamp } from "./listing.ts";
import type { Pass, Reader, Table } from "./reader.ts";
import type { FolderWatch } from "./watch.ts";

/** Milliseconds between rests while a stream is silent. */
const IDLE = 100;

export interface ReadJob {
  tables: Table[];
  pass: Pass;
  alignmentOf(table: Table): Alignment;
}

/** Sends a known list of files on their way, one after another. */
export class ReadActor implements Actor {
  /** The file in hand, and where in it to go on. */
  private index: number;
  private resume: () => unknown;

  constructor(
    private readonly job: ReadJob & { limit?: number },
    private readonly context: ActorContext,
  ) {
    const saved = context.state?.saved as { index: number; resume?: unknown } | undefined;
    this.index = saved?.index ?? 0;
    this.resume = () => saved?.resume ?? undefined;
  }

  async finish(turn: Turn<Promise<void>>, rest: () => Promise<void>): Promise<void> {
    const { tables, pass, alignmentOf, limit = Number.POSITIVE_INFINITY } = this.job;
    const sizes = tables.map(({ input }) => (input.file?.stats.isFile() ? input.file.stats.size : 0));
    const sum = (list: number[]): number => list.reduce((total, size) => total + size, 0);
    const total = sum(sizes) || undefined;
    for (let before = sum(sizes.slice(0, this.index)); this.index < tables.length; ) {
      const table = tables[this.index];
      const parcels = pass.parcels(table, alignmentOf(table), this.context, this.resume());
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

  snapshot(): unknown {
    return { index: this.index, resume: this.resume() };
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

function send(parcel: Parcel, turn: Turn<Promise<void>>): Promise<void> {
  turn.skip((parcel as StoredBatch).skipped ?? 0);
  return turn.emit("out", parcel);
}

/** After a file's last chunk there is no position inside it to resume from. */
function isFinal(parcel: Parcel): boolean {
  return "note" in parcel && (parcel.note as { last?: boolean }).last === true;
}

/** Which file a name stood for when it was read, and how that file was then. */
interface ReadFile {
  identity: string;
  stamp: string;
}

/** Reads each file that appears. Checkpoints fall between files, so one that fails leaves no rows behind. */
export class FollowActor implements Actor {
  private readonly done: Map<string, ReadFile>;

  constructor(
    private readonly job: ReadJob & { reader: Reader; watch: FolderWatch; warn(message: string): void },
    private readonly context: ActorContext,
  ) {
    this.done = new Map(context.state?.saved as [string, ReadFile][] | undefined);
  }

  async finish(turn: Turn<Promise<void>>, rest: () => Promise<void>): Promise<void> {
    const { reader, pass, alignmentOf, watch, warn } = this.job;
    for (; ; await watch.pause(this.context.signal)) {
      const settled = await watch.settled();
      // A name that is used again after its file was taken away is a new file.
      for (const path of this.done.keys()) if (!watch.has(path)) this.done.delete(path);
      for (const file of settled) {
        const now = { identity: `${file.stats.ino} ${file.stats.birthtimeMs}`, stamp: stamp(file.stats) };
        const before = this.done.get(file.path);
        if (before?.stamp === now.stamp) continue;
        if (before?.identity === now.identity) {
          warn(`${file.name} changed after it was read, and is not read again. Put new data in a new file.`);
        } else {
          const table = await reader.probe(file);
          for await (const [parcel] of pass.parcels(table, alignmentOf(table), this.context)) await send(parcel, turn);
        }
        this.done.set(file.path, now);
        await rest();
      }
      await rest();
    }
  }

  snapshot(): unknown {
    return [...this.done];
  }
}
