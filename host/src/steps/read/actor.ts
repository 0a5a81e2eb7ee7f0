import type { StoredBatch } from "../formats/index.ts";
import type { Actor, ActorContext, Parcel, Turn } from "../step.ts";
import type { Alignment } from "./alignment.ts";
import { stamp } from "./listing.ts";
import type { Pass, Reader, Table } from "./reader.ts";
import type { FolderWatch } from "./watch.ts";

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
      for await (const [parcel, done] of pass.parcels(table, alignmentOf(table), this.context, this.resume())) {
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

function send(parcel: Parcel, turn: Turn<Promise<void>>): Promise<void> {
  turn.skip((parcel as StoredBatch).skipped ?? 0);
  return turn.emit("out", parcel);
}

/** After a file's last chunk there is no position inside it to resume from. */
function isFinal(parcel: Parcel): boolean {
  return "note" in parcel && (parcel.note as { last?: boolean }).last === true;
}

/** Reads each file that appears. Checkpoints fall between files, so one that fails leaves no rows behind. */
export class FollowActor implements Actor {
  /** The stamp of each file when it was read. */
  private readonly done: Map<string, string>;

  constructor(
    private readonly job: ReadJob & { reader: Reader; watch: FolderWatch; warn(message: string): void },
    private readonly context: ActorContext,
  ) {
    this.done = new Map(context.state?.saved as [string, string][] | undefined);
  }

  async finish(turn: Turn<Promise<void>>, rest: () => Promise<void>): Promise<void> {
    const { reader, pass, alignmentOf, watch, warn } = this.job;
    for (; ; await watch.pause(this.context.signal)) {
      for (const file of await watch.settled()) {
        const before = this.done.get(file.path);
        if (before === stamp(file.stats)) continue;
        if (before === undefined) {
          const table = await reader.probe(file);
          for await (const [parcel] of pass.parcels(table, alignmentOf(table), this.context)) await send(parcel, turn);
        } else {
          warn(`${file.path} changed after it was read, and is not read again. Give new data a new file name.`);
        }
        this.done.set(file.path, stamp(file.stats));
        await rest();
      }
      await rest();
    }
  }

  snapshot(): unknown {
    return [...this.done];
  }
}
