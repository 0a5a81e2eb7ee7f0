// The `inputs` and `outputs` of a run: connectors, made on the spot, in the place of the steps that they name.
import { Batch } from "../batch/batch.ts";
import { connectorError, isUserBatch } from "../connectors/api/calls.ts";
import { defineSink } from "../connectors/api/sink.ts";
import { sinkStep } from "../connectors/api/sink-step.ts";
import { defineSource, type SourceRows } from "../connectors/api/source.ts";
import { sourceStep } from "../connectors/api/source-step.ts";
import type { PluginStepType } from "../plugin-adapter/context.ts";
import { HOST_STEPS } from "../registry/steps.ts";
import { GIVEN_ROWS } from "../step-api/given-rows.ts";
import { STANDARD } from "../store/store.ts";
import { StreamStore, streamObject } from "../store/streams.ts";
import { runError, SluicewayError, usageError } from "../support/errors.ts";
import { suggest } from "../support/nearest.ts";
import type { StepDefinition } from "./definition.ts";
import type { Job } from "./job.ts";
import { Lookahead } from "./lookahead.ts";

type Many<Item> = AsyncIterable<Item> | Iterable<Item>;

/** Batches or lists of rows, of which the first gives the columns; or the bytes for a `read` step to parse. */
export type RunInput = Many<Batch | readonly object[]> | Many<Uint8Array>;

/** A function for each batch; or a stream, such as a `Writable`, for the bytes of a `write` step. */
export type RunOutput =
  ((batch: Batch) => unknown) | { write(bytes: Uint8Array, done: (error?: Error | null) => void): unknown };

export interface StreamOptions {
  /** What these sources give, by step name. An item is asked for only when the pipeline has room. */
  inputs?: Record<string, RunInput>;
  /** Where these sinks' rows go, by step name. The pipeline waits for each call. */
  outputs?: Record<string, RunOutput>;
}

/** Milliseconds that a silent input may keep checkpoints and a stop waiting. */
const IDLE = 100;
const KEPT_PROPERTIES = GIVEN_ROWS.map(({ name }) => name);

interface StandIn {
  type: PluginStepType;
  definition: Partial<StepDefinition>;
}

/** @internal Gives `work` the job with its stand-ins. A failure of the caller's own code becomes the error's `cause`. */
export async function withStreams<Result>(
  job: Job,
  { inputs = {}, outputs = {}, stop }: StreamOptions & { stop?: AbortSignal },
  work: (job: Job) => Promise<Result>,
): Promise<Result> {
  const standIns = new Map<string, StandIn & { use: string }>();
  const opened: Lookahead<unknown>[] = [];
  let cause: unknown;
  const failed = (error: unknown): never => {
    cause ??= error;
    // An iterator cannot be asked again, and the caller did not expect the same batch twice.
    throw new SluicewayError([{ ...connectorError(error).problems[0], retryable: false }]);
  };
  try {
    for (const [id, input] of Object.entries(inputs)) opened.push(new Lookahead(iterable(id, input), failed));
    for (const [id, output] of Object.entries(outputs))
      standIns.set(id, { use: `outputs.${id}`, ...(await outputStandIn(stepNamed(job, id), output, failed)) });
    const steps = Object.keys(inputs).map((id) => stepNamed(job, id));
    for (const [at, step] of steps.entries()) {
      while (!(await opened[at].arrives(IDLE))) {
        if (job.options.signal?.aborted) throw runError("cancelled", "The run was cancelled.");
        if (stop?.aborted) throw runError("stopped", "The run was stopped before its input gave anything.");
      }
      const standIn = await inputStandIn(step, opened[at]).catch((error) =>
        Promise.reject(error instanceof SluicewayError ? error.at({ step: step.id }) : error),
      );
      standIns.set(step.id, { use: `inputs.${step.id}`, ...standIn });
    }
    return await work(withStandIns(job, standIns));
  } catch (error) {
    if (error instanceof SluicewayError && cause !== undefined) error.cause = cause;
    throw error;
  } finally {
    for (const input of opened) input.close();
  }
}

function withStandIns(job: Job, standIns: Map<string, StandIn & { use: string }>): Job {
  const types = Object.fromEntries([...standIns.values()].map(({ use, type }) => [use, type]));
  const steps = job.definition.steps.map((step) => {
    const standIn = standIns.get(step.id);
    return standIn ? { ...step, ...standIn.definition, use: standIn.use } : step;
  });
  return {
    ...job,
    definition: { ...job.definition, steps },
    options: { ...job.options, steps: { ...job.options.steps, ...types } },
  };
}

function stepNamed({ definition }: Job, id: string): StepDefinition {
  const step = definition.steps.find((each) => each.id === id);
  if (step) return step;
  const [first, ...rest] = definition.problems;
  if (first) throw new SluicewayError([first, ...rest]);
  const ids = definition.steps.map((each) => each.id);
  throw usageError("unknown-step", `there is no step "${id}". ${suggest(id, ids)}`);
}

