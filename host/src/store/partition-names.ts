// The names of `key=value` folders, as Hive, Spark, Arrow, DuckDB and Polars spell them.
import { sep } from "node:path";
import { unescape as percentDecoded } from "node:querystring";

const NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__";
/** Bytes in a name, on all common file systems. */
const LONGEST_NAME = 255;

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

/** A path, or a text with paths in it, with `[hidden]` for the value in each folder that has one of these keys. */
export function withoutValues(text: string, keys: readonly string[]): string {
  if (keys.length === 0 || !text.includes("=")) return text;
  const endings = keys.map((key) => ` ${key.trim().toLowerCase()}`);
  const hide = (folder: string): string => {
    for (let at = folder.indexOf("="); at >= 0; at = folder.indexOf("=", at + 1)) {
      // In a text, words or a quote may come before the first folder.
      const before = percentDecoded(folder.slice(Math.max(0, at - LONGEST_NAME), at)).replaceAll('"', " ");
      const words = ` ${before.trim().toLowerCase()}`;
      if (endings.some((ending) => words.endsWith(ending))) return `${folder.slice(0, at)}=[hidden]`;
    }
    return folder;
  };
  const parts = text.split(sep === "/" ? /(\/)/ : /([/\\])/);
  return parts.map((part, at) => (at < parts.length - 1 ? hide(part) : part)).join("");
}

/** One plain folder name whatever the text holds, or undefined if that would be too long. */
export function folderName(key: string, text: string | null): string | undefined {
  // Readers pass over folders that start with an underscore, and some take these two values for null.
  const name = escaped(key).replace(/^_/, percentEncoded);
  const value =
    text === null ? NULL_FOLDER : escaped(text).replace(/^(?=null$|__HIVE_DEFAULT_PARTITION__$)./i, percentEncoded);
  const folder = `${name}=${value}`;
  return Buffer.byteLength(folder) <= LONGEST_NAME ? folder : undefined;
}

/** The name for as many whole characters of the text as fit. */
export function cutFolderName(key: string, text: string): string | undefined {
  const characters = [...text.slice(0, LONGEST_NAME + 1)].slice(0, -1);
  for (; characters.length > 0; characters.pop()) {
    const name = folderName(key, characters.join(""));
    if (name) return name;
  }
  return undefined;
}

/** Characters beyond ASCII stay as they are, since Spark would decode each of their bytes as a character. */
function escaped(text: string): string {
  return text.replace(/[^\w.\-\u0080-\uffff]|^\.|\.$/g, percentEncoded);
}

function percentEncoded(character: string): string {
  return `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
}
