// What every request to a Sluiceway server must pass before a route sees it.
import { timingSafeEqual } from "node:crypto";
import { isIP } from "node:net";
import type { HttpBindings } from "@hono/node-server";
import type { Context, MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { ContentfulStatusCode } from "hono/utils/http-status";

export const LARGEST_BODY = 16 * 2 ** 20;

export type ServerEnv = { Bindings: HttpBindings };

export interface GuardOptions {
  token: string;
  /** Names that clients may reach the server by, besides `localhost` and plain addresses. */
  allowedHosts: readonly string[];
  /** In bytes. */
  largestBody: number;
  /** Whether a GET of this path needs no token, as for a health check or a page's own files. */
  isPublic(path: string): boolean;
  /** The routes hold a body of unstated length to `largestBody` themselves, so the guard need not buffer it. */
  routesCountBodies?: boolean;
}

/** The body of every answer that is not a success. */
export function refuse(context: Context, status: ContentfulStatusCode, code: string, message: string): Response {
  return context.json({ problems: [{ code, message }] }, status);
}

export function refuseTooLarge(context: Context, largestBody: number): Response {
  return refuse(
    context,
    413,
    "body-too-large",
    `A request may hold ${largestBody} bytes at most. Send less at a time.`,
  );
}

export function guard(options: GuardOptions): MiddlewareHandler<ServerEnv> {
  const { token, allowedHosts, largestBody, isPublic, routesCountBodies } = options;
  const expected = Buffer.from(token);
  const names = new Set(["localhost", ...allowedHosts.map((name) => name.toLowerCase())]);
  const tooLarge = (context: Context) => refuseTooLarge(context, largestBody);
  const limitStream = bodyLimit({ maxSize: largestBody, onError: tooLarge });

  return async (context, next) => {
    const { headers, method } = context.env.incoming;
    const host = headers.host?.toLowerCase() ?? "";
    // A web page can point a name of its own at this machine, but it cannot do so with a plain address.
    const name = host.replace(/:\d*$/, "").replace(/^\[(.*)\]$/, "$1");
    if (!names.has(name) && !isIP(name)) {
      return refuse(context, 403, "unknown-host", "The server does not answer to this name. See --allow-host.");
    }
    if (headers.origin !== undefined && headers.origin.replace(/^https?:\/\//, "") !== host) {
      return refuse(context, 403, "foreign-origin", "Pages from other origins may not call this server.");
    }
    const given = Buffer.from(/^bearer +(.*)$/i.exec(headers.authorization ?? "")?.[1] ?? "");
    const hasToken = given.length === expected.length && timingSafeEqual(given, expected);
    if (!hasToken && !((method === "GET" || method === "HEAD") && isPublic(context.req.path))) {
      context.header("www-authenticate", "Bearer");
      return refuse(context, 401, "token-required", 'Send the token in the header "Authorization: Bearer TOKEN".');
    }
    // Counting a stream is slow, so it is kept for bodies that do not state their length.
    if (headers["transfer-encoding"] && !routesCountBodies) return limitStream(context, next);
    return Number(headers["content-length"] ?? 0) > largestBody ? tooLarge(context) : next();
  };
}
