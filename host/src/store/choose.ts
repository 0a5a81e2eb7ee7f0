import { usageError } from "../support/errors.ts";
import type { Reach } from "../support/reach.ts";
import { localStore } from "./local.ts";
import { type ByteStore, STANDARD } from "./store.ts";
import { StreamStore } from "./streams.ts";

/** The store that a step's `path` is in: the caller's, if it gave one. */
export function storeFor(path: string, context: Reach & { store?: ByteStore; signal?: AbortSignal }): ByteStore {
  const { store, folder, confine, signal } = context;
  if (store) return store;
  if (path !== STANDARD) return localStore({ folder, confine });
  if (confine === undefined) return new StreamStore({}, signal);
  throw usageError("outside-folder", "standard input and output are not available here. Name a file.", {
    property: "path",
  });
}
