// The worker's side of the capabilities: a file in imports/ for each import of wit/capabilities.wit.

import { Handles } from "./handles.ts";
import { cacheImport } from "./imports/cache.ts";
import { type CallFunction, callsImport } from "./imports/calls.ts";
import { clockImport } from "./imports/clock.ts";
import { FileTable, filesImport } from "./imports/files.ts";
import { httpImport } from "./imports/http.ts";
import { indexImport } from "./imports/index.ts";
import { logImport } from "./imports/log.ts";
import { randomImport } from "./imports/random.ts";
import { settingsImport } from "./imports/settings.ts";
import { spillImport } from "./imports/spill.ts";
import { type Access, Link } from "./link.ts";
import { DiskQuota } from "./storage/quota.ts";
import type { RowIndex } from "./storage/row-index.ts";

const MOST_INDEXES = 16;

export interface Capabilities {
  /** By bare interface name. */
  imports: Record<string, object>;
  /** Call it after `describe`. Until then nothing works, nor ever without an access. */
  enable(): void;
  /** Whether any call has gone to the hub. */
  hasCalled(): boolean;
  /** Lends files for `files.open-lent`, and returns their handles. */
  lend(paths: readonly string[]): Int32Array;
  /** Ends every loan, and closes what was opened under one. */
  unlend(): void;
  /** Frees all that the instance holds. Nothing works afterwards. */
  release(): void;
}

/** The imports of one instance. */
export function createCapabilities(
  access: Access | undefined,
  hooks: { callFunction?: CallFunction; onSpillRead?: (end: number) => void } = {},
): Capabilities {
  const link = new Link(access);
  const quota = new DiskQuota(link);
  const files = new FileTable();
  const indexes = new Handles<RowIndex>("indexes", MOST_INDEXES);
  return {
    imports: {
      log: logImport(link),
      settings: settingsImport(link),
      http: httpImport(link),
      files: filesImport(link, files, quota),
      cache: cacheImport(link),
      index: indexImport(link, indexes, quota),
      spill: spillImport(link, hooks.onSpillRead),
      clock: clockImport(link),
      random: randomImport(link),
      calls: callsImport(link, hooks.callFunction),
    },
    enable: () => link.enable(),
    hasCalled: () => link.hasCalled,
    lend: (paths) => files.lend(paths),
    unlend: () => files.unlend(),
    release() {
      files.closeAll();
      for (const handle of indexes.open.keys()) indexes.take(handle).destroy();
      link.close();
    },
  };
}
