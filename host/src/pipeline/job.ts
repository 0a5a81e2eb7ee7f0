import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { BrokerOptions } from "../capabilities/broker.ts";
import { FuelLedger } from "../capabilities/fuel-account.ts";
import { type GrantFile, type Grants, NO_GRANTS, parseGrants } from "../grants/index.ts";
import type { PluginStepType } from "../plugin-adapter/context.ts";
import { unlessAborted } from "../support/cancellation.ts";
import { shownPath } from "../support/files.ts";
import { resolvePath } from "../support/reach.ts";
import { type HidePaths, hidePathsIn, pathHider, withoutPaths } from "../support/server-paths.ts";
import { readTextFile } from "../support/yaml.ts";
import { type Confinement, confinementOf, loadConfined, type TenantOptions } from "./confinement.ts";
import type { Definition } from "./definition.ts";
import { type LoadOptions, loadPipeline, type PipelineSource } from "./load/index.ts";
import { type HostContext, PipelineContext, type PipelineSetup } from "./pipeline-context.ts";
import type { Plan } from "./plan/planned.ts";
import { type PlanOptions, planPipeline } from "./plan/planner.ts";
import { scannerOf } from "./run/scan.ts";

/** A grant file's path, or its content. */
export type GrantSource = string | GrantFile;

export interface PipelineOptions extends LoadOptions, TenantOptions {
  /** In place of the host's, and of `grants.yaml` beside the pipeline. */
  grants?: GrantSource;
  /** Gets this call's log, in place of the host's `onLog`. */
  onLog?: BrokerOptions["onLog"];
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
  lease?: PipelineSetup["lease"];
  /** Both are set for a tenant. */
  confinement?: Confinement;
  hidePaths?: HidePaths;
  /** The `use` of the one step that `host.open` opens. */
  opened?: string;
}

export function loadJob(hostContext: HostContext, source: PipelineSource, options: PipelineOptions): Job {
  const { confine, audit } = hostContext.capabilities;
  const fuel = new FuelLedger(options.tenant === undefined ? undefined : hostContext.tenant(options.tenant));
  const confinement = confinementOf(options, confine);
  if (!confinement) {
    const definition = loadPipeline(source, options);
    return { hostContext, definition, options, fuel, ...grantsOf(options, definition, confine) };
  }
  const grantFile = typeof options.grants === "string" ? resolve(options.cwd ?? "", options.grants) : undefined;
  const hidePaths = pathHider(confinement.folder, [confine, audit, grantFile]);
  try {
    const definition = loadConfined(source, options, confinement);
    // A grants.yaml in a tenant's folder may be the tenant's own work.
    const grants = grantsOf({ ...options, grants: options.grants ?? {} }, definition, confine);
    return { hostContext, definition, options, fuel, confinement, hidePaths, ...grants };
  } catch (error) {
    throw hidePathsIn(error, hidePaths);
  }
}

/** An error as the job's caller may see it. */
export function errorFor({ hidePaths }: Job, error: unknown): unknown {
  return hidePaths ? hidePathsIn(error, hidePaths) : error;
}

/** Where the job's log goes. */
export function logOf({ hostContext, options, hidePaths }: Job): BrokerOptions["onLog"] {
  if (!options.onLog) return hostContext.capabilities.onLog;
  return hidePaths ? (entry) => options.onLog?.(withoutPaths(entry, hidePaths)) : options.onLog;
}

function grantsOf(
  options: PipelineOptions,
  definition: Definition,
  confine?: string,
): Pick<Job, "grants" | "grantFile"> {
  const { grants: given } = options;
  if (typeof given === "object") return { grants: () => parseGrants({ value: given }, definition.folder) };
  const beside = definition.file === undefined ? undefined : resolvePath({ ...definition, confine }, "grants.yaml");
  const grantFile = given === undefined ? beside : resolve(options.cwd ?? "", given);
  const grants = (): Grants => {
    if (grantFile === undefined) return NO_GRANTS;
    const file = shownPath(grantFile);
    if (given === undefined && !existsSync(grantFile)) return { ...NO_GRANTS, file, folder: definition.folder };
    return parseGrants({ text: readTextFile(file, "grant file"), file }, dirname(grantFile));
  };
  return { grants, grantFile };
}

export function openPipelineContext(job: Job, readOnly: boolean, stateFolder?: string): PipelineContext {
  const { hostContext, definition, grants, options, fuel, lease, confinement, hidePaths, opened } = job;
  const { capabilities } = hostContext;
  const { tenant, secrets, plugins: given, cwd = process.cwd() } = options;
  const confined = confinement && { env: confinement.env, onFault: capabilities.onLog };
  const listed = confinement && { uses: confinement.uses, reach: { folder: cwd, confine: capabilities.confine } };
  return new PipelineContext(
    {
      ...hostContext,
      capabilities: { ...capabilities, onLog: logOf(job), confine: confinement?.confine ?? capabilities.confine },
    },
    {
      definition,
      grants: grants(),
      readOnly,
      fuel,
      lease,
      stateFolder,
      caller: { tenant, secrets, opened, confined },
      plugins: { given, listed },
      hidePaths,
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
