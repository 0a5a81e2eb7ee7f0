// The binary formats that libraries handle in the host. Each loads only when a file needs it.
import type { HostFormat } from "./format.ts";

export type { FormatCodec, HostFormat, StoredBatch, StoredTable, TableWriter } from "./format.ts";

export const HOST_FORMATS: readonly HostFormat[] = [
  {
    name: "parquet",
    extensions: ["parquet", "pq"],
    readProperties: [],
    writeProperties: [
      {
        name: "compression",
        kind: "choice",
        label: "Compression",
        choices: ["snappy", "zstd", "gzip", "none"].map((value) => ({ value })),
        default: "snappy",
      },
    ],
    load: () => import("./parquet/index.ts"),
  },
  {
    name: "arrow",
    extensions: ["arrow", "arrows", "feather", "ipc"],
    readProperties: [],
    writeProperties: [
      {
        name: "stream",
        kind: "boolean",
        label: "Stream format",
        help: "Write Arrow's stream format, without the file format's index. By default only for .arrows.",
      },
    ],
    load: () => import("./arrow/index.ts"),
  },
];
