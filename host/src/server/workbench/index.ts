// The workbench's server: the page's own files, and its calls on the library.
import { readFile } from "node:fs/promises";
import { Readable } from "node:stream";
import type { ReadableStream } from "node:stream/web";
import type { Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { secureHeaders } from "hono/secure-headers";
import { stream } from "hono/streaming";
import { createHost, type HostOptions } from "../../host.ts";
import { SluicewayError } from "../../support/errors.ts";
import { packagePath } from "../../support/paths.ts";
import { toJson } from "../../support/plain.ts";
import { LARGEST_BODY, refuse, type ServerEnv } from "../guard.ts";
import { type Listening, type ListenOptions, listen } from "../listen.ts";
import type { Calls } from "./api.ts";
import { type Handlers, handlers } from "./calls.ts";
import { Folder } from "./folder.ts";
import { DRAFT, REQUESTS, readRequest } from "./requests.ts";
import { Runner } from "./runner.ts";

const LARGEST_DROP = 2 * 2 ** 30;

const PAGE_FILES = new Map([
  ["/", ["index.html", "text/html; charset=utf-8"]],
  ["/main.js", ["main.js", "text/javascript; charset=utf-8"]],
  ["/main.css", ["main.css", "text/css; charset=utf-8"]],
  ["/icon.svg", ["icon.svg", "image/svg+xml"]],
]);

const [SELF, NONE] = [["'self'"], ["'none'"]];
const HEADERS = secureHeaders({
  strictTransportSecurity: false,
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    connectSrc: SELF,
    // A plugin's icon is shown as an image, in which no script runs and nothing is fetched.
    imgSrc: [...SELF, "data:"],
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
    requireTrustedTypesFor: ["'script'"],
  },
});

/** Serves the pipelines in `root`, on a host of its own that reaches no file outside it. */
export async function serveWorkbench(
  root: string,
  options: ListenOptions = {},
  hostOptions: HostOptions = {},
): Promise<Listening> {
  const host = await createHost({ ...hostOptions, confine: root });
  const folder = new Folder(root);
  const runner = new Runner(host);
  const calls = handlers(host, folder, runner);

  const route = (app: Hono<ServerEnv>): void => {
    app.use(HEADERS).onError(failure);
    for (const [path, [name, type]] of PAGE_FILES) {
      const headers = { "content-type": type, "cache-control": "no-cache" };
      app.get(path, async (context) =>
        context.body(await readFile(packagePath("dist/ui", name), "utf8"), 200, headers),
      );
    }
    app.post("/drop", async (context) => {
      const { file = "", name = "" } = context.req.query();
      const body = context.req.raw.body as ReadableStream | null;
      return context.json(await folder.receive(file, name, body ? Readable.fromWeb(body) : Readable.from([])));
    });
    const tooLarge = (context: Context) => refuse(context, 413, "body-too-large", "A call may hold 16 MiB at most.");
    app.use("/api/*", bodyLimit({ maxSize: LARGEST_BODY, onError: tooLarge }));
    app.post("/api/run", async (context) => {
      const [pipeline, call] = folder.source(await readRequest(DRAFT, context.req.json()));
      const { signal } = context.req.raw;
      context.header("content-type", "application/x-ndjson");
      return stream(context, async (lines) => {
        let written: Promise<unknown> | undefined;
        await runner.run(pipeline, { ...call, signal }, (event) => {
          written = lines.writeln(toJson(event));
        });
        await written;
      });
    });
    for (const name of Object.keys(REQUESTS) as (keyof Calls)[])
      app.post(`/api/${name}`, (context) => answer(context, name, calls));
  };

  const isPublic = (path: string): boolean => PAGE_FILES.has(path);
  const server = await listen(route, { ...options, largestBody: LARGEST_DROP, isPublic });
  return {
    ...server,
    async close() {
      await host.close();
      await server.close();
    },
  };
}

async function answer<Name extends keyof Calls>(context: Context, name: Name, calls: Handlers): Promise<Response> {
  const request = await readRequest(REQUESTS[name], context.req.json());
  const result = await calls[name](request, context.req.raw.signal);
  return context.body(toJson(result ?? null), 200, { "content-type": "application/json" });
}

function failure(error: Error, context: Context): Response {
  if (error instanceof SluicewayError) return context.json({ problems: error.problems }, 422);
  if (!context.req.raw.signal.aborted) console.error(error);
  return refuse(context, 500, "internal-error", "The workbench failed. Its terminal has the details.");
}
