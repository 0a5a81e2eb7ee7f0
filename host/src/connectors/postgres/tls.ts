// libpq's `sslmode`, in the terms of Node's TLS.
import { existsSync, readFileSync } from "node:fs";
import { isIP } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { type ConnectionOptions, checkServerIdentity, type SecureVersion } from "node:tls";
import { badUrl, type Endpoint, isSocket, type Parameters } from "./url.ts";

/** The files that a parameter can name, and what each is called in libpq's own folder. */
export const TLS_FILES = {
  sslrootcert: "root.crt",
  sslcrl: "root.crl",
  sslcert: "postgresql.crt",
  sslkey: "postgresql.key",
} as const;

/** The ways to try an endpoint, in order. `false` is plain text. */
export function transports(parameters: Parameters, endpoint: Endpoint): (ConnectionOptions | false)[] {
  const { sslmode } = parameters;
  if (sslmode === "disable" || isSocket(endpoint)) return [false];
  const tls = tlsOptions(parameters, endpoint);
  return sslmode === "allow" ? [false, tls] : sslmode === "prefer" ? [tls, false] : [tls];
}

function tlsOptions(parameters: Parameters, { host }: Endpoint): ConnectionOptions {
  const { sslmode = "", sslrootcert, sslsni } = parameters;
  const ca = sslrootcert === "system" ? undefined : contentOf(parameters, "sslrootcert");
  const cert = contentOf(parameters, "sslcert");
  // Anyone can get a certificate from a public authority, so with those only the name proves anything.
  const checksName = sslmode === "verify-full" || (sslmode === "verify-ca" && !ca);
  return {
    ca,
    cert,
    key: cert && contentOf(parameters, "sslkey"),
    crl: ca && contentOf(parameters, "sslcrl"),
    rejectUnauthorized: ca !== undefined || checksName,
    checkServerIdentity: (_, certificate) => (checksName ? checkServerIdentity(host, certificate) : undefined),
    servername: isIP(host) || sslsni === "0" ? undefined : host,
    minVersion: parameters.ssl_min_protocol_version as SecureVersion | undefined,
    maxVersion: parameters.ssl_max_protocol_version as SecureVersion | undefined,
  };
}

/** libpq passes over a named file that is missing. Here that is an error, since it would turn verification off. */
function contentOf(parameters: Parameters, key: keyof typeof TLS_FILES): Buffer | undefined {
  const folder = process.env.APPDATA ? join(process.env.APPDATA, "postgresql") : join(homedir(), ".postgresql");
  const path = parameters[key] ?? join(folder, TLS_FILES[key]);
  if (parameters[key] === undefined && !existsSync(path)) return undefined;
  try {
    return readFileSync(path);
  } catch (error) {
    throw badUrl(`cannot read the ${key} file "${path}" (${(error as NodeJS.ErrnoException).code}).`);
  }
}
