import type { Context } from "hono";
import { accepts } from "hono/accepts";
import { Batch } from "../../batch/batch.ts";
import type { Batcher } from "../../pipeline/session/batcher.ts";
import { MOST_COLUMNS, tooManyColumns } from "../../pipeline/session/json-body.ts";
import type { OpenFormat } from "../../pipeline/session/open-format.ts";
import type { Outputs, Session } from "../../pipeline/session/session.ts";
import { Cancelled } from "../../pipeline/session/session-plan.ts";
import { SluicewayError, usageError } from "../../support/errors.ts";
import { suggest } from "../../support/nearest.ts";
import { refuse, type ServerEnv } from "../guard.ts";
import { FORMATS, type Format } from "./formats.ts";
import type { Transfers } from "./transfers.ts";

const MOST_ROWS = 1_000_000;
const JSON_TYPE = "application/json";
const MEDIA_TYPES = [...FORMATS.keys()];

export interface Backend {
  csv: OpenFormat;
  session: Session;
  batcher?: Batcher;
  transfers: Transfers;
}

/** Runs one request's rows through the pipeline. */
export async function answer(context: Context<ServerEnv>, body: Uint8Array, backend: Backend): Promise<Response> {
  const { csv, session, batcher, transfers } = backend;
  const { incoming, outgoing } = context.env;
  const { socket } = incoming;
  const signal = {
    get aborted() {
      return socket.destroyed;
    },
  };
  const sent = incoming.headers["content-type"]?.split(";")[0].trim().toLowerCase() ?? "";
  const format = FORMATS.get(sent);
  if (!format) return refuse(context, 415, "unknown-format", `Set Content-Type to one of: ${MEDIA_TYPES.join(", ")}.`);
  const { accept = sent } = incoming.headers;
  const type =
    accept === sent || accept === "*/*"
      ? sent
      : accepts(context, { header: "Accept", supports: MEDIA_TYPES, default: sent });
  const port = context.req.query("port");

  let batch: Batch;
  try {
    const shared =
      sent === JSON_TYPE && type === JSON_TYPE && port === undefined && (await batcher?.answer(body, signal));
    if (shared) return respond(type, transfers.send(shared.body, outgoing), shared.rejected);
    batch = await format.read(body, { csv, signal });
    if (batch.schema.length > MOST_COLUMNS) throw tooManyColumns();
  } catch (error) {
    if (!(error instanceof SluicewayError) || signal.aborted) throw error;
    return refuseWith(context, error.code === "too-many-columns" ? 413 : 400, error);
  }
  if (batch.length > MOST_ROWS) return refuse(context, 413, "too-many-rows", `Send ${MOST_ROWS} rows at most.`);

  // An empty array names no columns, which is no reason to say that some are missing.
  const isEmpty = batch.length === 0 && batch.schema.length === 0;
  const outputs: Outputs = isEmpty ? { out: batch, errors: batch } : await session.process(batch, { signal });
  const chosen = port === undefined || isEmpty ? (outputs.out ?? Batch.fromRows([])) : tableOn(port, outputs);
  if (signal.aborted) throw new Cancelled();
  const written = await (FORMATS.get(type) as Format).write(outputs, chosen, { csv, signal });
  return respond(type, transfers.send(written, outgoing), outputs.errors.length);
}

function tableOn(port: string, outputs: Outputs): Batch {
  const ports = Object.keys(outputs).filter((name) => name !== "errors");
  if (ports.includes(port)) return outputs[port];
  throw usageError("unknown-port", `The pipeline answers on no port "${port}". ${suggest(port, ports)}`);
}

function respond(type: string, body: ReturnType<Transfers["send"]>, rejected: number): Response {
  const charset = type === "text/csv" ? "; charset=utf-8" : "";
  return new Response(body, { headers: { "content-type": type + charset, "sluiceway-rejected": String(rejected) } });
}

/** Tells the client what went wrong, but not where the server keeps its files. */
export function refuseWith(
  context: Context,
  status: 400 | 403 | 413 | 422 | 500 | 503,
  error: SluicewayError,
): Response {
  const problems = error.problems.map(({ code, message, step, column, file, line }) => ({
    code,
    message,
    step,
    column: typeof column === "string" ? column : undefined,
    line: file === undefined || status === 400 ? line : undefined,
  }));
  return context.json({ problems }, status);
}
