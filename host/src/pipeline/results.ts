// What the library's calls take and give. All results are plain data.

import type { Field } from "../batch/types.ts";
import type { FormState, Kind, Manifest, Port, Properties, Property, Requests, Value } from "../contract/documents.ts";
import type { Signer } from "../grants/index.ts";
import type { Problem } from "../support/errors.ts";

export interface StepSummary {
  id: string;
  use: string;
  status: "waiting" | "running" | "done" | "failed" | "skipped";
  /** Rows that came in; for a source, all the records it met. */
  rowsIn: number;
  /** Rows that left by each data port but `errors`; for a sink, `out` counts the rows it accepted. */
  rowsOut: Record<string, number>;
  rejected: number;
  /** The rejected rows that `on-error: discard` dropped. */
  discarded: number;
  /** Empty records that a parser left out. */
  empty: number;
  /** Time spent on workers, added over all of them. */
  milliseconds: number;
  /** The fuel that its plugins have used, in sessions, for tenants and under `limits.fuel`. */
  fuel?: number;
  /** Bytes of memory in the step's largest plugin instance. */
  memory?: number;
  /** Calls that its grant refused. */
  denials?: number;
  found?: Properties;
  counters?: Record<string, number>;
  published?: Record<string, Value>;
}

export interface RunSummary {
  steps: StepSummary[];
  milliseconds: number;
}

export interface Progress extends RunSummary {
  /** How much of the input has been read, from 0 to 1, when its size is known. */
  fraction?: number;
  /** The latest progress message of a plugin. */
  message?: string;
}

export interface PluginFacts {
  /** The reference that its grant goes by. */
  use: string;
  digest: string;
  /** Who has signed it. The signature has been verified. */
  signer?: Signer;
  bundled: boolean;
  manifest: Manifest;
}

/** A plugin as one step uses it. */
export interface PluginUse extends PluginFacts {
  kind: Kind;
  /** The columns that enter its memory. */
  sees: string[];
  /** The manifest's requests and those that follow from the properties. */
  requests: Requests;
}

export interface ExplainedColumn extends Field {
  /** The `step.column` that made it; that of an earlier step when it is only carried. */
  source: string;
  /** The input columns it is made from, when this step makes it: the first 100. */
  madeFrom?: string[];
}

export interface ExplainedStep {
  id: string;
  use: string;
  kind?: Kind;
  /** `step.port` by input port. */
  from: Record<string, string>;
  after: string[];
  inputs: Port[];
  outputs: (Port & { columns?: ExplainedColumn[] })[];
  plugins: PluginUse[];
  /** The files that it writes. */
  writes?: string[];
  found?: Properties;
  /** False when it, or a step before it, has problems or lacks a property. */
  complete: boolean;
}

export interface Explanation {
  steps: ExplainedStep[];
  /** Every problem at once; a pipeline with none can run. */
  problems: Problem[];
  /** What the grant file allows and no plugin asks for. */
  unusedGrants: string[];
  /** The grant file that applies, whether or not it exists. */
  grantFile?: string;
}

/** A step's properties as a form shows them now. */
export interface Form {
  properties: (Property & FormState)[];
  /** The step's `with`, after the plugin's change handlers. */
  values: Record<string, unknown>;
  /** What those handlers set; null where they cleared a property. */
  changes: Record<string, unknown>;
  problems: Problem[];
  complete: boolean;
}