function iterable(step: string, input: RunInput): Many<unknown> {
  const isMany =
    typeof input === "object" && (Symbol.asyncIterator in Object(input) || Symbol.iterator in Object(input));
  if (isMany && !(input instanceof Uint8Array)) return input;
  throw usageError("bad-option", "an input is an iterable of batches or of bytes. Put a single one in a list.", {
    step,
  });
}

async function inputStandIn(step: StepDefinition, input: Lookahead<unknown>): Promise<StandIn> {
  const first = await input.peek();
  if (first.done ? step.use === "read" : first.value instanceof Uint8Array) return byteInput(step, input);
  if (first.done) throw usageError("no-columns", "its input gave nothing. Give an empty Batch, which has the columns.");
  if (!isUserBatch(first.value) && !Array.isArray(first.value))
    throw usageError("bad-option", "each item of an input must be a Batch, a list of rows or a Uint8Array.");
  const { schema } = isUserBatch(first.value) ? first.value : Batch.fromRows(first.value);
  if (schema.length === 0)
    throw usageError("no-columns", "the first rows have no columns. Begin with an empty Batch, which has them.");
  const types = Object.fromEntries(schema.map(({ name, type }) => [name, type]));
  const read = async (): Promise<SourceRows | undefined> => {
    if (!(await input.arrives(IDLE))) return [];
    const { done, value } = await input.next();
    // By name, so that a key which the first rows lacked is refused and not dropped.
    return done ? undefined : Array.isArray(value) ? Batch.fromRows(value, types) : (value as Batch);
  };
  const source = sourceStep(
    "input",
    defineSource({
      description: "Rows from the caller.",
      configure: () => ({ columns: schema, open: () => ({ read }) }),
    }),
    { stream: `inputs.${step.id}` },
  );
  const kept = Object.entries(step.with).filter(([name]) => KEPT_PROPERTIES.includes(name));
  return { type: source, definition: { with: Object.fromEntries(kept) } };
}

async function outputStandIn(
  step: StepDefinition,
  output: RunOutput,
  failed: (error: unknown) => never,
): Promise<StandIn> {
  if (typeof output !== "function") return byteOutput(step, output, failed);
  const write = async (batch: Batch): Promise<void> => {
    try {
      await output(batch);
    } catch (error) {
      failed(error);
    }
  };
  const sink = defineSink({ description: "Rows for the caller.", configure: () => ({ open: () => ({ write }) }) });
  return { type: sinkStep("output", sink), definition: { with: {}, writer: undefined } };
}

/** The step's `path` only chooses the format, and names the input in messages. */
async function byteInput(step: StepDefinition, input: Lookahead<unknown>): Promise<StandIn> {
  if (step.use !== "read") throw usageError("bad-option", "only a `read` step takes bytes. Give this one batches.");
  const { path = STANDARD } = step.with as { path?: string };
  async function* bytes(): AsyncIterable<Uint8Array> {
    for await (const item of input) {
      if (!(item instanceof Uint8Array))
        throw runError("bad-value", "an input that began with bytes gave other items.");
      // The reader keeps it, and the caller may fill the same buffer again.
      yield new Uint8Array(item);
    }
  }
  const object = streamObject(path, path === STANDARD ? step.id : path, bytes);
  const store = Object.assign(new StreamStore({}), { list: async () => ({ objects: [object], many: false }) });
  const read = await HOST_STEPS.read();
  const configure: PluginStepType["configure"] = async (context) => {
    const configured = await read.configure({ ...context, store });
    const reads = configured.reads?.filter((each) => each !== path);
    return { ...configured, reads, tracked: [], consumes: `inputs.${step.id}` };
  };
  return { type: { ...read, configure }, definition: { with: { ...step.with, path } } };
}

async function byteOutput(
  step: StepDefinition,
  stream: Exclude<RunOutput, (batch: Batch) => unknown>,
  failed: (error: unknown) => never,
): Promise<StandIn> {
  if (typeof stream?.write !== "function" || step.use !== "write")
    throw usageError("bad-option", "an output is a function of a batch or, for a `write` step, a Writable.", {
      step: step.id,
    });
  const output = (bytes: Uint8Array): Promise<void> =>
    new Promise<void>((resolve, reject) => stream.write(bytes, (error) => (error ? reject(error) : resolve()))).catch(
      failed,
    );
  const store = new StreamStore({ output });
  const write = await HOST_STEPS.write();
  const configure: PluginStepType["configure"] = async (context) => ({
    ...(await write.configure({ ...context, store })),
    writes: [],
  });
  return { type: { ...write, configure }, definition: { with: { path: STANDARD, ...step.with } } };
}
