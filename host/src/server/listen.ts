import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { usageError } from "../support/errors.ts";
import { fileProblem } from "../support/files.ts";
import { type GuardOptions, guard, LARGEST_BODY, refuse, type ServerEnv } from "./guard.ts";

const MOST_CONNECTIONS = 4096;
/** In milliseconds: for a request to arrive whole, and for answers in flight when the server closes. */
const [REQUEST_TIME, CLOSING_TIME] = [60_000, 30_000];
const SHORTEST_TOKEN = 16;

export interface ListenOptions extends Partial<GuardOptions> {
  /** By default loopback. */
  host?: string;
  /** By default any that is free. */
  port?: number;
}

export interface Listening {
  url: string;
  token: string;
  /** Takes no more connections, and resolves when the requests in flight have their answers. */
  close(): Promise<void>;
}

/** Serves the routes that `route` adds, all behind the guard. Without a token, it makes one. */
export async function listen(route: (app: Hono<ServerEnv>) => void, options: ListenOptions = {}): Promise<Listening> {
  const { host = "127.0.0.1", port = 0, token = randomBytes(24).toString("base64url") } = options;
  const { allowedHosts = [], largestBody = LARGEST_BODY, isPublic = () => false, routesCountBodies } = options;
  if (token.length < SHORTEST_TOKEN || /[^!-~]/.test(token)) {
    throw usageError("weak-token", `The token must have ${SHORTEST_TOKEN} or more ASCII characters, and no spaces.`);
  }
  const app = new Hono<ServerEnv>();
  app.use(guard({ token, allowedHosts, largestBody, isPublic, routesCountBodies }));
  app.notFound((context) => refuse(context, 404, "not-found", `There is no ${context.req.method} at this path.`));
  route(app);

  const server = createServer({ requestTimeout: REQUEST_TIME }, getRequestListener(app.fetch));
  server.maxConnections = MOST_CONNECTIONS;
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    const [, message] = fileProblem(error, `listen on ${host}, port ${port}`);
    throw usageError("cannot-listen", `${message} Choose another with --port or --host.`);
  });
  const bound = server.address() as AddressInfo;
  return {
    url: `http://${bound.family === "IPv6" ? `[${bound.address}]` : bound.address}:${bound.port}`,
    token,
    async close() {
      // Kept-alive connections fall idle one by one, as their answers go out.
      const sweep = setInterval(() => server.closeIdleConnections(), 20);
      const cut = setTimeout(() => server.closeAllConnections(), CLOSING_TIME);
      server.prependListener("request", (_, response) => response.setHeader("connection", "close"));
      await once(server.close(), "close");
      clearInterval(sweep);
      clearTimeout(cut);
    },
  };
}
