export { Batch, type Row, type SchemaInput } from "./batch/batch.ts";
export type { Field, Schema, Type } from "./batch/types.ts";
export type { Caller, HostFunction } from "./capabilities/broker/host-functions.ts";
export type { SecretSource } from "./capabilities/broker/options.ts";
export type { HttpStandIn, LogEntry } from "./capabilities/broker.ts";
export type { Tenant } from "./capabilities/fuel-account.ts";
export type {
  ConfigureContext,
  ConnectorProperties,
  ConnectorProperty,
  OpenContext,
  PropertyValues,
} from "./connectors/api/connector.ts";
export {
  type Checkpoint,
  defineSink,
  type RejectedRow,
  type Sink,
  type SinkContext,
  type SinkDefinition,
  type SinkPlan,
  type SinkWriter,
} from "./connectors/api/sink.ts";
export {
  defineSource,
  type Source,
  type SourceContext,
  type SourceDefinition,
  type SourcePage,
  type SourcePlan,
  type SourceReader,
  type SourceRows,
} from "./connectors/api/source.ts";
export type { Manifest, Property, Requests } from "./contract/documents.ts";
export type { GrantFile, PluginGrant } from "./grants/index.ts";
export { createHost, type Host, type HostOptions, type RunOptions } from "./host.ts";
export type { Parsed } from "./pipeline/bytes.ts";
export type { CatalogEntry } from "./pipeline/catalog.ts";
export type { Allowance } from "./pipeline/confinement.ts";
export type { FormOptions } from "./pipeline/form.ts";
export type { PipelineOptions } from "./pipeline/job.ts";
export type { PipelineObject, PipelineSource } from "./pipeline/load/index.ts";
export type { Pinned } from "./pipeline/pin.ts";
export type { PreviewOptions } from "./pipeline/preview.ts";
export type { Explanation, Form, PluginFacts, Progress, RunSummary, StepSummary } from "./pipeline/results.ts";
export { RunError } from "./pipeline/run/run-error.ts";
export type { OpenOptions, OpenPipelineOptions } from "./pipeline/session/open.ts";
export type { Outputs, Session } from "./pipeline/session/session.ts";
export type { RunInput, RunOutput } from "./pipeline/streams.ts";
export type { Plugin } from "./plugin-adapter/plugin.ts";
export { type Problem, SluicewayError } from "./support/errors.ts";
