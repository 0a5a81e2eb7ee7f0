import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { runError, SluicewayError } from "../../support/errors.ts";

type Bytes = AsyncIterable<Uint8Array>;

/** Past this size, a file may unzip to at most `MOST_GROWTH` times what it took. */
const ANY_GROWTH_BELOW = 2 ** 30;
const MOST_GROWTH = 500;

export async function* gunzipped(bytes: Bytes, file: string): Bytes {
  const gunzip = createGunzip({ chunkSize: 256 * 1024 });
  let size = 0;
  try {
    // Reading the last stream throws whatever failed, so the callback has nothing to add.
    for await (const part of pipeline(Readable.from(bytes, { objectMode: false }), gunzip, () => {})) {
      size += part.length;
      if (size > ANY_GROWTH_BELOW && size > gunzip.bytesWritten * MOST_GROWTH) {
        throw runError(
          "too-large",
          `it unzips to over 1 GiB and ${MOST_GROWTH} times its size. If that is right, unzip it first.`,
          { file },
        );
      }
      yield part;
    }
  } catch (error) {
    if (error instanceof SluicewayError) throw error;
    throw runError(
      "bad-gzip",
      `it is damaged or not gzip (${(error as Error).message}). Get a whole copy of the file.`,
      { file },
    );
  }
}

export async function* inUtf8(bytes: Bytes, encoding: string, file: string): Bytes {
  const decoder = (await import("iconv-lite")).default.getDecoder(encoding);
  let line = 1;
  // The library has no strict mode: it puts U+FFFD for bytes that a set does not have. UTF-16 may really hold one.
  const invalid = /^(utf|ucs)/i.test(encoding) ? /\p{Surrogate}/u : /[\ufffd\p{Surrogate}]/u;
  let half = "";
  const checked = (decoded: string, last: boolean): Uint8Array => {
    // A part may end between the two halves of a character.
    const all = half + decoded;
    half = !last && /[\ud800-\udbff]/.test(all.slice(-1)) ? all.slice(-1) : "";
    const text = all.slice(0, all.length - half.length);
    const bad = text.search(invalid);
    for (let at = text.indexOf("\n"); at >= 0 && (bad < 0 || at < bad); at = text.indexOf("\n", at + 1)) line++;
    if (bad < 0) return Buffer.from(text);
    throw runError("bad-encoding", `these bytes are not ${encoding}. Set \`encoding\` to the file's character set.`, {
      file,
      line,
    });
  };
  for await (const part of bytes)
    yield checked(decoder.write(Buffer.from(part.buffer, part.byteOffset, part.length)), false);
  yield checked(decoder.end() ?? "", true);
}
