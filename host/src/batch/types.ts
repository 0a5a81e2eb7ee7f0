export type TimeUnit = "s" | "ms" | "us" | "ns";

export type Type =
  | { kind: "bool" | "int32" | "int64" | "float32" | "float64" | "text" | "bytes" | "date" | "time" | "json" }
  /** A file that the pipeline read whole. The host holds its path; a plugin gets a handle. */
  | { kind: "file" }
  /** An exact number with a scale of its own in every row. Only a plugin's need has this type. */
  | { kind: "number" }
  | { kind: "decimal"; precision: number; scale: number }
  /** With a zone, an instant counted from the epoch in UTC. Without one, a reading of a wall clock. */
  | { kind: "timestamp"; unit: TimeUnit; zone?: string }
  | { kind: "list"; item: Type }
  | { kind: "struct"; fields: Field[] }
  | { kind: "map"; key: Type; value: Type };

export interface Field {
  name: string;
  type: Type;
  tags?: string[];
  /** Text as a file had it, which nobody has declared to be text: it is ordered as numbers or times. Also `json` of mixed scalars, which stands for such text. */
  untyped?: boolean;
  /** Untyped text that holds only numbers, each at a scale of its own, such as sums. */
  numeric?: boolean;
}

export type Schema = readonly Field[];

/** A cell's style is stored as its index here. */
export const CELL_STYLES = [undefined, "info", "success", "warning", "error"] as const;

/** Values of one type in the Arrow layout of docs/batch-format.md. Never changed once made. */
export interface Column {
  type: Type;
  length: number;
  /** One bit a row, set where there is a value. Absent when no row is null. */
  validity?: Uint8Array;
  /** `length + 1` rising positions from 0, into `values` or the child. */
  offsets?: Int32Array;
  /** Fixed-width values, bits or UTF-8, starting at a multiple of 8 bytes when fixed-width. */
  values?: Uint8Array;
  /** Type `number`: the digits after the point, a byte a row. */
  scales?: Uint8Array;
  /** A list's items, a map's keys and values, or a struct's fields. */
  children?: Column[];
  /** An index into `CELL_STYLES`, a byte a row. */
  styles?: Uint8Array;
}

/** Where rows came from: row `i` began on line `firstLine + (lines ? lines[i] : i)`. */
export interface Origin {
  file?: string;
  firstLine: number;
  lines?: Int32Array;
}

/** A batch inside the host, where the plan knows the schema. A column that no later step reads is null. */
export interface BatchData {
  rows: number;
  columns: (Column | null)[];
  origin?: Origin;
}
