// The worker's side of the capabilities: a file in imports/ for each import of wit/capabilities.wit.

import { type Access, Channel } from "./channel.ts";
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
import { DiskQuota } from "./storage/quota.ts";
import type { RowIndex } from "./storage/row-index.ts";

const MOST_INDEXES = 16;

export interface Capabilities {
  /** By bare interface name. */
  imports: Record<string, object>;
  /** Call it after `describe`. Until then nothing works, nor ever without an access. */
  enable(): void;
  /** Whether any call has gone to the broker. */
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
  const channel = new Channel(access);
  const quota = new DiskQuota(channel);
  const files = new FileTable();
  const indexes = new Handles<RowIndex>("indexes", MOST_INDEXES);
  return {
    imports: {
      log: logImport(channel),
      settings: settingsImport(channel),
      http: httpImport(channel),
      files: filesImport(channel, files, quota),
      cache: cacheImport(channel),
      index: indexImport(channel, indexes, quota),
      spill: spillImport(channel, hooks.onSpillRead),
      clock: clockImport(channel),
      random: randomImport(channel),
      calls: callsImport(channel, hooks.callFunction),
    },
    enable: () => channel.enable(),
    hasCalled: () => channel.hasCalled,
    lend: (paths) => files.lend(paths),
    unlend: () => files.unlend(),
    release() {
      files.closeAll();
      for (const handle of indexes.open.keys()) indexes.take(handle).destroy();
      channel.close();
    },
  };
}
