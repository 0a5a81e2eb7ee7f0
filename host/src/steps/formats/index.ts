// The binary formats that libraries handle in the host. Each loads only when a file needs it.
import type { HostFormat } from "./format.ts";

export type { FormatCodec, HostFormat, StoredBatch, StoredTable, TableWriter } from "./format.ts";

export const HOST_FORMATS: readonly HostFormat[] = [];
