import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Listed, stamp } from "../../steps/read/listing.ts";
import type { FileFilter } from "../../steps/step.ts";
import { readStored, replaceFile } from "./journal.ts";

type Entries = Record<string, { stamp: string; reason: string }>;

/** The followed files that kept failing. Each is left where it is, and tried again once it changes. */
export class SetAside implements FileFilter {
  private readonly followed = new Set<string>();

  private constructor(
    readonly path: string,
    private readonly entries: Entries,
  ) {}

  static async open(folder: string): Promise<SetAside> {
    const path = join(folder, "set-aside.json");
    return new SetAside(path, (await readStored(path, (bytes) => JSON.parse(bytes.toString()) as Entries)) ?? {});
  }

  admits({ path, stats }: Listed): boolean {
    this.followed.add(path);
    return this.entries[path]?.stamp !== stamp(stats);
  }

  isFollowed(file: string): boolean {
    return this.followed.has(resolve(file));
  }

  async add(file: string, reason: string): Promise<void> {
    const stats = statSync(file, { throwIfNoEntry: false });
    this.entries[resolve(file)] = { stamp: stats ? stamp(stats) : "gone", reason };
    await replaceFile(this.path, Buffer.from(`${JSON.stringify(this.entries, null, 2)}\n`));
  }
}
