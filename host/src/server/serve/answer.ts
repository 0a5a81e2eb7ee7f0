import type { Context } from "hono";
import { accepts } from "hono/accepts";
import { Batch } from "../../batch/batch.ts";
import type { Host } from "../../host.ts";
import type { Outputs, Session } from "../../pipeline/session/session.ts";
import { SluicewayError, usageError } from "../../support/errors.ts";
import { suggest } from "../../support/nearest.ts";
import { refuse, type ServerEnv } from "../guard.ts";
import { FORMATS, type Format } from "./formats.ts";

const MOST_ROWS = 1_000_000;
const MEDIA_TYPES = [...FORMATS.keys()];

/** Runs one request's rows through the pipeline. No two requests share a batch, so no answer can cross. */
export async function answer(context: Context<ServerEnv>, session: Session, host: Host): Promise<Response> {
  const { headers } = context.env.incoming;
  const sent = headers["content-type"]?.split(";")[0].trim().toLowerCase() ?? "";
  const format = FORMATS.get(sent);
  if (!format) return refuse(context, 415, "unknown-format", `Set Content-Type to one of: ${MEDIA_TYPES.join(", ")}.`);

  let batch: Batch;
  try {
    batch = await format.read(new Uint8Array(await context.req.arrayBuffer()), host);
  } catch (error) {
    if (error instanceof SluicewayError) return refuseWith(context, 400, error);
    if (!context.env.incoming.complete) return refuse(context, 400, "cut-short", "The body did not arrive whole.");
    throw error;
  }
  if (batch.length > MOST_ROWS) return refuse(context, 413, "too-many-rows", `Send ${MOST_ROWS} rows at most.`);

  // An empty array names no columns, which is no reason to say that some are missing.
  const isEmpty = batch.length === 0 && batch.schema.length === 0;
  const outputs: Outputs = isEmpty ? { out: batch, errors: batch } : await session.process(batch);

  const port = context.req.query("port");
  if (port !== undefined && !isEmpty && (port === "errors" || !Object.hasOwn(outputs, port))) {
    const ports = Object.keys(outputs).filter((name) => name !== "errors");
    throw usageError("unknown-port", `The pipeline answers on no port "${port}". ${suggest(port, ports)}`);
  }
  const type = accepts(context, { header: "Accept", supports: MEDIA_TYPES, default: sent });
  const body = await (FORMATS.get(type) as Format).write(outputs, outputs[port ?? "out"] ?? Batch.fromRows([]), host);
  return new Response(body, {
    headers: {
      "content-type": type === "text/csv" ? `${type}; charset=utf-8` : type,
      "sluiceway-rejected": String(outputs.errors.length),
    },
  });
}

/** Tells the client what went wrong, but not where the server keeps its files. */
export function refuseWith(context: Context, status: 400 | 403 | 422 | 500 | 503, error: SluicewayError): Response {
  const problems = error.problems.map(({ code, message, step, column, file, line }) => ({
    code,
    message,
    step,
    column: typeof column === "string" ? column : undefined,
    line: file === undefined || status === 400 ? line : undefined,
  }));
  return context.json({ problems }, status);
}
