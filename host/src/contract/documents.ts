// The documents that cross the sandbox's edge, as docs/contract.md specifies them.
import type { Field, Type } from "../batch/types.ts";

export const KINDS = ["source", "transform", "sink", "parser", "exporter", "function"] as const;
export type Kind = (typeof KINDS)[number];

/** What `describe` returns. */
export interface Manifest {
  name: string;
  /** A semantic version. */
  version: string;
  description: string;
  author?: string;
  licence?: string;
  /** A path in the palette, such as `["Privacy", "Masking"]`. */
  category?: string[];
  /** SVG text. */
  icon?: string;
  /** An http or https link. */
  help?: string;
  settings?: Setting[];
  requests?: Requests;
  kinds: Partial<Record<Kind, Role>>;
}

/** What a plugin offers as one of its kinds. */
export interface Role {
  properties?: Property[];
  /** By default `in`, for a transform, sink or exporter. */
  inputs?: Port[];
  /** By default `out`, for a source or transform. The host adds `errors`, `done` and `failed`. */
  outputs?: Port[];
  /** Parser, exporter: file extensions without the dot, the default first. */
  extensions?: string[];
  /** Parser, exporter: the format is text, which the plugin handles as UTF-8 whatever the file's encoding. */
  text?: boolean;
  functions?: FunctionSignature[];
}

export interface Port {
  name: string;
  label?: string;
  optional?: boolean;
  /** Carries order and no data. */
  process?: boolean;
}

export interface FunctionSignature {
  name: string;
  description?: string;
  aggregate?: boolean;
  arguments: Type[];
  returns: Type;
}

export interface Setting {
  name: string;
  kind: "text" | "long-text" | "secret";
  label?: string;
  help?: string;
  required?: boolean;
  default?: string;
}

export interface Choice {
  value: string;
  label?: string;
}

/** The kind of a property, and the value that the plugin gets for it. */
export type PropertyType =
  | { kind: "boolean" }
  | { kind: "text"; long?: boolean }
  | { kind: "character" }
  /** An integer when `whole`; otherwise the exact number as text, such as `"17.5"`. Bounds are such text too. */
  | { kind: "number"; whole?: boolean; min?: string; max?: string }
  /** A column's exact name, or a list when `many`. `a.b` is a field of struct `a`. With `tag`, only columns that have it. */
  | { kind: "column"; input?: string; many?: boolean; tag?: string }
  /** A choice's value, or a list when `many`. Without `choices` here, the shape's form gives them. */
  | { kind: "choice"; choices?: Choice[]; many?: boolean; searchable?: boolean }
  /** The user gives a path; the plugin gets `{ name, bytes }`. */
  | { kind: "file" }
  /** A list of plugins whose functions this one may call. */
  | { kind: "functions" }
  | { kind: "list"; item: PropertyType }
  /** With `every`, the user may give one value alone, which arrives under the key `*`. */
  | { kind: "map"; value: PropertyType; every?: boolean }
  | { kind: "record"; fields: Property[] };

export type Property = PropertyType & {
  name: string;
  label?: string;
  help?: string;
  group?: string;
  order?: number;
  required?: boolean;
  default?: Value;
  /** Parser: changing it changes the table's columns. */
  reshapes?: boolean;
  /** The plugin has a `change` handler for it. */
  watched?: boolean;
};

export type Value = null | boolean | number | bigint | string | Uint8Array | Value[] | { [key: string]: Value };
export type Properties = Record<string, Value>;

/** What a plugin asks to reach. Only the grant file can allow it. */
export interface Requests {
  http?: {
    origin: string;
    methods: string[];
    path?: string;
    secrets?: string[];
    optional?: boolean;
    reason?: string;
  }[];
  read?: NamedRequest[];
  write?: NamedRequest[];
  env?: NamedRequest[];
  /** Secret settings that the plugin wants in its own memory. */
  reveal?: NamedRequest[];
  /** Functions of the application that embeds the host. */
  functions?: NamedRequest[];
}

export interface NamedRequest {
  /** A folder, an environment variable, a setting or a host function. */
  name: string;
  optional?: boolean;
  reason?: string;
}

/** What `configure` and `change` take. */
export interface Setup {
  kind: Kind;
  step: string;
  properties: Properties;
  /** The columns of each connected data input, less those that the grant denies. */
  inputs: Record<string, Field[]>;
  /** The run is a preview, with no side effects. */
  preview: boolean;
  /** A form is asking: properties may be missing, and the shape's `form` is wanted. */
  form: boolean;
  /** Exporter: the name of the file to write. */
  file?: string;
  /** Sink: how the user wants the destination written. */
  writer?: WriterOptions;
  /** The functions of the plugins that a `functions` property names, and then those of the host. */
  functions?: FunctionSignature[];
}

export interface WriterOptions {
  table?: string;
  mode?: "create" | "append" | "overwrite" | "upsert";
  primaryKey?: string[];
  unique?: string[];
  updateFields?: string[];
  partitionBy?: string[];
}

