import { splitName } from "../../formats/file-names.ts";
import type { ByteStore, Upload } from "../../store/store.ts";

export type Numbers = [path: string, last: number][];

/** Names rolled files, `rows-000001.csv` and so on, and never replaces one. */
export class Numbering {
  /** Kept across restarts, since a reader may have taken the files away. */
  private readonly last: Map<string, number>;

  constructor(
    private readonly store: ByteStore,
    saved: Numbers = [],
  ) {
    this.last = new Map(saved);
  }

  async next(path: string): Promise<string> {
    const { ending } = splitName(path);
    const stem = path.slice(0, path.length - ending.length);
    for (let number = (this.last.get(path) ?? 0) + 1; ; number++) {
      const numbered = `${stem}-${String(number).padStart(6, "0")}${ending}`;
      this.last.set(path, number);
      if (!(await this.store.stat(numbered))) return numbered;
    }
  }

  /** Gives a whole file its `numbered` name, or the next for `path` if another process has taken that since. */
  async place(upload: Upload, numbered: string, path: string): Promise<void> {
    for (let name = numbered; !(await upload.publishNew(name)); ) name = await this.next(path);
  }

  snapshot(): Numbers {
    return [...this.last];
  }
}
