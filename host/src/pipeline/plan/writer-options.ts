import type { Property } from "../../contract/documents.ts";

const columns = (name: string): Property => ({ name, kind: "column", many: true });

/** What a sink's `writer` key can hold. */
export const WRITER: Property[] = [
  { name: "table", kind: "text" },
  { name: "mode", kind: "choice", choices: ["create", "append", "overwrite", "upsert"].map((value) => ({ value })) },
  ...["primary-key", "unique", "update-fields", "partition-by"].map(columns),
];
