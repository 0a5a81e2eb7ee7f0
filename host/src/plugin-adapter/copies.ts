// A shape does not say what becomes of a value, so any column that a plugin makes may or may not give away
// what it read. Of the bundled plugins the host knows more, and the check for leaks is exact.
import { findColumn } from "../batch/schema.ts";
import type { Properties } from "../contract/documents.ts";
import type { ColumnRef, InputField, OutputField } from "../step-api/columns.ts";
import { commonSpelling, withPoint, writesPoint } from "../step-api/spelling.ts";

type Inputs = Record<string, readonly InputField[]>;

/** The names of the columns whose values are in the made column; undefined where that depends on the values. */
type Rule = (made: string, properties: Properties) => string[] | undefined;

const PICKING = ["min", "max", "first", "last", "join"];

const RULES: Record<string, Rule> = {
  "card-type": () => [],
  concat: (_, { columns }) => columns as string[],
  split: (_, { column }) => [column as string],
  unnest: (made, { column, position }) => (made === position ? [] : [column as string]),
  reverse: (made, { suffix }) => [made.slice(0, made.length - String(suffix ?? "").length)],
  lookup: (made, { prefix }) => [made.slice(String(prefix ?? "").length)],
  select(made, { rename = {} }) {
    const name = Object.entries(rename as object).find(([, to]) => to === made)?.[0] ?? made;
    return /^_error\.(step|code|message|column|file|line)$/.test(name) ? [] : [name];
  },
  aggregate(made, { values = {} }) {
    if (!Object.hasOwn(values as object, made)) return [made];
    const { fn, column = [] } = (values as Record<string, { fn: string; column?: string | string[] }>)[made];
    return fn === "count" ? [] : PICKING.includes(fn) ? [column].flat() : undefined;
  },
};

/** Notes on the columns that a bundled plugin makes which input columns they copy. */
export function markCopies(use: string, properties: Properties, inputs: Inputs, fields: readonly OutputField[]): void {
  if (!Object.hasOwn(RULES, use)) return;
  const input = use === "lookup" ? "table" : "in";
  for (const field of fields) {
    const names = field.carries ? undefined : RULES[use](field.name, properties);
    const found = names?.map((name) => findColumn(inputs[input], name));
    if (!found?.every((one) => "path" in one)) continue;
    field.copies = found.map(({ path }): ColumnRef => ({ input, index: path[0] }));
    field.reveals = field.copies;
    // Text that is passed on, cut or joined is still spelled as its file was.
    const texts = field.copies
      .map(({ index }) => inputs[input][index])
      .filter(({ type }) => type.kind === "text" || field.untyped);
    if (field.numeric || texts.length === 0) continue;
    const spelling = commonSpelling(texts.map(({ spelling = {} }) => spelling));
    field.spelling = writesPoint(use, [properties.separator as string | undefined]) ? withPoint(spelling) : spelling;
  }
}
