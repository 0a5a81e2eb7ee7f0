// The binary formats that libraries handle in the host. Each loads only when a file needs it.
import type { Property } from "../contract/documents.ts";
import type { HostFormat } from "./format.ts";

export type { HostFormat, StoredBatch, StoredTable, TableWriter } from "./format.ts";

const HEADER: Property = { name: "header", kind: "boolean", label: "Has a header row", default: true, reshapes: true };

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
    omitsPartitions: true,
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
    omitsPartitions: true,
    load: () => import("./arrow/index.ts"),
  },
  {
    name: "xlsx",
    extensions: ["xlsx", "xlsm"],
    readProperties: [
      { name: "table", kind: "text", label: "Sheet", help: "By default the first that is visible.", reshapes: true },
      { ...HEADER, default: undefined, help: "It must be set if the first row reads like data." },
      {
        name: "skip",
        kind: "number",
        whole: true,
        min: "0",
        label: "Rows to skip",
        help: "Rows above the header. By default, those that look like titles.",
        reshapes: true,
      },
      {
        name: "empty-rows",
        kind: "choice",
        label: "Empty rows",
        choices: [{ value: "skip" }, { value: "keep" }],
        default: "skip",
      },
      {
        name: "units-row",
        kind: "choice",
        label: "Row of units",
        help: "Must be set if the row under the header reads like units.",
        choices: [{ value: "skip" }, { value: "keep" }],
        reshapes: true,
      },
      {
        name: "total-row",
        kind: "choice",
        label: "Total row",
        help: "Must be set if the last row reads like a total.",
        choices: [{ value: "skip" }, { value: "keep" }],
        reshapes: true,
      },
    ],
    writeProperties: [HEADER, { name: "table", kind: "text", label: "Sheet name", default: "Sheet1" }],
    load: () => import("./xlsx/index.ts"),
  },
];
