import { textsOf } from "../../batch/texts.ts";
import type { BatchData } from "../../batch/types.ts";
import { columnAt, rowRange } from "../rejections.ts";

/** The `partition-by` columns. */
export type Partitioning = { name: string; path: number[] }[];

/** What Hive, Spark and DuckDB take for null. */
const NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__";
const LONGEST_NAME = 200;

/** Splits `rows` of a batch (by default all) by their folder, such as `year=2024/city=Oslo`. */
export function partitions(
  by: Partitioning,
  batch: BatchData,
  rows: Int32Array | undefined,
): [string, Int32Array | undefined][] {
  if (by.length === 0) return rows?.length === 0 ? [] : [["", rows]];
  const columns = by.map(({ name, path }) => {
    const folders = new Map<string | null, string>();
    return textsOf(columnAt(batch, path)).map((text) => {
      const folder = folders.get(text) ?? folderName(name, text);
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

/** Whatever a cell holds, this is one plain folder name. The rows keep the column, so cutting a long one loses nothing. */
function folderName(column: string, text: string | null): string {
  const name = `${escaped(column)}=${text === null ? NULL_FOLDER : escaped(text)}`;
  return name.slice(0, LONGEST_NAME).replace(/%.?$/, "");
}

function escaped(text: string): string {
  return encodeURIComponent(text).replace(
    /[*!'()~]|^\.|\.$/g,
    (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}
