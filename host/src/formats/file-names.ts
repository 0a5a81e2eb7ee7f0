import { basename } from "node:path";
import type { Property } from "../contract/documents.ts";
import { usageError } from "../support/errors.ts";

export const WHOLE_FILE = "whole-file";

export const ENCODING: Property = {
  name: "encoding",
  kind: "text",
  default: "utf-8",
  label: "Character set",
  help: "Such as `windows-1252` or `utf-16le`.",
  reshapes: true,
};

/** `rides.CSV.gz` has the stem `rides`, the extension `csv` and is zipped. */
export function splitName(path: string): { stem: string; extension: string; zipped: boolean; ending: string } {
  const [, stem, ending, extension = "", zipped] = /^(.+?)((?:\.(?!gz$)([^.]+))?(\.gz)?)$/is.exec(basename(path)) ?? [];
  return { stem, ending, extension: extension.toLowerCase(), zipped: zipped !== undefined };
}

/** The character set to convert from or to; none for UTF-8, which plugins handle themselves. */
export async function otherEncoding(name: unknown): Promise<string | undefined> {
  if (typeof name !== "string" || /^utf-?8$/i.test(name)) return undefined;
  if ((await import("iconv-lite")).default.encodingExists(name)) return name;
  const message = `there is no character set "${name}". Try utf-8, windows-1252 or utf-16le.`;
  throw usageError("unknown-encoding", message, { property: "encoding" });
}
