// Turns what a plugin queued into what may go on the wire, and a redirect into the next request.
import { type HttpRule, isSafeMethod } from "../../grants/grant.ts";
import { canonicalOrigin, canonicalPath, coversOrigin, ruleFor } from "../../grants/urls.ts";
import type { Use } from "../broker/logger.ts";
import type { Principal } from "../broker/principal.ts";
import { Secrets } from "../broker/secrets.ts";
import { cut, Refused } from "../refusal.ts";
import type { HttpOptions, HttpPart, HttpRequest, HttpResponse } from "./messages.ts";

const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
/** They steer the connection, or make a server take the request for another one than was granted. */
const HOSTS_OWN =
  /^(host|connection|keep-alive|upgrade|te|trailer|expect|content-length|transfer-encoding|accept-encoding|forwarded|proxy-.*|x-forwarded-.*|x-(http-)?method.*|x-(original|rewrite)-url)$/;
/** The headers that follow a redirect to another origin. Any other may be a credential. */
const HARMLESS = new Set(["accept", "accept-language", "content-type", "user-agent"]);

/** A request that its rule allows, with the secrets in it. */
export interface Outgoing {
  method: string;
  url: URL;
  headers: Record<string, string>;
  body: Uint8Array;
  options: HttpOptions;
  rule: HttpRule;
  /** Some rule that matches says `private`. */
  allowPrivate: boolean;
  use: Use;
  secrets: Secrets;
}

export function authorise(plugin: Principal, request: HttpRequest, readOnly: boolean): Outgoing {
  const { method, parts, body, options } = request;
  const url = URL.canParse(request.url) ? new URL(request.url) : undefined;
  const origin = url && canonicalOrigin(url.origin);
  if (!url || !origin || origin.includes("*") || !/^https?:$/.test(url.protocol)) {
    throw new Refused("invalid", "The URL must start with http:// or https:// and name a host.");
  }
  if (url.username || url.password) throw new Refused("invalid", "A URL must not hold a user name or a password.");
  if (isSafeMethod(method) && body.length > 0) throw new Refused("invalid", `A ${method} request has no body.`);

  const path = canonicalPath(url.pathname);
  const secrets = [...new Set(parts.flatMap(({ secret }) => secret ?? []))];
  const use: Use = {
    capability: "http",
    action: method,
    target: plugin.facts.seesHidden ? origin : origin + path,
    ...(secrets.length > 0 && { secrets }),
  };
  const values = new Map(secrets.map((name) => [name, secretOf(plugin, name)]));
  const target = { origin, method, path, secrets };
  const rule = ruleFor(plugin.grant.http, target);
  if (!rule) {
    // A path often holds a cell's value, so it is named only where the grant already goes by paths.
    const byPath =
      !plugin.facts.seesHidden &&
      plugin.grant.http.some((other) => coversOrigin(other.origin, origin) && other.path !== "/");
    const shown = byPath ? cut(path) : "/";
    const tried = `send ${method} to ${origin}${byPath ? shown : ""}${secrets.map((name) => ` with "${name}"`).join("")}`;
    throw plugin.deny(use, tried, plugin.remedy({ http: [{ origin, methods: [method], path: shown, secrets }] }));
  }
  if (readOnly && !isSafeMethod(method)) {
    throw plugin.deny(use, `send ${method} to ${origin} while nothing may be changed`);
  }

  const headers: Record<string, string> = Object.create(null);
  for (const part of parts) {
    const value = part.value + (values.get(part.secret ?? "") ?? "");
    if (part.place === "header") addHeader(headers, part.name, value);
    else url.search += `${url.search ? "&" : ""}${encodeURIComponent(part.name)}=${encodeURIComponent(value)}`;
  }
  headers["user-agent"] ??= "sluiceway";
  headers["accept-encoding"] = "gzip, deflate, br";
  url.hash = "";
  const allowPrivate = plugin.grant.http.some((other) => other.private && ruleFor([other], target));
  return { method, url, headers, body, options, rule, allowPrivate, use, secrets: new Secrets(values.values()) };
}

function secretOf(plugin: Principal, name: string): string {
  const setting = plugin.settings.get(name);
  if (!setting?.secret) throw new Refused("invalid", `The manifest declares no secret "${cut(name)}".`);
  if (setting.value === undefined) throw new Refused("invalid", `The secret "${name}" is not set.`);
  return setting.value;
}

function addHeader(headers: Record<string, string>, given: string, value: string): void {
  const name = given.toLowerCase();
  if (!TOKEN.test(given)) throw new Refused("invalid", `"${cut(given)}" cannot be the name of a header.`);
  if (HOSTS_OWN.test(name.replaceAll("_", "-"))) throw new Refused("invalid", `Only the host sets the header ${name}.`);
  if (/(?!\t)\p{Cc}/u.test(value)) throw new Refused("invalid", `The header ${name} holds a control character.`);
  // Headers go out a byte for each character.
  const bytes = Buffer.from(value).toString("latin1");
  headers[name] = name in headers ? `${headers[name]}, ${bytes}` : bytes;
}

/**
 * The request that a redirect asks for, still to be authorised. Only a 303 turns a request with a body into a
 * GET, since it says that the body was taken. After a 301 or 302, the GET's answer would only look as if it had been.
 */
export function redirected(
  plugin: Principal,
  request: HttpRequest,
  sent: Outgoing,
  response: HttpResponse,
): HttpRequest | undefined {
  const location = headerOf(response, "location");
  const statuses = isSafeMethod(request.method) ? [301, 302, 303, 307, 308] : [303, 307, 308];
  if (location === undefined || !statuses.includes(response.status)) return undefined;
  if (!URL.canParse(location, sent.url.href)) throw new Refused("failed", "The server redirected to a bad URL.");
  const url = new URL(location, sent.url);
  const secretParameters = request.parts.filter((part) => part.place === "query" && part.secret !== undefined);
  for (const { name } of secretParameters) if (url.searchParams.has(name)) url.searchParams.delete(name);
  // What is left goes into denials that the plugin reads, and perhaps to another origin.
  if (sent.secrets.foundIn(Buffer.from(`${location.split("?")[0]} ${url.href}`))) {
    throw plugin.deny(sent.use, "follow a redirect that holds a secret");
  }
  const isKept = (part: HttpPart): boolean => {
    if (url.origin === sent.url.origin) return part.place === "header" || part.secret !== undefined;
    return part.place === "header" && part.secret === undefined && HARMLESS.has(part.name.toLowerCase());
  };
  const next = { ...request, url: url.href, parts: request.parts.filter(isKept) };
  if (response.status !== 303 || isSafeMethod(request.method)) return next;
  // A plugin that may only post has no use for the result, and has done nothing to be denied for.
  const target = { origin: canonicalOrigin(url.origin) ?? "", method: "GET", path: canonicalPath(url.pathname) };
  if (!ruleFor(plugin.grant.http, { ...target, secrets: [] })) return undefined;
  const parts = next.parts.filter(({ place, name }) => place !== "header" || !/^content-/i.test(name));
  return { ...next, method: "GET", body: new Uint8Array(), parts };
}

export function headerOf(response: Pick<HttpResponse, "headers">, name: string): string | undefined {
  return response.headers.find((header) => header.name === name)?.value;
}
