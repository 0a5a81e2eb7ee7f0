import { promisify } from "node:util";
import { brotliDecompress, gunzip, inflate } from "node:zlib";
import { Refused } from "../refusal.ts";
import type { HttpResponse } from "./messages.ts";
import { headerOf } from "./outgoing.ts";
import type { RawResponse } from "./transport.ts";

const LARGEST_BODY = 16 * 2 ** 20;
const LARGEST_CALL = 64 * 2 ** 20;
const DECODERS = new Map(Object.entries({ gzip: gunzip, "x-gzip": gunzip, deflate: inflate, br: brotliDecompress }));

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
    const body = encoded ? await decode(Buffer.concat(chunks), encoding) : Buffer.concat(chunks);
    if (body.length > this.left)
      throw new Refused("limit", "The responses to one call are over 64 MiB. Send fewer at a time.");
    this.left -= body.length;
    const stale = encoded ? ["content-encoding", "content-length"] : [];
    // A small Buffer is a view of a pool, and all of the pool would be cloned to the worker.
    return {
      status: raw.status,
      headers: headers.filter(({ name }) => !stale.includes(name)),
      body: new Uint8Array(body),
    };
  }
}

async function decode(bytes: Buffer, encoding: string): Promise<Buffer> {
  const decoder = DECODERS.get(encoding);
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

function tooLarge(): Refused {
  return new Refused("limit", "The response is over 16 MiB.");
}
