import { resolve, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { StepContext } from "../step.ts";
import { type Listed, listFiles, stamp } from "./listing.ts";

const POLL = 200;
/** A large folder is looked at less often: the pause is at least this many times as long as the look. */
const REST_PER_LOOK = 5;

/** Looks for new files. It polls, because change events are lost on network and container file systems. */
export class FolderWatch {
  /** When each file was first seen as it is now. */
  private seen = new Map<string, { stamp: string; since: number }>();
  private lookTime = 0;

  constructor(
    private readonly pattern: string,
    /** How long a file must stay unchanged before it counts as written. */
    private readonly settle: number,
    private readonly context: Pick<StepContext, "id" | "folder" | "followed">,
  ) {}

  /** All files that have settled, but for those set aside. */
  async settled(): Promise<Listed[]> {
    const began = performance.now();
    const { files } = await listFiles(this.pattern, this.context);
    const now = performance.now();
    this.lookTime = now - began;
    const before = this.seen;
    this.seen = new Map();
    const settled = files.filter(({ path, stats }) => {
      const known = before.get(path);
      const entry = known?.stamp === stamp(stats) ? known : { stamp: stamp(stats), since: now };
      this.seen.set(path, entry);
      return entry === known && now - entry.since >= this.settle;
    });
    return this.context.followed?.admit(this.context.id, settled) ?? settled;
  }

  /** Whether the file was there at the last look, settled or not. */
  has(path: string): boolean {
    return this.seen.has(path);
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

  /** The first file gives the run its columns, so planning waits for one that is not empty. */
  async first(signal: AbortSignal): Promise<Listed> {
    for (; ; await this.pause(signal)) {
      const file = (await this.settled()).find(({ stats }) => stats.size > 0);
      if (file) return file;
    }
  }
}
