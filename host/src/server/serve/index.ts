import { basename } from "node:path";
import type { Context, Handler } from "hono";
import type { Host } from "../../host.ts";
import { Batcher } from "../../pipeline/session/batcher.ts";
import type { OpenPipelineOptions } from "../../pipeline/session/open.ts";
import { Cancelled } from "../../pipeline/session/session-plan.ts";
import { SluicewayError } from "../../support/errors.ts";
import { LARGEST_BODY, refuse, refuseTooLarge, type ServerEnv } from "../guard.ts";
import { type Listening, type ListenOptions, listen } from "../listen.ts";
import { METRICS_TYPE, RequestMetrics, stepMetrics } from "../metrics.ts";
import { answer, type Backend, refuseWith } from "./answer.ts";
import { openApi } from "./openapi.ts";
import { Transfers, type UploadFailure } from "./transfers.ts";

/** Bodies in flight may add up to this many of the largest. */
const LARGEST_BODIES_HELD = 8;
/** Milliseconds for the pipeline's own source to show its columns. */
const EXPLAIN_TIME = 5000;
const RETRY_AFTER = "1";
/** What proxies record for a client that left before its answer. Nobody receives it. */
const CLIENT_LEFT = 499;

export interface ServeOptions extends OpenPipelineOptions, Omit<ListenOptions, "isPublic" | "routesCountBodies"> {
  /** Requests that may wait for an answer. Further ones get 429. */
  mostPending: number;
  /** Small requests that arrive together may share a batch. */
  batching: boolean;
  log(entry: { level: string; message: string }): void;
}

/** Answers HTTP requests with a pipeline, whose source they stand in for. */
export async function servePipeline(host: Host, pipeline: string, options: ServeOptions): Promise<Listening> {
  const { params, grants, input } = options;
  const session = await host.openPipeline(pipeline, { params, grants, input });
  const { largestBody = LARGEST_BODY } = options;
  const transfers = new Transfers(largestBody, LARGEST_BODIES_HELD * largestBody);
  const batcher = options.batching ? new Batcher(session) : undefined;
  const csv = await session.openFormat("csv");
  const endpoint = new Endpoint({ csv, session, batcher, transfers }, options);
  const describe = async () => {
    const signal = AbortSignal.timeout(EXPLAIN_TIME);
    const plan = await host.explain(pipeline, { params, grants, signal }).catch(() => ({ steps: [] }));
    return openApi(basename(pipeline), plan, input);
  };
  let description: Promise<object> | undefined;

  const server = await listen(
    (app) => {
      app.post("/", endpoint.handle);
      app.get("/health", (context) => context.json({ status: "ok" }));
      app.get("/metrics", (context) => context.body(endpoint.metrics(), 200, { "content-type": METRICS_TYPE }));
      app.get("/openapi.json", async (context) => {
        description ??= describe();
        return context.json(await description);
      });
    },
    { ...options, isPublic: (path) => path === "/health", routesCountBodies: true },
  );
  return { ...server, close: () => server.close().then(() => session.close()) };
}

/** Admits requests while there is room, and counts what becomes of them. */
class Endpoint {
  private readonly requests = new RequestMetrics();
  private pending = 0;

  constructor(
    private readonly backend: Backend,
    private readonly options: ServeOptions,
  ) {}

  readonly handle: Handler<ServerEnv> = async (context) => {
    const start = performance.now();
    const response = await this.admit(context);
    this.requests.record(response.status, (performance.now() - start) / 1000);
    return response;
  };

  metrics(): string {
    return stepMetrics(this.backend.session.summary().steps) + this.requests.format(this.pending);
  }

  private async admit(context: Context<ServerEnv>): Promise<Response> {
    const { transfers } = this.backend;
    const { mostPending } = this.options;
    if (this.pending >= mostPending) return this.turnAway(context, "overloaded");
    // A request waits only once it is whole, so uploads that stall take no other's place.
    const body = await transfers.receive(context.env.incoming);
    if (typeof body === "string") return this.turnAway(context, body);
    try {
      if (++this.pending > mostPending) return this.turnAway(context, "overloaded");
      return await answer(context, body, this.backend);
    } catch (error) {
      return this.failed(context, error);
    } finally {
      this.pending--;
      transfers.release(body);
    }
  }

  private turnAway(context: Context, code: UploadFailure): Response {
    if (code === "body-too-large") return refuseTooLarge(context, this.options.largestBody ?? LARGEST_BODY);
    if (code === "cut-short") return refuse(context, 400, code, "The body did not arrive whole.");
    if (code === "stalled") {
      context.header("connection", "close");
      return refuse(context, 408, code, "The body stalled while other requests needed its room. Send it again.");
    }
    context.header("retry-after", RETRY_AFTER);
    return refuse(context, 429, code, "Too many requests are waiting. Try again shortly.");
  }

  private failed(context: Context, error: unknown): Response {
    if (error instanceof Cancelled) return new Response(null, { status: CLIENT_LEFT });
    if (!(error instanceof SluicewayError)) {
      this.options.log({ level: "error", message: `A bug in Sluiceway: ${error}` });
      return refuse(context, 500, "internal", "This is a bug in Sluiceway. The server's log has more.");
    }
    if (error.category === "usage") return refuseWith(context, 422, error);
    for (const problem of error.problems) this.options.log({ level: "error", ...problem });
    if (!error.problems[0].retryable) return refuseWith(context, error.category === "grant" ? 403 : 500, error);
    context.header("retry-after", RETRY_AFTER);
    return refuseWith(context, 503, error);
  }
}
