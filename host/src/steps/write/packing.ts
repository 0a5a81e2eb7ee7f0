import { runError } from "../../support/errors.ts";

export interface Packing {
  /** Unless it is UTF-8. */
  encoding?: string;
  zipped: boolean;
}

/**
 * Turns a piece of exported bytes into a piece of the file. Each is a gzip member of its own, which the
 * format allows: workers can zip side by side, and a resumed run can append.
 */
export async function packer({
  encoding,
  zipped,
}: Packing): Promise<(bytes: Uint8Array, first: boolean) => Uint8Array> {
  const encode = encoding ? await encoder(encoding) : (bytes: Uint8Array) => bytes;
  if (!zipped) return encode;
  const { gzipSync } = await import("node:zlib");
  return (bytes, first) => gzipSync(encode(bytes, first));
}

async function encoder(encoding: string): Promise<(bytes: Uint8Array, first: boolean) => Uint8Array> {
  const iconv = (await import("iconv-lite")).default;
  const holds = (text: string): boolean =>
    iconv.decode(iconv.encode(text, encoding), encoding) === text.replace(/^\ufeff/, "");
  // An exporter's byte-order mark is left out where the set has none, or where the library writes its own.
  const takesMark = holds("\ufeff");
  return (bytes, first) => {
    const written = Buffer.from(bytes).toString();
    const text = first && !takesMark ? written.replace(/^\ufeff/, "") : written;
    // The library would write `?` for a character that the set lacks.
    if (!holds(text)) {
      const code = [...new Set(text)].find((char) => !holds(char))?.codePointAt(0) ?? 0;
      const name = `U+${code.toString(16).toUpperCase().padStart(4, "0")}`;
      throw runError("not-encodable", `${encoding} has no character ${name}. Set \`encoding\` to utf-8.`);
    }
    return iconv.encode(text, encoding, first ? undefined : { addBOM: false });
  };
}
