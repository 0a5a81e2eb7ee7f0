import { resolve, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { StepContext } from "../../step-api/step.ts";
import type { ByteStore, StoredObject } from "../../store/store.ts";
import { runError, SluicewayError } from "../../support/errors.ts";
import { Input } from "./input.ts";
import { isFinished } from "./writers.ts";

const POLL = 200;
/** A large folder is looked at less often: the pause is at least this many times as long as the look. */
const REST_PER_LOOK = 5;
/** A file that never stops growing is read whenever this many settle times have passed. */
const SETTLES_WHILE_GROWING = 5;
const HEAD_BYTES = 64 * 1024;

export interface Look {
  present: StoredObject[];
  /** Those that are worth reading now, but for any set aside. */
  ready: StoredObject[];
  /** Those that are not yet. */
  settling: StoredObject[];
}

/** Looks for new files. It polls, because change events are lost on network and container file systems. */
export class FolderWatch {
  /** When each file was first seen as it is now, and when it was last ready. */
  private seen = new Map<string, { stamp: string; since: number; ready: number }>();
  private lookTime = 0;
  /** Milliseconds that a file must stay unchanged before it is read, and before its unended last line is. */
  private readonly settle: number;
  private readonly stall: number;

  constructor(
    private readonly store: ByteStore,
    private readonly pattern: string,
    private readonly context: Pick<StepContext, "id" | "folder" | "properties" | "followed" | "catchUp">,
  ) {
    this.settle = Number(context.properties.settle) * 1000;
    this.stall = Number(context.properties.stall) * 1000;
  }

  async look(): Promise<Look> {
    const began = Date.now();
    const present = await this.list();
    const now = Date.now();
    this.lookTime = now - began;
    const before = this.seen;
    this.seen = new Map();
    const [ready, settling]: StoredObject[][] = [[], []];
    for (const file of present) {
      const stamp = file.version;
      const known = before.get(file.path);
      const since = known?.stamp === stamp ? known.since : Math.min(now, file.changed);
      const waited = now - (known?.ready ?? now);
      const isReady = now - since >= this.settle || waited >= SETTLES_WHILE_GROWING * this.settle;
      this.seen.set(file.path, { stamp, since, ready: isReady ? now : now - waited });
      (isReady ? ready : settling).push(file);
    }
    return { present, settling, ready: this.context.followed?.admit(this.context.id, ready) ?? ready };
  }

  /** Whether its last line is whole even without a line end. Only a local file shows before it is whole. */
  isFinished({ local }: StoredObject): boolean {
    return !local || isFinished(local, this.stall);
  }

  /** Whether a file at this path could match. A glob is judged by its folder alone. */
  covers(path: string): boolean {
    const [fixed, ...wild] = resolve(this.context.folder, this.pattern).split(/[*?[{]/);
    if (wild.length === 0) return path.startsWith(fixed + sep);
    const folder = fixed.slice(0, fixed.lastIndexOf(sep) + 1);
    return path.startsWith(folder) && (wild.join("*").includes(sep) || !path.includes(sep, folder.length));
  }

  pause(signal: AbortSignal): Promise<void> {
    return sleep(Math.max(POLL, REST_PER_LOOK * this.lookTime), undefined, { signal });
  }

  /** The first file gives the run its columns, so planning waits for one whose header is whole. */
  async first(signal: AbortSignal): Promise<StoredObject> {
    for (; ; await this.pause(signal)) {
      const { ready, settling } = await this.look();
      const filled = ready.filter(({ size }) => size > 0);
      for (const file of filled) if (this.isFinished(file) || (await isPastHeader(file))) return file;
      if (this.context.catchUp && settling.length + filled.length === 0)
        throw runError("no-input-yet", `no file matches "${this.pattern}" yet.`);
    }
  }

  /** The folder itself may be away for a moment. */
  private async list(): Promise<StoredObject[]> {
    try {
      return (await this.store.list(this.pattern)).objects;
    } catch (error) {
      if (error instanceof SluicewayError && error.code === "file-not-found") return [];
      throw error;
    }
  }
}

/** It has a whole line or a whole JSON value, or it is not text. */
async function isPastHeader(file: StoredObject): Promise<boolean> {
  const { bytes, whole } = await new Input(file).head(HEAD_BYTES);
  return !whole || /[\r\n\0]|[\]}]$/.test(Buffer.from(bytes).toString("latin1"));
}
