// Connection URLs and PG* variables, read as libpq reads them.
import { existsSync } from "node:fs";
import { usageError } from "../../support/errors.ts";

/** The parameters that take effect, each with the variable that stands in for it. */
const VARIABLES = {
  host: "PGHOST",
  hostaddr: "PGHOSTADDR",
  port: "PGPORT",
  dbname: "PGDATABASE",
  user: "PGUSER",
  options: "PGOPTIONS",
  application_name: "PGAPPNAME",
  fallback_application_name: undefined,
  connect_timeout: "PGCONNECT_TIMEOUT",
  channel_binding: "PGCHANNELBINDING",
  target_session_attrs: "PGTARGETSESSIONATTRS",
  gssencmode: "PGGSSENCMODE",
  sslmode: "PGSSLMODE",
  sslnegotiation: "PGSSLNEGOTIATION",
  sslrootcert: "PGSSLROOTCERT",
  sslcert: "PGSSLCERT",
  sslkey: "PGSSLKEY",
  sslcrl: "PGSSLCRL",
  sslsni: "PGSSLSNI",
  ssl_min_protocol_version: "PGSSLMINPROTOCOLVERSION",
  ssl_max_protocol_version: "PGSSLMAXPROTOCOLVERSION",
};

/** What every session sets for itself, or what no current server offers. */
const IGNORED = /^(keepalives(_idle|_interval|_count)?|tcp_user_timeout|client_encoding|sslcompression)$/;
const TLS_VERSIONS = ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"];
const CHOICES: { [Key in Keyword]?: string[] } = {
  sslmode: ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"],
  sslnegotiation: ["postgres", "direct"],
  channel_binding: ["disable", "prefer", "require"],
  gssencmode: ["disable", "prefer"],
  target_session_attrs: ["any", "read-write", "read-only", "primary", "standby", "prefer-standby"],
  ssl_min_protocol_version: TLS_VERSIONS,
  ssl_max_protocol_version: TLS_VERSIONS,
};
const URL_PARTS = /^postgres(?:ql)?:\/\/(?:([^/?]*)@)?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/s;
const DEFAULT_PORT = "5432";
const PACKAGED_SOCKETS = "/var/run/postgresql";

export type Keyword = keyof typeof VARIABLES;
export type Parameters = { [Key in Keyword]?: string };

export interface Endpoint {
  /** The name to expect in a certificate, or the folder of a socket. */
  host: string;
  /** What is dialled. */
  address: string;
  port: number;
}

/** What the URL itself says. */
export function parseUrl(url: string): Parameters {
  const parts = URL_PARTS.exec(url);
  if (!parts) throw badUrl("`url` must look like postgres://user@host:5432/database.");
  const [, user = "", hosts, dbname = "", query = ""] = parts;
  const pairs = query.split("&").flatMap((pair) => (pair ? [pair.split(/=(.*)/s, 2).map(decode)] : []));
  if (/:./.test(user) || pairs.some(([key]) => /^(ssl)?password$/.test(key)))
    throw usageError(
      "secret-in-pipeline",
      "the password must not stand in `url`. Give it as `password: { env: NAME }` or `{ file: PATH }`.",
      { property: "url" },
    );
  const places = hosts.split(",").map((place) => /^(?:\[(.+)\]|([^:]*))(?::(.*))?$/s.exec(place) ?? []);
  const given: Record<string, string> = {
    user: decode(user.replace(/:$/, "")),
    host: places.map(([, bracketed, plain]) => decode(bracketed ?? plain)).join(),
    port: places.map(([, , , port = ""]) => port).join(),
    dbname: decode(dbname),
  };
  for (const [key, value] of pairs) {
    if (key === "ssl" && value === "true") given.sslmode = "require";
    else if (Object.hasOwn(VARIABLES, key) && value !== undefined) given[key] = value;
    // What follows a question mark in a password is no parameter, and must not be shown.
    else if (value === undefined || !/^\w+$/.test(key)) throw badUrl("each parameter in `url` must be name=value.");
    else if (!IGNORED.test(key))
      throw badUrl(`\`url\` cannot take "${key}". Give a server setting as options=-c%20name%3Dvalue.`);
  }
  return Object.fromEntries(Object.entries(given).filter(([, value]) => value !== ""));
}

/** Fills in from the environment what the URL leaves out, and checks the whole. */
export function withEnvironment(given: Parameters, env: NodeJS.ProcessEnv): Parameters {
  const all = { ...given };
  for (const [key, variable] of Object.entries(VARIABLES) as [Keyword, string | undefined][]) {
    const value = given[key] ?? ((variable && env[variable]) || undefined);
    if (value === undefined) continue;
    all[key] = value;
    if (CHOICES[key]?.includes(value) === false)
      throw badUrl(`${given[key] ? key : variable} cannot be "${value}". Use one of ${CHOICES[key].join(", ")}.`);
  }
  if (!/^-?\d+$/.test(all.connect_timeout ?? "0")) throw badUrl("connect_timeout must be a whole number of seconds.");
  if (env.PGTZ) all.options = `${all.options ?? ""} -c timezone=${env.PGTZ.replace(/[\s\\]/g, "\\$&")}`;
  all.sslmode ??= all.sslrootcert === "system" ? "verify-full" : "prefer";
  if (all.sslrootcert === "system" && all.sslmode !== "verify-full")
    throw badUrl("sslrootcert=system needs sslmode=verify-full.");
  if (all.sslnegotiation === "direct" && !/^(require|verify)/.test(all.sslmode))
    throw badUrl("sslnegotiation=direct needs sslmode=require or stricter.");
  return all;
}

/** The servers to try, in order. */
export function endpointsOf({ host, hostaddr, port = "" }: Parameters): Endpoint[] {
  const [hosts, addresses, ports] = [host?.split(","), hostaddr?.split(","), port.split(",")];
  const count = (addresses ?? hosts)?.length ?? 1;
  if ((hosts && hosts.length !== count) || (ports.length > 1 && ports.length !== count))
    throw badUrl("give one port for all hosts, or as many ports and addresses as there are hosts.");
  return Array.from({ length: count }, (_, at) => {
    const number = (ports[at] ?? ports[0]) || DEFAULT_PORT;
    // The text is not quoted: it may be the start of a password that has a slash in it.
    if (!/^\d+$/.test(number) || Number(number) < 1 || Number(number) > 65_535)
      throw badUrl("a port must be a number from 1 to 65535.");
    const name = hosts?.[at] || addresses?.[at] || defaultHost();
    return { host: name, address: addresses?.[at] || name, port: Number(number) };
  });
}

export function isSocket({ address }: Endpoint): boolean {
  return address.startsWith("/");
}

/** libpq has the folder compiled in: Linux distributions choose the one, and PostgreSQL itself the other. */
function defaultHost(): string {
  if (process.platform === "win32") return "localhost";
  return existsSync(PACKAGED_SOCKETS) ? PACKAGED_SOCKETS : "/tmp";
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw badUrl("`url` has a % that starts no escape. Write it as %25.");
  }
}

export function badUrl(message: string): Error {
  return usageError("property-invalid", message, { property: "url" });
}
