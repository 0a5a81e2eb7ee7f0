import type { Batch } from "../../batch/batch.ts";
import type { PluginGrant } from "../../grants/index.ts";
import { PLUGIN_BYTES, type Plugin } from "../../plugin-adapter/plugin.ts";
import { HOST_STEPS } from "../../registry/steps.ts";
import { usageError } from "../../support/errors.ts";
import type { Definition, StepDefinition } from "../definition.ts";
import { errorFor, type Job, loadJob, type PipelineOptions, withPlan } from "../job.ts";
import { literal } from "../load/params.ts";
import type { HostContext } from "../pipeline-context.ts";
import { defineStep } from "../plan/planned.ts";
import { batchSource } from "./memory-source.ts";
import { OpenSession, type SessionSetup } from "./session.ts";
import { onSharedThreads } from "./shared.ts";

const CALLER = "input";

export interface OpenOptions extends Omit<PipelineOptions, "params" | "signal"> {
  /** Cancels the opening. It has no effect on the session afterwards. */
  signal?: AbortSignal;
  /** What this one plugin is allowed. For a plugin from `host.load` it needs no `digest`. */
  grant?: PluginGrant;
  with?: Record<string, unknown>;
  settings?: Record<string, unknown>;
  writer?: Record<string, unknown>;
  /** The whole of each input but the first, such as the table of a `lookup`. */
  inputs?: Record<string, Batch>;
}

/** One step between the caller's rows and the caller. */
export async function stepSession(
  hostContext: HostContext,
  step: string | Plugin,
  given: OpenOptions,
): Promise<[Job, SessionSetup]> {
  const [use, options] = named(step, given);
  const { settings, inputs = {}, writer } = options;
  const id = /([\w-]+)(?:\.wasm|@\d+)?$/.exec(use)?.[1].replace(/^input$/, "step") ?? "step";
  const job = {
    ...onSharedThreads(loadJob(hostContext, { steps: { step: { use: literal(use) } } }, options)),
    opened: use,
  };
  const others = Object.keys(inputs).map((port) => [port, { step: `${CALLER} ${port}` }] as const);
  const first = others.length > 0 ? await firstInput(job, inputs) : undefined;
  const from = first ? { inputs: Object.fromEntries([[first, { step: CALLER }], ...others]) } : { step: CALLER };
  // Built here rather than loaded, so that `${…}` in a caller's value stays text.
  const own = defineStep(id, { use, with: options.with ?? {}, writer, from });
  const sources = [CALLER, ...others.map(([, { step }]) => step)].map((name) => defineStep(name));
  const definition: Definition = {
    ...job.definition,
    settings: settings ? { [use]: settings } : {},
    steps: [...sources, own],
    locate: () => ({ step: id }),
  };
  const standIns = Object.fromEntries(
    Object.entries(inputs).map(([port, batch]) => [`${CALLER} ${port}`, batchSource(batch)]),
  );
  return [
    { ...job, definition, options: { ...job.options, signal: undefined } },
    { input: CALLER, only: id, standIns, opening: options.signal },
  ];
}

/** The step's `use`, and the options of a pipeline that has only that step. */
function named(step: string | Plugin, options: OpenOptions): [use: string, OpenOptions] {
  const { grant, grants = {}, allow, tenant } = options;
  const isLoaded = typeof step !== "string";
  if (isLoaded && !PLUGIN_BYTES.has(step))
    throw usageError("bad-option", "give `open` a step's name, a plugin's path, or what `host.load` gave.");
  // As an installed plugin is named. Whatever its manifest says, that is never the name of a step of the host's.
  const use = isLoaded ? `${step.manifest.name}@${step.manifest.version.split(".")[0]}` : step;
  const result = { ...options };
  if (isLoaded) result.plugins = { ...options.plugins, [use]: step };
  if (isLoaded || allow || tenant !== undefined) result.allow = { ...allow, steps: [use, ...(allow?.steps ?? [])] };
  if (grant) {
    if (typeof grants === "string") throw usageError("bad-option", "give `grant` or a grant file, not both.");
    const digest = isLoaded && !grant.publisher ? (grant.digest ?? step.digest) : grant.digest;
    result.grants = { ...grants, plugins: { ...grants.plugins, [use]: { ...grant, digest } } };
  }
  return [use, result];
}

export interface OpenPipelineOptions extends PipelineOptions {
  /** The source that the caller's rows stand in for. By default the first step; if that takes rows, it gets them. */
  input?: string;
  /** The caller has only a part of the rows, so steps that would be wrong on a part are refused. */
  partial?: boolean;
}

export async function pipelineSession(
  loaded: Job,
  { input, partial }: OpenPipelineOptions,
): Promise<[Job, SessionSetup]> {
  const job = onSharedThreads(loaded);
  const { steps } = job.definition;
  const [first] = steps;
  if (input !== undefined || !first || (await isSource(job, first)))
    return [job, { input: input ?? first?.id ?? CALLER, partial }];
  const caller = `${CALLER} rows`;
  const fed = [defineStep(caller), { ...first, above: caller }, ...steps.slice(1)];
  return [
    { ...job, definition: { ...job.definition, steps: fed } },
    { input: caller, partial },
  ];
}

export async function startSession(
  [job, setup]: [Job, SessionSetup],
  onClose: (session: OpenSession) => void,
): Promise<OpenSession> {
  const session: OpenSession = new OpenSession(job, setup, () => onClose(session));
  await session.check().catch((error) => session.close().then(() => Promise.reject(errorFor(job, error))));
  return session;
}

async function isSource(job: Job, step: StepDefinition): Promise<boolean> {
  if (Object.hasOwn(HOST_STEPS, step.use)) return (await HOST_STEPS[step.use]()).kind === "source";
  return withPlan(
    { ...job, definition: { ...job.definition, steps: [step] } },
    { purpose: "validate" },
    ({ steps }) => steps[0].kind === "source",
  );
}

function firstInput(job: Job, given: Record<string, Batch>): Promise<string | undefined> {
  return withPlan(
    job,
    { purpose: "validate" },
    ({ steps }) => steps[0]?.inputPorts.find(({ name, process }) => !process && !(name in given))?.name,
  );
}
