import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { BrokerOptions } from "../capabilities/broker.ts";
import { FuelLedger } from "../capabilities/fuel-account.ts";
import { type GrantFile, type Grants, NO_GRANTS, parseGrants } from "../grants/index.ts";
import type { PluginStepType } from "../plugin-adapter/context.ts";
import { unlessAborted } from "../support/cancellation.ts";
import { shownPath } from "../support/files.ts";
import { resolvePath } from "../support/reach.ts";
import { readTextFile } from "../support/yaml.ts";
import type { Definition } from "./definition.ts";
import { type LoadOptions, loadPipeline, type PipelineSource } from "./load/index.ts";
import { type HostContext, PipelineContext } from "./pipeline-context.ts";
import type { Plan } from "./plan/planned.ts";
import { type PlanOptions, planPipeline } from "./plan/planner.ts";
import { scannerOf } from "./run/scan.ts";

/** A grant file's path, or its content. */
export type GrantSource = string | GrantFile;

export interface PipelineOptions extends LoadOptions {
  /** In place of the host's, and of `grants.yaml` beside the pipeline. */
  grants?: GrantSource;
  /** Gets this call's log, in place of the host's `onLog`. */
  onLog?: BrokerOptions["onLog"];
  /** Whose work this is. Its plugins are metered, and pay into `host.tenant(name)`. */
  tenant?: string;
  /** Cancels the call. */
  signal?: AbortSignal;
  /** @internal Trusted step types besides those that ship, by `use`. */
  steps?: Record<string, PluginStepType>;
}

/** One call's pipeline and grants. */
export interface Job {
  hostContext: HostContext;
  definition: Definition;
  /** Read afresh each time, since a long run may outlive them. */
  grants(): Grants;
  grantFile?: string;
  options: PipelineOptions;
  fuel: FuelLedger;
  isSession?: boolean;
}

export function loadJob(hostContext: HostContext, source: PipelineSource, options: PipelineOptions): Job {
  const definition = loadPipeline(source, options);
  const { grants: given, tenant } = options;
  const fuel = new FuelLedger(tenant === undefined ? undefined : hostContext.tenant(tenant));
  if (typeof given === "object")
    return { hostContext, definition, options, fuel, grants: () => parseGrants({ value: given }, definition.folder) };
  const beside =
    definition.file === undefined
      ? undefined
      : resolvePath({ ...definition, confine: hostContext.capabilities.confine }, "grants.yaml");
  const grantFile = given === undefined ? beside : resolve(options.cwd ?? "", given);
  const grants = (): Grants => {
    if (grantFile === undefined) return NO_GRANTS;
    const file = shownPath(grantFile);
    if (given === undefined && !existsSync(grantFile)) return { ...NO_GRANTS, file, folder: definition.folder };
    return parseGrants({ text: readTextFile(file, "grant file"), file }, dirname(grantFile));
  };
  return { hostContext, definition, options, fuel, grants, grantFile };
}

export function openPipelineContext(
  { hostContext, definition, grants, options, fuel, isSession }: Job,
  readOnly: boolean,
  stateFolder?: string,
): PipelineContext {
  const { onLog = hostContext.capabilities.onLog } = options;
  return new PipelineContext(
    { ...hostContext, capabilities: { ...hostContext.capabilities, onLog } },
    {
      definition,
      grants: grants(),
      readOnly,
      fuel,
      isSession,
      stateFolder,
      signal: options.signal ?? new AbortController().signal,
    },
  );
}

/** Plans the job, gives the plan to `work`, and clears up. Only a run can have side effects. */
export async function withPlan<Result>(
  job: Job,
  options: PlanOptions & { stateFolder?: string },
  work: (plan: Plan, pipelineContext: PipelineContext) => Result | Promise<Result>,
): Promise<Result> {
  const pipelineContext = openPipelineContext(job, options.purpose !== "run", options.stateFolder);
  try {
    const planning = planPipeline(job.definition, pipelineContext, {
      steps: job.options.steps,
      ...options,
      scanner: scannerOf(pipelineContext),
    });
    // Planning may wait on input that never comes.
    return await work(await unlessAborted(planning, pipelineContext.signal), pipelineContext);
  } finally {
    await pipelineContext.close();
  }
}
