// What the page and its server say to each other. The page imports only these types.
import type { LogEntry } from "../../capabilities/broker/options.ts";
import type { Manifest, Port, Setting } from "../../contract/documents.ts";
import type { ExplainedStep, Form, Progress, RunSummary } from "../../pipeline/results.ts";
import type { Problem } from "../../support/errors.ts";

/** A value as a pipeline file has it. Numbers are the text that was typed. */
export type Written = null | boolean | string | Written[] | { [key: string]: Written };

/** A pipeline's text, and its content unless it is not valid YAML. */
export interface Revision {
  text: string;
  content?: Written;
}

/** A pipeline that may not be saved yet. `file` starts at the workbench's folder. */
export interface Draft {
  file: string;
  text: string;
  params: Record<string, string>;
}

/** Sets the value at a path, where null removes it, or renames the path's last key. */
export type Edit = { path: string[]; value: Written } | { path: string[]; rename: string };

export interface Listing {
  folder: string;
  /** From the workbench's folder. */
  pipelines: string[];
  /** From the pipeline's folder, as its steps name them. */
  files: string[];
}

export interface Catalog {
  entries: { use: string; manifest: Manifest; host: boolean }[];
  /** What `format` can be. */
  formats: Record<"parser" | "exporter", string[]>;
}

export interface ColumnView {
  name: string;
  type: string;
  tags: string[];
  /** The fields of a struct, as `a.b`. */
  fields?: string[];
  /** What the step did to it, unless it only carried it. */
  change?: "new" | "changed";
}

export interface StepView extends Pick<ExplainedStep, "id" | "use" | "kind" | "from" | "after" | "inputs"> {
  outputs: (Port & { columns?: ColumnView[] })[];
  /** The settings that its plugins declare, by plugin. */
  settings: Record<string, Setting[]>;
  /** What its parser took from the file. */
  found: Record<string, unknown>;
}

export interface Outline {
  steps: StepView[];
  problems: Problem[];
}

export interface Profile {
  rows: number;
  nulls: number;
  distinct: number;
  /** The least and greatest value, where all are numbers or times. The bars are then ranges, else the commonest values. */
  range?: [string, string];
  bars: { label: string; count: number }[];
}

export interface PreviewColumn extends ColumnView {
  numeric: boolean;
  nested: boolean;
  cells: (string | null)[];
  styles?: (string | null)[];
  /** Of the first page. */
  profile?: Profile;
}

export interface PreviewPage {
  columns: PreviewColumn[];
  rows: number;
  /** The port's row count, if it ends before this page does. */
  total?: number;
  warnings: string[];
}

/** One plugin of a pipeline. Each phrase follows "to". */
export interface GrantView {
  use: string;
  version: string;
  bundled: boolean;
  digest: string;
  /** Its grant is for other bytes. */
  previousDigest?: string;
  /** There is something to approve. */
  pending: boolean;
  asks: string[];
  /** What the grant file lists, and of that what the plugin does not ask for. */
  has: string[];
  unasked: string[];
  columnRules?: { allow?: string[]; deny: string[] };
  sees: { step: string; columns: string[] }[];
}

/** What the person saw when they agreed. */
export type Consent = Pick<GrantView, "use" | "digest" | "asks" | "has">;

export type PortAt = Draft & { step: string; port?: string };

/** A line of the answer to `run`. The last has `ended`. */
export type RunEvent = { progress: Progress } | { log: LogEntry } | { ended: RunSummary | null; problems: Problem[] };

/** Each is `POST /api/NAME`, with JSON both ways. */
export interface Calls {
  list(request: { file: string }): Listing;
  catalog(request: { file: string }): Catalog;
  /** The file as it is now, if it exists, and a stamp that changes with any file that the draft names. */
  look(request: Draft): { saved: Revision | null; stamp: string };
  /** Refuses with `changed-on-disk` unless the file still holds `base`. */
  save(request: { file: string; text: string; base: string | null }): void;
  edit(request: { text: string; edits: Edit[] }): Revision;
  /** Runs the change handlers of a property that has just been set. */
  changed(request: Draft & { step: string; property: string }): Revision;
  outline(request: Draft): Outline;
  form(request: Draft & { step: string }): Pick<Form, "properties" | "problems">;
  preview(request: PortAt & { offset: number; rows: number }): PreviewPage;
  profile(request: PortAt & { rows: number }): Profile[];
  grants(request: Draft): GrantView[];
  approve(request: Draft & { consent: Consent }): void;
  revoke(request: { file: string; use: string }): void;
  stop(request: Record<string, never>): void;
}

export type RequestOf<Name extends keyof Calls> = Parameters<Calls[Name]>[0];
export type AnswerOf<Name extends keyof Calls> = ReturnType<Calls[Name]>;
