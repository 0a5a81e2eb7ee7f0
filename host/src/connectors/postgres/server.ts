// The properties that say which server a step talks to.
import type { Property } from "../../contract/documents.ts";
import type { StepContext } from "../../step-api/step.ts";
import { resolvePath } from "../../support/reach.ts";
import { PASSWORD } from "../common.ts";
import { TLS_FILES } from "./tls.ts";
import { type Endpoint, endpointsOf, isSocket, type Parameters, parseUrl, withEnvironment } from "./url.ts";

export const SERVER: Property[] = [
  {
    name: "url",
    kind: "text",
    required: true,
    label: "URL",
    help: "Such as `postgres://user@host:5432/database?sslmode=verify-full`, without the password.",
  },
  PASSWORD,
];

export interface Server {
  /** For messages. */
  name: string;
  endpoints: Endpoint[];
  parameters: Parameters;
  password?: string;
  /** No message may quote a value. */
  discreet?: boolean;
}

export function serverOf({ properties, confine, secret }: StepContext): Server {
  const given = parseUrl(properties.url as string);
  const parameters = withEnvironment(given, process.env);
  const endpoints = endpointsOf(parameters);
  const files = Object.entries(given).flatMap(([key, path]) => (key in TLS_FILES && path !== "system" ? path : []));
  const sockets = endpoints.filter(isSocket).map(({ address }) => address);
  // As with libpq, these paths start at the process's working folder.
  for (const path of [...files, ...sockets]) resolvePath({ folder: ".", confine }, path, "url");
  const name = `${endpoints.map(({ host, port }) => `${host}:${port}`)}/${parameters.dbname ?? ""}`;
  return { name, endpoints, parameters, password: secret("password", properties.password) };
}
