import type { HttpRule } from "../../grants/grant.ts";
import { Semaphore } from "../../support/semaphore.ts";
import type { BrokerSetup } from "../broker/options.ts";
import type { Principal } from "../broker/principal.ts";
import { Refused, type Result, settle } from "../refusal.ts";
import { NotPublic } from "./addresses.ts";
import { Receiver } from "./incoming.ts";
import type { HttpRequest, HttpResponse } from "./messages.ts";
import { authorise, type Outgoing, redirected } from "./outgoing.ts";
import { Pacer, pause, retryDelay } from "./pacing.ts";
import { Transport } from "./transport.ts";

const MOST_IN_FLIGHT = 32;
const MOST_RETRIES = 5;
const MOST_REDIRECTS = 5;
/** Ends a response that trickles in just fast enough for the read time-out. */
const LONGEST_EXCHANGE_MS = 600_000;

/** What the requests of one `send` share. */
interface Call {
  plugin: Principal;
  signal: AbortSignal;
  receiver: Receiver;
}

/** Sends the requests of a pipeline's plugins. Concurrency and rates go by plugin, over all its steps and workers. */
export class HttpClient {
  private readonly readOnly: boolean;
  private readonly transport: Transport;
  private readonly slots = new Map<string, Semaphore>();
  private readonly pacers = new Map<HttpRule, Pacer>();

  constructor(setup: BrokerSetup) {
    this.readOnly = setup.readOnly;
    this.transport = new Transport(setup);
  }

  send(plugin: Principal, requests: HttpRequest[], signal: AbortSignal): Promise<Result<HttpResponse>[]> {
    const call = { plugin, signal, receiver: new Receiver() };
    const slots = this.slots.get(plugin.grant.use) ?? new Semaphore(MOST_IN_FLIGHT);
    this.slots.set(plugin.grant.use, slots);
    return Promise.all(requests.map((request) => settle(() => slots.run(() => this.follow(call, request)))));
  }

  close(): Promise<void> {
    return this.transport.close();
  }

  private async follow(call: Call, request: HttpRequest, hops = 0): Promise<HttpResponse> {
    if (hops > MOST_REDIRECTS) throw new Refused("failed", `The server redirected over ${MOST_REDIRECTS} times.`);
    const outgoing = authorise(call.plugin, request, this.readOnly);
    const response = await this.persist(call, outgoing);
    const next = redirected(call.plugin, request, outgoing, response);
    if (next?.method === request.method) return this.follow(call, next, hops + 1);
    // After a 303 the body has been taken. A failure to get the result must not make the plugin send it again.
    const result = next && (await settle(() => this.follow(call, next, hops + 1)));
    if (result?.tag === "ok" && result.val.status < 300) return withoutSecrets(call.plugin, outgoing, result.val);
    return withoutSecrets(call.plugin, outgoing, response);
  }

  private async persist(call: Call, outgoing: Outgoing): Promise<HttpResponse> {
    const { method, options } = outgoing;
    const mayRepeat = options.repeatable || (method !== "POST" && method !== "PATCH");
    const retries = mayRepeat ? Math.min(options.retries, MOST_RETRIES) : 0;
    for (let attempt = 0; ; attempt++) {
      const result = await settle(() => this.exchange(call, outgoing));
      const response = result.tag === "ok" ? result.val : undefined;
      const passing = result.tag === "ok" || result.val.reason === "unavailable";
      const delay = passing && attempt < retries ? retryDelay(attempt, response) : undefined;
      if (delay !== undefined) await pause(delay, call.signal);
      else if (result.tag === "ok") return result.val;
      else throw new Refused(result.val.reason, result.val.message);
    }
  }

  private async exchange({ plugin, signal, receiver }: Call, outgoing: Outgoing): Promise<HttpResponse> {
    const { rule } = outgoing;
    const pacer = this.pacers.get(rule) ?? new Pacer(rule.interval);
    this.pacers.set(rule, pacer);
    await pacer.turn(signal);
    signal.throwIfAborted();
    plugin.allow(outgoing.use);
    // Not AbortSignal.any, which on Node 20 leaves something behind on the long-lived signal for each use.
    const ending = new AbortController();
    const cancel = (): void => ending.abort(signal.reason);
    const timer = setTimeout(() => ending.abort(new Error("it took over 10 minutes")), LONGEST_EXCHANGE_MS);
    signal.addEventListener("abort", cancel);
    try {
      const response = await receiver.receive(await this.transport.exchange(outgoing, ending.signal));
      pacer.heed(response);
      return response;
    } catch (error) {
      throw explain(plugin, outgoing, error);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", cancel);
    }
  }
}

function explain(plugin: Principal, { method, url, rule, use, secrets }: Outgoing, error: unknown): Refused {
  if (error instanceof Refused) return error;
  if (error instanceof NotPublic) {
    const remedy = plugin.remedy({ http: [rule] });
    remedy.http[0].private = true;
    return plugin.deny(use, `send ${method} to ${url.origin} at an address that is not public`, remedy);
  }
  const { message, code = "" } = error as NodeJS.ErrnoException;
  const cause = secrets.redact(message || code);
  const lasting = /CERT|SELF_SIGNED|_SSL_|_TLS_|UNABLE_TO_|ENOTFOUND/.test(code);
  return new Refused(lasting ? "failed" : "unavailable", `${method} to ${url.origin} failed: ${cause}.`);
}

/** Some servers quote a request's credentials, above all when they refuse it. */
function withoutSecrets(plugin: Principal, { url, secrets }: Outgoing, response: HttpResponse): HttpResponse {
  const { status, headers, body } = response;
  const blanked = headers.map(({ name, value }) => ({ name: secrets.redact(name), value: secrets.redact(value) }));
  if (!secrets.foundIn(body)) return { status, headers: blanked, body };
  plugin.warn(`A response from ${url.origin} held a secret, which the plugin got as [secret].`);
  return { status, headers: blanked, body: new Uint8Array(secrets.redactBytes(body)) };
}
