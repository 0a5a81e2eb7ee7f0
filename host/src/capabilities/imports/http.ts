import { runError } from "../../support/errors.ts";
import type { Channel } from "../channel.ts";
import type { HttpOptions, HttpPart, HttpRequest, HttpResponse } from "../http/messages.ts";
import { Refused, type Result } from "../refusal.ts";

const MOST_QUEUED = 1024;
const MOST_QUEUED_BYTES = 64 * 2 ** 20;
const MOST_PARTS = 256;
/** The URL, the query and the headers of one request. */
const LONGEST_HEAD = 64 * 1024;

/** Only queues: the broker checks and sends. */
export function httpImport(channel: Channel): object {
  /** Undefined stands for a request that was too large to keep. */
  let queued: (HttpRequest | undefined)[] = [];
  let bytes = 0;
  let head = 0;

  function add(part: HttpPart): void {
    if (queued.length === 0) throw runError("plugin-trap", "The plugin added to a request before it queued one.");
    const request = queued.at(-1);
    head += part.name.length + part.value.length + (part.secret?.length ?? 0);
    if (request?.parts.push(part) === MOST_PARTS + 1 || head > LONGEST_HEAD) queued[queued.length - 1] = undefined;
  }

  return {
    queue(method: string, url: string, body: Uint8Array, options: HttpOptions): void {
      if (queued.length === MOST_QUEUED)
        throw runError("plugin-trap", `The plugin queued over ${MOST_QUEUED} requests.`);
      head = url.length;
      const fits = head <= LONGEST_HEAD && bytes + body.length <= MOST_QUEUED_BYTES;
      if (fits) bytes += body.length;
      queued.push(fits ? { method: method.toUpperCase(), url, body, options, parts: [] } : undefined);
    },
    add: (place: HttpPart["place"], name: string, value: string) => add({ place, name, value }),
    addSecret: (place: HttpPart["place"], name: string, value: string, secret: string) =>
      add({ place, name, value, secret }),
    send(): Result<HttpResponse>[] {
      const requests = queued;
      [queued, bytes] = [[], 0];
      let answers: Result<HttpResponse>[];
      try {
        answers = channel.ask(
          "send",
          requests.filter((request) => request !== undefined),
        );
      } catch (error) {
        if (!(error instanceof Refused)) throw error;
        return requests.map(() => ({ tag: "err", val: error.payload }));
      }
      const message = `A request has at most ${MOST_PARTS} headers and parameters, in 64 KiB with its URL, and the bodies of one call at most 64 MiB.`;
      let next = 0;
      return requests.map((request) => (request ? answers[next++] : { tag: "err", val: { reason: "limit", message } }));
    },
  };
}
