// The files that an earlier run left in folders to which this one does not write.
import { type Dirent, existsSync } from "node:fs";
import { readdir, realpath, rm, rmdir } from "node:fs/promises";
import { basename, dirname, join, sep } from "node:path";
import type { ActorContext } from "../../step-api/actor.ts";
import { parseFolder, parseFolders } from "../../store/partition-names.ts";
import { runError } from "../../support/errors.ts";
import { failingAs, shownPath, syncFolder } from "../../support/files.ts";

export class StalePartitions {
  constructor(
    /** The step's `path`, beside which the folders lie. */
    private readonly path: string,
    private readonly keys: readonly string[],
    private readonly replace: "all" | "partitions" | undefined,
  ) {}

  /** Before anything is published. `own` are the files that this run writes. */
  async check(own: readonly string[], { isInput }: ActorContext): Promise<void> {
    const { stale, doomed } = await this.sort(own);
    if (stale.length > 0 && !this.replace) {
      const others = stale.length > 1 ? `, and so are ${stale.length - 1} more` : "";
      const advice = "Set `replace: all` to remove such files, or `replace: partitions` to keep them.";
      const message = `it is from an earlier run, in a partition that now has no rows${others}. ${advice}`;
      throw runError("stale-partitions", message, { file: shownPath(stale[0]), property: "replace" });
    }
    for (const file of doomed) {
      if (!isInput(await realpath(file))) continue;
      const message = "this run reads that file, and would remove it. Write somewhere else.";
      throw runError("overwrites-input", message, { file: shownPath(file) });
    }
  }

  /** After `own` are published, so that a crash between the two loses no rows. */
  async remove(own: readonly string[]): Promise<void> {
    for (const file of (await this.sort(own)).doomed) {
      await failingAs("remove the file", shownPath(file), async () => {
        await rm(file, { force: true });
        let folder = dirname(file);
        for (; folder !== dirname(this.path) && (await readdir(folder)).length === 0; folder = dirname(folder))
          await rmdir(folder);
        await syncFolder(folder);
      });
    }
  }

  /** A partition of this run's, with other characters percent-encoded in its name, is replaced like the rest. */
  private async sort(own: readonly string[]): Promise<{ stale: string[]; doomed: string[] }> {
    const partitionOf = (file: string): string => JSON.stringify(parseFolders(dirname(file).split(sep)));
    const written = new Set(own.map(partitionOf));
    const found = await this.find(own);
    return {
      stale: found.filter((file) => !written.has(partitionOf(file))),
      doomed: found.filter((file) => this.replace === "all" || written.has(partitionOf(file))),
    };
  }

  /** Only files of this step's name, under its keys in their order. Links to folders are not followed. */
  private async find(own: readonly string[]): Promise<string[]> {
    let folders = [dirname(this.path)].filter((folder) => existsSync(folder));
    for (const key of this.keys)
      folders = await inside(folders, (entry) => entry.isDirectory() && parseFolder(entry.name)?.[0] === key);
    const files = await inside(folders, (entry) => !entry.isDirectory() && entry.name === basename(this.path));
    // Where the file system ignores letter case, a folder may not be spelled as this run spells it.
    const kept = new Set(await Promise.all(own.map(inRealFolder)));
    const real = await Promise.all(files.map(inRealFolder));
    return files.filter((_, at) => !kept.has(real[at])).sort();
  }
}

async function inside(folders: string[], wanted: (entry: Dirent) => boolean): Promise<string[]> {
  const found: string[] = [];
  for (const folder of folders) {
    const entries = await failingAs("list the folder", shownPath(folder), () =>
      readdir(folder, { withFileTypes: true }),
    );
    for (const entry of entries) if (wanted(entry)) found.push(join(folder, entry.name));
  }
  return found;
}

function inRealFolder(file: string): Promise<string> {
  return failingAs("find the file", shownPath(file), async () => join(await realpath(dirname(file)), basename(file)));
}
