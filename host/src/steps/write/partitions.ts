import { textsOf } from "../../batch/texts.ts";
import type { BatchData } from "../../batch/types.ts";
import { unquoted } from "../../step-api/plain-text.ts";
import { columnAt, rowRange } from "../../step-api/rejections.ts";
import { cutFolderName, folderName } from "../../store/partition-names.ts";
import { runError } from "../../support/errors.ts";

/** The `partition-by` columns. One that is `omitted` from the files is held by its folder's name alone. */
export type Partitioning = { name: string; path: number[]; omitted?: boolean }[];

/** Splits `rows` of a batch (by default all) by their folder, such as `year=2024/city=Oslo`. */
export function partitions(
  by: Partitioning,
  batch: BatchData,
  rows: Int32Array | undefined,
): [string, Int32Array | undefined][] {
  if (by.length === 0) return rows?.length === 0 ? [] : [["", rows]];
  const columns = by.map((key) => {
    const folders = new Map<string | null, string>();
    const column = columnAt(batch, key.path);
    return textsOf(key.omitted ? column : unquoted(column)).map((text) => {
      const folder = folders.get(text) ?? folderFor(key, text);
      folders.set(text, folder);
      return folder;
    });
  });
  const groups = new Map<string, number[]>();
  for (const row of rows ?? rowRange(batch.rows)) {
    const folder = columns.length === 1 ? columns[0][row] : columns.map((column) => column[row]).join("/");
    if (!groups.get(folder)?.push(row)) groups.set(folder, [row]);
  }
  return [...groups].map(([folder, members]) => [folder, Int32Array.from(members)]);
}

/** A long value is cut only where the rows keep it. */
function folderFor({ name, omitted }: Partitioning[number], text: string | null): string {
  const folder = folderName(name, text) ?? (omitted ? undefined : cutFolderName(name, text ?? ""));
  if (folder) return folder;
  const message = "a value is too long for a folder's name, which has 255 bytes. Partition by a shorter column.";
  throw runError("partition-too-long", message, { column: name });
}
