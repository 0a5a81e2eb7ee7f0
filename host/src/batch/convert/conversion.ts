import { withNull } from "../layout.ts";
import type { Column } from "../types.ts";
import type { DateOrder, DecimalMark } from "./locale.ts";

export interface ConvertOptions {
  /** How text spells numbers and dates, such as `de-DE`. */
  locale?: string;
  /**
   * Without a locale: the mark that the whole column proves, or `unknown` where `1.200` may well be 1200,
   * as in a file with semicolons.
   */
  decimalMark?: DecimalMark | "unknown";
  /** The values are from sources that may differ in their decimal mark. */
  mixed?: boolean;
  /** Without a locale that settles it: the order that the whole column proves. */
  dateOrder?: DateOrder;
  /** The zone of the wall clock, wherever an instant and a wall-clock time are turned into each other. */
  timeZone?: string;
  /** How text spells dates and times, such as `dd/MM/yyyy` or `%d/%m/%Y`. */
  pattern?: string;
  /** A value that would have to be rounded fails. */
  exact?: boolean;
  /** Between `text` and `json`, read the value rather than format it: text is parsed, a JSON string is unquoted. */
  parse?: boolean;
}

export interface Failure {
  row: number;
  /** Reads on from the value, which it never quotes: `is not a number`. */
  reason: string;
}

export interface Converted {
  /** Null in the rows that failed. */
  column: Column;
  /** In row order, one a row. */
  failures: Failure[];
}

export type Convert = (column: Column) => Converted;

/** What a conversion finds out beside the values: the rows that fail or turn out null. */
export class ConversionResult {
  private readonly failures: Failure[] = [];
  private validity: Uint8Array | undefined;

  constructor(private readonly source: Column) {}

  /** Rows must come in order. */
  fail(row: number, reason: string): void {
    if (this.failures.at(-1)?.row !== row) this.failures.push({ row, reason });
    this.setNull(row);
  }

  setNull(row: number): void {
    const { validity, length } = this.source;
    this.validity = withNull(this.validity ?? (validity && new Uint8Array(validity)), length, row);
  }

  finish(column: Column): Converted {
    column.validity = this.validity ?? this.source.validity;
    return { column, failures: this.failures };
  }
}

export function chain(first: Convert, second: Convert): Convert {
  return (column) => {
    const middle = first(column);
    const last = second(middle.column);
    if (middle.failures.length === 0) return last;
    return { column: last.column, failures: [...middle.failures, ...last.failures].sort((a, b) => a.row - b.row) };
  };
}
