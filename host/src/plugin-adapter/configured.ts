import type { Kind, Mode, Properties, Requests, Role, Shape, WriterOptions } from "../contract/documents.ts";
import type { Grant } from "../grants/index.ts";
import type { ColumnRef, InputField } from "../step-api/columns.ts";
import type { Configured, StepIssue, Usage } from "../step-api/configured.ts";
import type { OperatorPart } from "../step-api/operator.ts";
import type { GuestSpec } from "./guest.ts";
import type { LoadedPlugin } from "./loader.ts";
import type { PluginSpec } from "./operator.ts";
import type { RemoteGuest } from "./remote.ts";

export interface PluginRequest {
  use: string;
  kind: Kind;
  properties: Properties;
  namedColumns?: ColumnRef[];
  inputs?: Record<string, readonly InputField[]>;
  writer?: WriterOptions;
  file?: string;
}

export interface ConfiguredPlugin {
  loaded: LoadedPlugin;
  kind: Kind;
  role: Role;
  shape: Shape;
  grant: Grant;
  requests: Requests;
  issues: StepIssue[];
  /** What follows for the step from the shape alone. */
  facts: Configured;
  /** The columns on offer to it, and those that enter its memory. */
  offered: InputField[];
  sees: InputField[];
  hasSideEffects: boolean;
  waits: boolean;
  remote: RemoteGuest;
  /** An instance on each worker in turn, for many calls that keep nothing. */
  nextRemote(): RemoteGuest;
  guest: GuestSpec;
  spec(usage: Usage, mode: Mode): PluginSpec;
  spill: OperatorPart["spill"];
  /** Asks the plugin's handler which other properties change with this one. */
  change(property: string, cause?: string): Promise<Properties>;
}
