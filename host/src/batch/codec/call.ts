// The two documents of a function call that the host answers itself.
import { runError } from "../../support/errors.ts";
import { materialize } from "../../support/lazy-bytes.ts";
import type { Column, Type } from "../types.ts";
import { decodeDocument } from "./document.ts";
import { BufferDocument, listBuffers } from "./encode.ts";
import { readColumns } from "./read.ts";

/** A plugin's arguments, checked. */
export function readCall(batch: Uint8Array, types: Type[], least: number, most: number): Column[] {
  const { rows, buffers } = (decodeDocument(batch) ?? {}) as Record<string, unknown>;
  if (typeof rows === "number" && Number.isInteger(rows) && rows >= least && rows <= most)
    return readColumns(buffers, types, rows);
  throw runError("bad-reply", `this call to the host takes ${least} to ${most} rows.`);
}

/** Its buffers are aligned, since a plugin may use them where they lie. */
export function writeResult(column: Column): Uint8Array {
  const buffers: Uint8Array[] = [];
  listBuffers(column, buffers);
  return materialize(new BufferDocument({ rows: column.length }, buffers, (output) => ({ outputs: [output] })));
}
