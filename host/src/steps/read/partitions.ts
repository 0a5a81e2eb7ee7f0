// Hive partitioning: the `key=value` folders above a file give its rows more columns.
import { sameType } from "../../batch/schema.ts";
import type { Field } from "../../batch/types.ts";
import type { Alignment } from "../../step-api/alignment.ts";
import type { Table } from "./reader.ts";

const fold = (name: string): string => name.trim().toLowerCase();

/** The table's folders, but for those whose column the file holds itself, with its type. */
function partitionOf({ input, columns }: Table): [string, string | null][] {
  const partition = input.file.partition ?? [];
  return partition.filter(([key]) => !columns.some(({ name }) => fold(name) === fold(key)));
}

/** The columns that the tables' folders add to `columns`: untyped text, unless the files record one type for it. */
export function partitionColumns(tables: readonly Table[], columns: readonly Field[]): Field[] {
  const added = new Map<string, Field>();
  for (const { input, omitted } of tables) {
    for (const [name] of input.file.partition ?? []) {
      const untyped: Field = { name, type: { kind: "text" }, untyped: true };
      const own = omitted?.find((field) => field.name === name) ?? untyped;
      const before = added.get(fold(name)) ?? own;
      const tags = [...new Set([...(before.tags ?? []), ...(own.tags ?? [])])];
      const field = sameType(before.type, own.type) ? before : { ...untyped, name: before.name };
      added.set(fold(name), tags.length > 0 ? { ...field, tags } : field);
    }
  }
  for (const { name } of columns) added.delete(fold(name));
  return [...added.values()];
}

/** Aligns each table as if its folders were its last columns. Files that are alike share the result. */
export function partitionAligner(
  fields: readonly Field[],
  alignmentOf: (file: string, columns: readonly Field[]) => Alignment,
): (table: Table) => Alignment {
  const known = new WeakMap<Field[], { folders: string; alignment: Alignment }>();
  return (table) => {
    const { input, columns } = table;
    const folders = JSON.stringify(input.file.partition ?? []);
    const last = known.get(columns);
    if (last?.folders === folders) return last.alignment;
    const partition = partitionOf(table);
    const added = partition.map(
      ([name]): Field => fields.find((field) => fold(field.name) === fold(name)) ?? { name, type: { kind: "text" } },
    );
    const whole = alignmentOf(input.name, [...columns, ...added]);
    const own = whole.wanted.filter((index) => index < columns.length).length;
    const alignment: Alignment = {
      ...whole,
      wanted: whole.wanted.slice(0, own),
      types: whole.types.slice(0, own),
      columns: whole.columns.map((column) =>
        column?.from === undefined || column.from < own
          ? column
          : { type: column.type, constant: partition[whole.wanted[column.from] - columns.length][1] ?? undefined },
      ),
    };
    known.set(columns, { folders, alignment });
    return alignment;
  };
}
