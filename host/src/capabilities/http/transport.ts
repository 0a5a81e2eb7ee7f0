import { lookup } from "node:dns/promises";
import { isIP, type LookupFunction } from "node:net";
import { Agent, type Dispatcher, EnvHttpProxyAgent } from "undici";
import { isAddress } from "../../grants/urls.ts";
import type { BrokerSetup } from "../broker/options.ts";
import { environmentValue } from "../broker/settings.ts";
import { Refused } from "../refusal.ts";
import { addressesOf, isThisMachine, NotPublic } from "./addresses.ts";
import type { Resolver } from "./messages.ts";
import type { Outgoing } from "./outgoing.ts";

const CONNECT_SECONDS = { usual: 10, most: 60 };
const READ_MS = { usual: 30_000, most: 300_000 };

export interface RawResponse {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

const systemResolver: Resolver = async (hostname) => (await lookup(hostname, { all: true })).map((it) => it.address);

/** Puts one request on the wire, or hands it to the stand-in. Connections are kept alive. */
export class Transport {
  private readonly setup: BrokerSetup;
  private readonly resolver: Resolver;
  private readonly agents = new Map<string, Dispatcher>();

  constructor(setup: BrokerSetup) {
    this.setup = setup;
    this.resolver = setup.resolver ?? systemResolver;
  }

  async exchange(outgoing: Outgoing, signal: AbortSignal): Promise<RawResponse> {
    const { method, url, headers, body, options, allowPrivate } = outgoing;
    if (this.setup.http) {
      const answer = await this.setup.http({ method, url: url.href, headers: { ...headers }, body });
      return { status: answer.status ?? 200, headers: answer.headers ?? {}, body: [Buffer.from(answer.body ?? "")] };
    }
    const proxied = !isThisMachine(url.hostname) && Boolean(this.proxies().httpProxy || this.proxies().httpsProxy);
    if (proxied && !isAddress(url.hostname)) {
      // The proxy dials, so this look-up is only a first check. Many networks behind one resolve no public name.
      await addressesOf(url.hostname, allowPrivate, this.resolver).catch((error) => {
        if (error instanceof NotPublic) throw error;
      });
    }
    const readTimeout = Math.min(options.readTimeout || READ_MS.usual, READ_MS.most);
    const response = await this.agentFor(outgoing, proxied).request({
      origin: url.origin,
      path: url.pathname + url.search,
      method,
      headers,
      body: body.length > 0 ? body : null,
      headersTimeout: readTimeout,
      bodyTimeout: readTimeout,
      // Whether to send a request again is the client's decision alone.
      idempotent: false,
      signal,
    });
    return { status: response.statusCode, headers: response.headers, body: response.body };
  }

  async close(): Promise<void> {
    await Promise.all([...this.agents.values()].map((agent) => agent.destroy()));
  }

  /** A connection that a `private` rule opened is never lent to a rule without it. */
  private agentFor({ options, allowPrivate }: Outgoing, proxied: boolean): Dispatcher {
    const seconds = Math.min(Math.ceil(options.connectTimeout / 1000) || CONNECT_SECONDS.usual, CONNECT_SECONDS.most);
    const key = `${allowPrivate} ${proxied} ${seconds}`;
    const known = this.agents.get(key);
    if (known) return known;
    const connect = { timeout: seconds * 1000, lookup: this.checkedLookup(allowPrivate), autoSelectFamily: true };
    const agent = proxied ? this.proxyAgent(connect) : new Agent({ connect });
    this.agents.set(key, agent);
    return agent;
  }

  private proxyAgent(connect: { timeout: number; lookup: LookupFunction }): Dispatcher {
    try {
      return new EnvHttpProxyAgent({
        ...this.proxies(),
        connect,
        proxyTunnel: false,
        proxyTls: { timeout: connect.timeout },
      });
    } catch {
      // The cause would quote the URL, and with it the proxy's password.
      throw new Refused("failed", "HTTP_PROXY or HTTPS_PROXY is not a URL such as http://proxy:3128.");
    }
  }

  /** The socket connects to the very addresses that were checked, so a second answer cannot differ. */
  private checkedLookup(allowPrivate: boolean): LookupFunction {
    return (hostname, _, done) => {
      addressesOf(hostname, allowPrivate, this.resolver).then(
        (addresses) =>
          done(
            null,
            addresses.map((address) => ({ address, family: isIP(address) })),
          ),
        (error) => done(error, []),
      );
    };
  }

  private proxies(): { httpProxy: string; httpsProxy: string; noProxy: string } {
    const value = (name: string): string =>
      environmentValue(this.setup, name) ?? environmentValue(this.setup, name.toUpperCase()) ?? "";
    return { httpProxy: value("http_proxy"), httpsProxy: value("https_proxy"), noProxy: value("no_proxy") };
  }
}