export interface Issue {
  property?: string;
  code?: string;
  message: string;
}

/** A column that a plugin reads. Batches hold the needs of their input, in order. */
interface Need {
  /** An exact name, or `a.b` for a field of a struct. */
  column: string;
  /** The host converts to this type, never rounding; a row that does not convert is rejected. */
  as?: Type;
  /** For the same column as the need before: it gets the rows that that one could not convert, and only those. */
  otherwise?: boolean;
}

export interface OutputShape {
  /** The input whose columns the host carries around the plugin. Without it, the output is a new table. */
  input?: string;
  /** Carry only these, in this order, under a new name where one is given. */
  keep?: { column: string; name?: string }[];
  /** Carry only this many, from the left. It counts the columns that the plugin is not shown. */
  first?: number;
  drop?: string[];
  /** New names for carried columns, which leave the others as they are. */
  rename?: { column: string; name: string }[];
  /** The columns the plugin makes. One with a carried column's name takes its place; others go last. */
  columns?: Field[];
}

export interface FormState {
  label?: string;
  default?: Value;
  choices?: Choice[];
  disabled?: boolean;
}

/** `stateless`: any instance takes any batch. `serial`: one instance, in order. `partial`: states that merge. */
export type Mode = "stateless" | "serial" | "partial";

/** What `configure` returns. */
export interface Shape {
  issues?: Issue[];
  /** False while the user has more to fill in. */
  complete?: boolean;
  /** By default `serial`, which is always right. */
  mode?: Mode;
  needs?: Record<string, Need[]>;
  outputs?: Record<string, OutputShape>;
  /** Inputs to get whole through `gather`: `only` that way, or as a `first` pass before they are streamed. */
  gather?: Record<string, "only" | "first">;
  /** Batches must say the number of their first row. */
  rowNumbers?: boolean;
  /** Input columns whose values this step hides. */
  protects?: string[];
  /** Requests that follow from the properties, on top of the manifest's. */
  requests?: Requests;
  /** By property name. */
  form?: Record<string, FormState>;
  /** Source: it never ends. */
  endless?: boolean;
  /** Exporter: bytes that the host puts between the bytes of two batches. */
  separator?: Uint8Array;
}

/** What a parser's `probe` and `settle` return. */
export interface Layout {
  /** The head was too short to tell: probe again with more. Nothing else is read. */
  more?: boolean;
  columns: Field[];
  /** The parser's own notes, for `begin`. */
  state: Uint8Array;
  /** `split`: parse in parallel. `sequential`: chunk after chunk. `stream`: the parser reads the file itself. */
  access: "split" | "sequential" | "stream";
  /** Bytes and lines before the first record. */
  start?: number;
  lines?: number;
  /** The columns are only those of the head; a survey of the whole file settles them. */
  survey?: boolean;
  /** The tables in the file, of which the `table` property picks one. */
  tables?: string[];
  /** Property values that the parser took from the file. */
  found?: Properties;
}

/** The header of a batch that goes to a plugin; its `buffers` follow. */
export interface BatchHeader {
  rows: number;
  /** `order + row` rises from row to row, with gaps, below 2^53: partial states can tell which row came first. */
  order?: number;
  /** With `rowNumbers`: how many rows this input had before this batch. */
  first?: number;
  /** Sink: names these rows by their place in the source, and is the same if they are sent again. */
  key?: string;
  /** Function phases `accumulate` and `merge`: how many groups there are. */
  groups?: number;
}

/** Column buffers in the order of docs/batch-format.md. Nils are padding. */
export type Buffers = (Uint8Array | null)[];

export interface ReplyOutput {
  /** An index into the role's outputs; by default 0. */
  port?: number;
  rows: number;
  /**
   * One int32 buffer: for each output row, the input row whose columns it carries. Without it, output
   * rows match input rows one to one, and the host leaves out those that `errors` names.
   */
  select?: Buffers;
  /** The made columns. */
  buffers?: Buffers;
  /** By output column name: a style a row, as an index into `CELL_STYLES`. */
  styles?: Record<string, Uint8Array>;
}

export interface RowError {
  /** The row of the batch, from 0. From a parser: the line in the chunk, from 0. */
  row: number;
  code: string;
  message: string;
  column?: string;
  /** Parser: the record's text. */
  record?: string;
  /** Parser: nothing after this can be trusted, as after an unclosed quote, so the step fails. */
  fatal?: boolean;
}

/** What a call on rows returns. An output that is left out has no rows. */
export interface Reply {
  outputs?: ReplyOutput[];
  errors?: RowError[];
  /** Parser: one int32 buffer with each row's line in the chunk, unless they are 0, 1, 2 and so on. */
  lines?: Buffers;
  /** Parser: empty records that were left out. */
  skipped?: number;
  /**
   * Parser: it stopped early to keep this reply small, and is to be called again with the bytes that it left.
   * Transform: it spent the call on other work, and is to get the same batch again. Nothing else is read.
   */
  more?: boolean;
}
