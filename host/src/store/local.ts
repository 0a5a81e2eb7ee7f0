import { stat } from "node:fs/promises";
import { shownPath } from "../support/files.ts";
import { type Reach, resolvePath } from "../support/reach.ts";
import { listFiles } from "./listing.ts";
import { localObject } from "./local-object.ts";
import { listPartitions, removeFile } from "./local-partitions.ts";
import { openUpload } from "./local-upload.ts";
import type { ByteStore } from "./store.ts";

/** This machine's files. */
export function localStore(reach: Reach): ByteStore {
  return {
    resolve: (path) => resolvePath(reach, path, "path"),
    list: (pattern) => listFiles(pattern, reach),
    // Where a look fails so will a write, whose error says why.
    stat: (path) =>
      stat(path).then(
        (stats) => localObject(path, shownPath(path, reach.folder), stats),
        () => undefined,
      ),
    put: openUpload,
    listPartitions,
    remove: removeFile,
  };
}
