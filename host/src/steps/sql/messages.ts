// What the step and DuckDB's thread say to each other.
import type { Findings } from "../../batch/convert/survey.ts";
import type { Field } from "../../batch/types.ts";
import type { FunctionSignature } from "../../contract/documents.ts";
import type { Spelling } from "../../step-api/columns.ts";
import type { Syntax } from "./syntax.ts";

export interface Table {
  name: string;
  columns: TableColumn[];
  /** The plan saw only its first rows, as for a preview. */
  sampled?: boolean;
}

/** A column by its table and its place in that input's batches. */
export interface ColumnId {
  table: string;
  index: number;
}

export interface TableColumn extends Field, ColumnId {
  /** Another than `name` only where DuckDB would take that for an earlier column's. */
  sqlName: string;
  spelling?: Spelling;
  /** The query needs the values of this untyped text, so it is surveyed as it is loaded. */
  surveyed?: boolean;
  findings?: Findings;
  /** It decides a result's type, but could not be read while the query was planned. */
  unplanned?: boolean;
}

export interface ResultField extends Field {
  /** Set where it is untyped text, as it was written in these columns or in the query. */
  written?: { columns: ColumnId[]; texts: string[] };
  /** Of other text that is made from columns. */
  spelling?: Spelling;
}

export interface DatabaseSpec {
  query: string;
  parameters: Record<string, string>;
  functions: FunctionSignature[];
  threads: number;
  memoryMiB: number;
  spillFolder: string;
  /** No message may quote a value. */
  discreet: boolean;
  /** Set to 1 to interrupt the query. */
  halt: Int32Array;
}

export interface Requests {
  open(spec: DatabaseSpec): Promise<void>;
  /** The query as DuckDB's parser sees it. */
  parse(): Promise<Syntax>;
  create(table: Table): Promise<void>;
  /** The untyped columns whose values the query needs, and those of them that decide its result's types. */
  uses(tables: Table[]): Promise<{ surveyed: ColumnId[]; typing: ColumnId[] }>;
  describe(tables: Table[]): Promise<ResultField[]>;
  append(table: string, batch: Uint8Array): void;
  start(fields: Field[], live: boolean[]): Promise<void>;
  /** A packed batch, until there are no more rows. */
  fetch(rows: number): Promise<Uint8Array | undefined>;
  close(): Promise<void>;
}

/** DuckDB's thread asks the host to pass this to the plugin that has function number `callee`. */
export interface FunctionCall {
  callee: number;
  args: unknown[];
}

/** Users call a macro with the function's own name, which calls this. */
export function innerName(name: string): string {
  return `plugin ${name}`;
}
