import { resolve } from "node:path";
import { isMapping } from "../../support/plain.ts";

const BLANK = "[secret]";

/** Values to keep out of text, also in the spellings that URLs and JSON give them. */
export class Secrets {
  private spellings: string[] = [];

  constructor(values: Iterable<string> = []) {
    for (const value of values) this.add(value);
  }

  add(value: string): void {
    const json = JSON.stringify(value).slice(1, -1);
    const form = new URLSearchParams({ "": value }).toString().slice(1);
    const escaped = encodeURIComponent(value.toWellFormed());
    const all = new Set([...this.spellings, value, json, json.replaceAll("/", "\\/"), form, escaped]);
    // Longest first, or a secret inside another would leave the rest of that one showing.
    this.spellings = [...all].sort((a, b) => b.length - a.length);
  }

  has(value: string): boolean {
    return this.spellings.includes(value);
  }

  redact(text: string): string {
    return blank(text, this.spellings);
  }

  foundIn(bytes: Uint8Array): boolean {
    const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    return this.spellings.some((spelling) => buffer.includes(spelling));
  }

  /** Keeps the length, so that a column's offsets still hold. */
  starOut(bytes: Uint8Array): Uint8Array {
    if (!this.foundIn(bytes)) return bytes;
    const copy = Buffer.from(bytes);
    for (const spelling of this.spellings) {
      const size = Buffer.byteLength(spelling);
      for (let at = copy.indexOf(spelling); at >= 0; at = copy.indexOf(spelling, at + size))
        copy.fill("*", at, at + size);
    }
    return copy;
  }

  redactBytes(bytes: Uint8Array): Uint8Array {
    const spellings = this.spellings.map((spelling) => Buffer.from(spelling).toString("latin1"));
    return Buffer.from(blank(Buffer.from(bytes).toString("latin1"), spellings), "latin1");
  }
}

function blank(text: string, [spelling, ...shorter]: string[]): string {
  if (spelling === undefined) return text;
  if (!text.includes(spelling)) return blank(text, shorter);
  return text
    .split(spelling)
    .map((piece) => blank(piece, shorter))
    .join(BLANK);
}

/** The files that a plugin's settings are read from. */
export function secretFiles(settings: Record<string, unknown>, folder: string): string[] {
  return Object.values(settings).flatMap((given) =>
    isMapping(given) && typeof given.file === "string" ? [resolve(folder, given.file)] : [],
  );
}
