// The names of `key=value` folders, as Hive, Spark, Arrow, DuckDB and Polars spell them.
import { unescape as percentDecoded } from "node:querystring";

export const NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__";

/** Each key and its value, from the outermost folder in. */
export type Partition = [key: string, value: string | null][];

/** The key and value in a folder's name, if it has them. */
export function parseFolder(folder: string): Partition[number] | undefined {
  const at = folder.indexOf("=");
  if (at < 1) return undefined;
  const value = folder.slice(at + 1);
  return [percentDecoded(folder.slice(0, at)), value === NULL_FOLDER ? null : percentDecoded(value)];
}

/** What these folders say. Of a repeated key the innermost counts. */
export function parseFolders(folders: readonly string[]): Partition {
  return [...new Map(folders.map(parseFolder).filter((entry) => entry !== undefined))];
}
