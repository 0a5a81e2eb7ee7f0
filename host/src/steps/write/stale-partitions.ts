// The files that an earlier run left in folders to which this one does not write.
import { dirname, sep } from "node:path";
import type { ActorContext } from "../../step-api/actor.ts";
import { realPath } from "../../store/listing.ts";
import { parseFolders } from "../../store/partition-names.ts";
import type { ByteStore } from "../../store/store.ts";
import { runError } from "../../support/errors.ts";
import { shownPath } from "../../support/files.ts";

export class StalePartitions {
  constructor(
    private readonly store: ByteStore,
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
      if (!isInput(realPath(file))) continue;
      const message = "this run reads that file, and would remove it. Write somewhere else.";
      throw runError("overwrites-input", message, { file: shownPath(file) });
    }
  }

  /** After `own` are published, so that a crash between the two loses no rows. */
  async remove(own: readonly string[]): Promise<void> {
    for (const file of (await this.sort(own)).doomed) await this.store.remove(file, dirname(this.path));
  }

  /** A partition of this run's, with other characters percent-encoded in its name, is replaced like the rest. */
  private async sort(own: readonly string[]): Promise<{ stale: string[]; doomed: string[] }> {
    const partitionOf = (file: string): string => JSON.stringify(parseFolders(dirname(file).split(sep)));
    const written = new Set(own.map(partitionOf));
    const found = await this.store.listPartitions(this.path, this.keys, own);
    return {
      stale: found.filter((file) => !written.has(partitionOf(file))),
      doomed: found.filter((file) => this.replace === "all" || written.has(partitionOf(file))),
    };
  }
}
