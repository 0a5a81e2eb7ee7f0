// The Node side of spark/sluiceway_spark.py: one process serves one task, over standard input and output.
//
// A frame is a little-endian int32 length and that many bytes. The first is the job, as JSON. Each later one is
// an Arrow IPC stream, and gets three: a JSON head, the rows of the job's port, and the rejected rows.
// After a failure only a head comes, with `error`.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Batch } from "../batch/batch.ts";
import { converter } from "../batch/convert/index.ts";
import type { Column, Type } from "../batch/types.ts";
import { createHost, type Host } from "../host.ts";
import type { Session } from "../pipeline/session/session.ts";
import { functionStep } from "../steps/sql/function-step.ts";
import { runError, SluicewayError, usageError } from "../support/errors.ts";
import { suggest } from "../support/nearest.ts";
import { createLog } from "./log.ts";

const PROTOCOL = 1;
const PREFIX = 4;

interface Task {
  protocol: number;
  /** On an executor: what the driver shipped, in base64 by absolute path. The paths below are then among these. */
  files?: Record<string, string>;
  /** A pipeline file, or else a plugin and one of its functions. */
  path: string;
  function?: string;
  params?: Record<string, string>;
  grants?: string;
  folder: string;
  port: string;
  /** Hidden columns that the port `errors` may have. */
  unmasked?: string[];
}

export async function task(): Promise<void> {
  const host = await createHost({ workers: 1, batchBytes: 2 ** 23, batchRows: 2 ** 20, onLog: createLog("text") });
  const root = mkdtempSync(join(tmpdir(), "sluiceway-task-"));
  process.on("exit", () => rmSync(root, { recursive: true, force: true }));
  try {
    let opened: { job: Task; session: Session } | undefined;
    for await (const frame of frames(process.stdin)) {
      if (opened) await answer(opened.job, opened.session, frame);
      else {
        const job: Task = JSON.parse(frame.toString());
        opened = { job, session: await open(host, job, root) };
        // The heap is small and batches lie outside it, so marking it bit by bit costs a third more processor time.
        // Any sooner, the worker could not start from recorded bytecode.
        setFlagsFromString("--no-incremental-marking");
      }
    }
  } catch (error) {
    if (!(error instanceof SluicewayError)) throw error;
    send(JSON.stringify({ error: { code: error.code, category: error.category, message: error.message } }));
  } finally {
    await host.close();
  }
}

function open(host: Host, job: Task, root: string): Promise<Session> {
  if (job.protocol !== PROTOCOL)
    throw usageError(
      "adapter-version",
      "the Spark adapter and this Sluiceway differ. Install the same release everywhere.",
    );
  const here = (path: string): string => (job.files ? join(root, path.replace(/^([a-z]):/i, "$1")) : path);
  for (const [path, content] of Object.entries(job.files ?? {})) {
    mkdirSync(dirname(here(path)), { recursive: true });
    writeFileSync(here(path), content, "base64");
  }
  const options = { cwd: here(job.folder), grants: job.grants && here(job.grants), params: job.params };
  if (job.function === undefined) return host.openPipeline(here(job.path), { ...options, partial: true });
  return host.open("function", { ...options, steps: { function: functionStep(job.path, job.function) } });
}

async function answer(job: Task, session: Session, frame: Buffer): Promise<void> {
  const { schema, data } = Batch.fromArrow(frame);
  // Spark's strings are what a text file's columns are here: nobody has said that they are to be ordered as text.
  const untyped = schema.map((field) => (field.type.kind === "text" ? { ...field, untyped: true } : field));
  const outputs = await session.process(new Batch(untyped, data));
  if (!Object.hasOwn(outputs, job.port))
    throw usageError("unknown-port", `there is no output "${job.port}". ${suggest(job.port, Object.keys(outputs))}`);
  if (job.port === "errors") refuseHidden(session.hidden(), job.unmasked ?? []);
  const head = JSON.stringify(job.files ? {} : { files: session.files(), repeatable: session.isRepeatable(untyped) });
  for (const part of [head, forSpark(outputs[job.port]), forSpark(outputs.errors)]) send(part);
}

function refuseHidden(hidden: string[], unmasked: string[]): void {
  const allowed = new Set(unmasked.map((name) => name.toLowerCase()));
  const names = hidden.filter((name) => !allowed.has(name.toLowerCase()));
  if (names.length === 0) return;
  const list = JSON.stringify(names);
  const message = `rejected rows would have ${names.join(", ")} in the clear, which the pipeline hides. Pass drop=${list} or unmasked=${list} to \`rejected\`.`;
  throw usageError("unprotected-column", message);
}

function forSpark({ schema, data }: Batch): Uint8Array {
  const fields = schema.map((field) => ({ ...field, type: sparkType(field.type) }));
  const columns = fields.map(({ name, type }, at) => {
    const { column, failures } = converter(schema[at].type, type, { exact: true })(data.columns[at] as Column);
    if (failures.length === 0) return column;
    const message =
      "Spark counts time in microseconds, and a value would change. Cast the column to `timestamp` or `text`.";
    throw runError("not-convertible", message, { column: name });
  });
  return new Batch(fields, { rows: data.rows, columns }).toArrow();
}

/** Spark has no JSON or time of day, and counts timestamps in microseconds. */
function sparkType(type: Type): Type {
  switch (type.kind) {
    case "json":
    case "time":
      return { kind: "text" };
    case "timestamp":
      return { kind: "timestamp", unit: "us", ...(type.zone && { zone: "UTC" }) };
    case "list":
      return { kind: "list", item: sparkType(type.item) };
    case "map":
      return { kind: "map", key: sparkType(type.key), value: sparkType(type.value) };
    case "struct":
      return { kind: "struct", fields: type.fields.map((field) => ({ ...field, type: sparkType(field.type) })) };
    default:
      return type;
  }
}

async function* frames(input: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let [held, length, wanted, inBody]: [Buffer[], number, number, boolean] = [[], 0, PREFIX, false];
  for await (const chunk of input) {
    held.push(chunk);
    for (length += chunk.length; length >= wanted; inBody = !inBody) {
      const all = Buffer.concat(held);
      [held, length] = [[all.subarray(wanted)], length - wanted];
      if (inBody) yield all.subarray(0, wanted);
      wanted = inBody ? PREFIX : all.readInt32LE();
    }
  }
}

function send(content: string | Uint8Array): void {
  const prefix = Buffer.alloc(PREFIX);
  prefix.writeInt32LE(Buffer.byteLength(content));
  process.stdout.write(prefix);
  process.stdout.write(content);
}
