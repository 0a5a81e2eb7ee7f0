import { join } from "node:path";
import { type Listed, stamp } from "../../steps/read/listing.ts";
import type { FirstFile, FollowMemory } from "../../steps/step.ts";
import { readStored, replaceFile } from "./journal.ts";

interface Stored {
  /** Files that kept failing. Each is left where it is, and tried again once it changes. */
  setAside: Record<string, { stamp: string; reason: string }>;
  /** By step. */
  firsts: Record<string, FirstFile>;
}

/** What a run knows of the folders that it follows, across restarts. */
export class Followed implements FollowMemory {
  /** The files at each step's last look. */
  private readonly seen = new Map<string, Listed[]>();
  private readonly proposed: Stored["firsts"] = {};

  private constructor(
    readonly path: string,
    private readonly stored: Stored,
  ) {}

  static async open(folder: string): Promise<Followed> {
    const path = join(folder, "followed.json");
    const stored = await readStored(path, (bytes) => JSON.parse(bytes.toString()) as Stored);
    return new Followed(path, stored ?? { setAside: {}, firsts: {} });
  }

  admit(step: string, files: Listed[]): Listed[] {
    this.seen.set(step, files);
    return files.filter(({ path, stats }) => this.stored.setAside[path]?.stamp !== stamp(stats));
  }

  recall(step: string): FirstFile | undefined {
    return Object.hasOwn(this.stored.firsts, step) ? this.stored.firsts[step] : undefined;
  }

  propose(step: string, first: FirstFile): void {
    this.proposed[step] = first;
  }

  /** The plan has proved right, so its columns hold from now on. */
  async begin(): Promise<void> {
    this.stored.firsts = { ...this.proposed, ...this.stored.firsts };
    await this.save();
  }

  /** The followed file that a message names. */
  find(name: string | undefined): Listed | undefined {
    return [...this.seen.values()].flat().find((file) => file.name === name);
  }

  async setAside({ path, stats }: Listed, reason: string): Promise<void> {
    this.stored.setAside[path] = { stamp: stamp(stats), reason };
    await this.save();
  }

  private save(): Promise<void> {
    return replaceFile(this.path, Buffer.from(`${JSON.stringify(this.stored, null, 2)}\n`));
  }
}
