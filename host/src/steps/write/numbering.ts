import { existsSync } from "node:fs";
import { link, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { splitName } from "../../formats/file-names.ts";
import { failingAs, shownPath, syncFolder } from "../../support/files.ts";

export type Numbers = [path: string, last: number][];

/** Names rolled files, `rows-000001.csv` and so on, and never replaces one. */
export class Numbering {
  /** Kept across restarts, since a reader may have taken the files away. */
  private readonly last: Map<string, number>;

  constructor(saved: Numbers = []) {
    this.last = new Map(saved);
  }

  next(path: string): string {
    const { stem, ending } = splitName(basename(path));
    for (let number = (this.last.get(path) ?? 0) + 1; ; number++) {
      const numbered = join(dirname(path), `${stem}-${String(number).padStart(6, "0")}${ending}`);
      this.last.set(path, number);
      if (!existsSync(numbered)) return numbered;
    }
  }

  /** Gives a whole file its `numbered` name, or the next for `path` if another process has taken that since. */
  place(hidden: string, numbered: string, path: string): Promise<void> {
    return failingAs("write the file", shownPath(numbered), async () => {
      // The last checkpoint still names the files that were placed after it, and a crash may have come after the link.
      if (!existsSync(hidden)) return;
      if ((await stat(hidden)).nlink === 1) {
        for (let name = numbered; !(await claimed(hidden, name)); ) name = this.next(path);
      }
      await rm(hidden, { force: true });
      await syncFolder(dirname(numbered));
    });
  }

  snapshot(): Numbers {
    return [...this.last];
  }
}

/** Unlike a rename, a link fails if the name is taken. Some file systems have no links. */
async function claimed(hidden: string, name: string): Promise<boolean> {
  try {
    await link(hidden, name);
  } catch {
    if (existsSync(name)) return false;
    await rename(hidden, name);
  }
  return true;
}
