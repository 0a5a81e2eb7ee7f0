import { promisify } from "node:util";
import { brotliDecompress, gunzip, inflate, inflateRaw } from "node:zlib";
import { Refused } from "../refusal.ts";
import type { HttpResponse } from "./messages.ts";
import { headerOf } from "./outgoing.ts";
import type { RawResponse } from "./transport.ts";

const LARGEST_BODY = 16 * 2 ** 20;
const LARGEST_CALL = 64 * 2 ** 20;
const DECODERS = new Map(Object.entries({ gzip: gunzip, "x-gzip": gunzip, deflate: inflate, br: brotliDecompress }));
/** Not XML, which names its encoding again inside, nor other types, which servers label with a charset by habit. */
const TEXT_TYPE = /^\s*(text\/(?!xml)|application\/([\w.-]+\+)?(json|x-ndjson|jsonl)\b)/i;
const CHARSET = /;\s*charset\s*=\s*"?([^";\s]+)"?/i;

/** Reads the responses of one call, within the bounds on each and on them all. */
export class Receiver {
  private left = LARGEST_CALL;

  async receive(raw: RawResponse): Promise<HttpResponse> {
    const headers = Object.entries(raw.headers).flatMap(([name, values]) =>
      [values ?? []].flat().map((value) => ({ name: name.toLowerCase(), value })),
    );
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of raw.body) {
      size += chunk.length;
      if (size > LARGEST_BODY) throw tooLarge();
      chunks.push(chunk);
    }
    const encoding = headerOf({ headers }, "content-encoding")?.toLowerCase() ?? "identity";
    const encoded = encoding !== "identity" && size > 0;
    const plain = encoded ? await decode(Buffer.concat(chunks), encoding) : Buffer.concat(chunks);
    const type = headers.find(({ name }) => name === "content-type");
    const body = (type && toUtf8(plain, type.value)) ?? plain;
    if (type && body !== plain) type.value = type.value.replace(CHARSET, "; charset=utf-8");
    if (body.length > LARGEST_BODY) throw tooLarge();
    if (body.length > this.left)
      throw new Refused("limit", "The responses to one call are over 64 MiB. Send fewer at a time.");
    this.left -= body.length;
    const stale = encoded || body !== plain ? ["content-encoding", "content-length"] : [];
    // A small Buffer is a view of a pool, and all of the pool would be cloned to the worker.
    return {
      status: raw.status,
      headers: headers.filter(({ name }) => !stale.includes(name)),
      body: new Uint8Array(body),
    };
  }
}

async function decode(bytes: Buffer, encoding: string): Promise<Buffer> {
  const decoder = encoding === "deflate" && !hasZlibHeader(bytes) ? inflateRaw : DECODERS.get(encoding);
  if (!decoder) throw new Refused("failed", "The response is in an encoding that was not asked for.");
  try {
    return await promisify<Buffer, { maxOutputLength: number }, Buffer>(decoder)(bytes, {
      maxOutputLength: LARGEST_BODY,
    });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE") throw tooLarge();
    throw new Refused("failed", `The response is not valid ${encoding}.`);
  }
}

/** `deflate` means the zlib format, but some servers leave out its header (RFC 9110, 8.4.1.2). */
function hasZlibHeader([method, flags]: Buffer): boolean {
  return (method & 0x0f) === 8 && (method * 256 + flags) % 31 === 0;
}

/** Text in another declared charset as UTF-8, the only one that plugins read and that secrets are looked for in. */
function toUtf8(bytes: Buffer, contentType: string): Buffer | undefined {
  const charset = TEXT_TYPE.test(contentType) ? CHARSET.exec(contentType)?.[1] : undefined;
  if (!charset || bytes.length === 0 || /^(utf-?8|(us-)?ascii$|binary$)/i.test(charset)) return undefined;
  try {
    const decoder = new TextDecoder(charset, { fatal: true });
    // Unless it streams, Node 20 takes windows-1252 for Latin-1.
    return Buffer.from(decoder.decode(bytes, { stream: true }) + decoder.decode());
  } catch {
    throw new Refused("failed", "The response cannot be read in the charset that its Content-Type declares.");
  }
}

function tooLarge(): Refused {
  return new Refused("limit", "The response is over 16 MiB.");
}
