// Finds a session among a URL's hosts, in libpq's order and with its fallbacks.
import type { ConnectionOptions } from "node:tls";
import type { Client, DatabaseError } from "pg";
import type { Server } from "./server.ts";
import { transports } from "./tls.ts";
import type { Endpoint } from "./url.ts";

type Driver = typeof import("pg");

const CONNECT_SECONDS = 10;
const STARTING = "57P03";
const UNAUTHORIZED = /^28/;
const NO_TLS = /does not support SSL/;
const UNBOUND = "it did not log in with channel binding, which `url` requires";

const SUITS: Record<string, string> = {
  "read-write": "current_setting('transaction_read_only') = 'off'",
  "read-only": "current_setting('transaction_read_only') = 'on'",
  primary: "not pg_is_in_recovery()",
  standby: "pg_is_in_recovery()",
};

/** No host is of the kind that `target_session_attrs` asks for, as during a failover. */
class Unsuitable extends Error {}

/** Whether a failure that is not the server's own answer may pass. */
export function isUnreachable(error: Error): boolean {
  const { code = "", severity } = error as DatabaseError;
  if (severity) return false;
  return (
    error instanceof Unsuitable ||
    /^E(CONN|PIPE|TIMEDOUT|HOST|NET|AI_AGAIN|NOENT|ADDRNOTAVAIL)/.test(code) ||
    /terminated|timeout/.test(error.message)
  );
}

export async function dial(driver: Driver, server: Server, signal: AbortSignal): Promise<Client> {
  const { target_session_attrs: target = "any" } = server.parameters;
  let failure: unknown;
  for (const wanted of target === "prefer-standby" ? ["standby", "any"] : [target]) {
    for (const endpoint of server.endpoints) {
      let client: Client | undefined;
      try {
        client = await negotiate(driver, server, endpoint, signal);
        if (wanted === "any" || (await client.query(`select ${SUITS[wanted]} as suits`)).rows[0].suits) return client;
        throw new Unsuitable(`found no server that is ${wanted}`);
      } catch (error) {
        client?.end().catch(() => {});
        signal.throwIfAborted();
        // A server that answers and refuses ends the search.
        const { code } = error as DatabaseError;
        if (!isUnreachable(error as Error) && code !== STARTING && code !== "ENOTFOUND") throw error;
        failure = error;
      }
    }
  }
  throw failure;
}

async function negotiate(driver: Driver, server: Server, endpoint: Endpoint, signal: AbortSignal): Promise<Client> {
  const [first, second] = transports(server.parameters, endpoint);
  try {
    return await logIn(driver, server, endpoint, first, signal);
  } catch (error) {
    const { severity, code = "", message } = error as DatabaseError;
    const final = severity ? !UNAUTHORIZED.test(code) : isUnreachable(error as Error);
    if (second === undefined || final) throw error;
    return logIn(driver, server, endpoint, second, signal).catch((again: DatabaseError) => {
      // That one way is closed says less than why the other failed.
      const closed = NO_TLS.test(again.message) || (again.code === "28000" && !NO_TLS.test(message));
      throw closed ? error : again;
    });
  }
}

async function logIn(
  driver: Driver,
  { parameters, password }: Server,
  { address, port }: Endpoint,
  ssl: ConnectionOptions | false,
  signal: AbortSignal,
): Promise<Client> {
  signal.throwIfAborted();
  const mustBind = parameters.channel_binding === "require";
  let [offered, proven] = [false, false];
  const boundPassword = async (): Promise<string> => {
    if (!offered) throw new Error(UNBOUND);
    return password ?? process.env.PGPASSWORD ?? "";
  };
  const client = new driver.Client({
    ...{ host: address, port, ssl, user: parameters.user, database: parameters.dbname },
    ...{ sslnegotiation: (ssl && parameters.sslnegotiation) || "postgres" },
    password: mustBind ? boundPassword : password,
    enableChannelBinding: ssl !== false && parameters.channel_binding !== "disable",
    options: parameters.options,
    application_name: parameters.application_name,
    fallback_application_name: parameters.fallback_application_name ?? "sluiceway",
    connectionTimeoutMillis: 1000 * Math.max(0, Number(parameters.connect_timeout ?? CONNECT_SECONDS)),
    keepAlive: true,
    keepAliveInitialDelayMillis: 30_000,
  } as ConstructorParameters<Driver["Client"]>[0]);
  // The driver binds where it can, but has no way to insist.
  client.connection.on("authenticationSASL", ({ mechanisms }) => {
    offered = ssl !== false && mechanisms.includes("SCRAM-SHA-256-PLUS");
  });
  client.connection.on("authenticationSASLFinal", () => {
    proven = offered;
  });
  const hangUp = (): void => void client.connection.stream.destroy();
  client.on("error", () => {});
  signal.addEventListener("abort", hangUp);
  try {
    await client.connect();
    if (mustBind && !proven) throw new Error(UNBOUND);
    return client;
  } catch (error) {
    hangUp();
    throw error;
  } finally {
    signal.removeEventListener("abort", hangUp);
  }
}
