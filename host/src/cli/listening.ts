import type { Listening, ListenOptions } from "../server/listen.ts";
import type { Log } from "./log.ts";
import type { ListenFlags } from "./options.ts";

export function listenOptions({ host, port, allowHost }: ListenFlags): ListenOptions {
  return { host, port, allowedHosts: allowHost, token: process.env.SLUICEWAY_TOKEN || undefined };
}

/** Says where a server is. A token that the operator chose stays out of the log. */
export function announce({ url, token }: Listening, what: string, log: Log): void {
  const withToken = process.env.SLUICEWAY_TOKEN ? "the token in SLUICEWAY_TOKEN" : `the token ${token}`;
  log({ level: "info", message: `${what} at ${url} with ${withToken}` });
}
