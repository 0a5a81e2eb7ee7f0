// What the step and DuckDB's thread say to each other.
import type { Field } from "../../batch/types.ts";
import type { FunctionSignature } from "../../contract/documents.ts";
import type { Conversion } from "../conversion.ts";

export interface Table {
  name: string;
  /** `index` is the column's place in the input's batches. */
  columns: (Conversion & { index: number })[];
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
  parse(): Promise<unknown>;
  create(table: Table): Promise<void>;
  describe(): Promise<Field[]>;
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
