// Columns as steps see them while a pipeline is planned.
import type { Field } from "../batch/types.ts";

/** How untyped text spells numbers and times, as the step that read it was told. */
export interface Spelling {
  locale?: string;
  /** What the column proves, or `unknown` where a point may mark thousands. A locale overrules it. */
  decimalMark?: "." | "," | "unknown";
  /** Its values are from sources that may differ in their decimal mark, so none proves the mark of another. */
  mixed?: boolean;
  timeZone?: string;
  pattern?: string;
}

export interface InputField extends Field {
  /** Every name that it had or was made from, so that a denial follows it. */
  aliases: string[];
  spelling?: Spelling;
}

/** An output column, and where its values come from. */
export interface OutputField extends Field {
  spelling?: Spelling;
  /** The input column that it is, unchanged. */
  carries?: ColumnRef;
  /** The input columns that it is made from. By default all that the step needs. */
  madeFrom?: ColumnRef[];
  /** Those of them whose values can be read in it, as in a concatenation. */
  copies?: ColumnRef[];
  /** Those of them whose values it may give away. By default all; a digest or a count gives away none. */
  reveals?: ColumnRef[];
}

/** So many characters of a value are no copy of it: the start or the end of a card number that people show. */
export const LONGEST_HINT = 6;

export interface ColumnRef {
  input: string;
  index: number;
}
