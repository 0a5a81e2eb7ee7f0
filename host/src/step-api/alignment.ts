// Several files make one table: their columns are matched by name.
import { formatType, sameType } from "../batch/schema.ts";
import { nullColumn, takeColumn } from "../batch/select.ts";
import type { Column, Field, Type } from "../batch/types.ts";
import { columnFromValues } from "../batch/values.ts";
import { runError } from "../support/errors.ts";
import { prepareConversion } from "./conversion.ts";
import { Rejections } from "./rejections.ts";
import { holds, isNumber, widen } from "./widening.ts";

/** How one file's columns fill the step's. */
export interface Alignment {
  /** The file's columns to read, rising, and their types. */
  wanted: number[];
  types: Type[];
  /** For each of the step's columns that something reads: its type, and which of `wanted` it is or its folder's text. */
  columns: ({ type: Type; from?: number; constant?: string } | null)[];
  /** The step's column that holds the file's name. */
  fileColumn?: number;
}

/** Every column of any file, in the order met. Where types differ, one that holds the values of both. */
export function uniteColumns(tables: readonly (readonly Field[])[]): Field[] {
  const united: Field[] = [];
  for (const columns of new Set(tables)) {
    const places = matchColumns(united, columns);
    columns.forEach((column, index) => {
      const place = places[index];
      if (place === undefined) united.push(column);
      else if (!sameType(united[place].type, column.type)) united[place] = widen(united[place], column);
    });
  }
  return united;
}

export function alignmentOf(
  file: string,
  columns: readonly Field[],
  fields: readonly Field[],
  live: readonly boolean[],
  fileColumn?: number,
): Alignment {
  const places = matchColumns(fields, columns);
  columns.forEach((column, index) => {
    const field = fields[places[index] ?? -1];
    if (field && holds(field, column)) return;
    // A file that lacks its header has a row's values for names, and one of them may be of a hidden column.
    const found = new Set([...places, fileColumn]);
    const isSafe = field !== undefined || fields.every((_, place) => found.has(place));
    const difference = field ? `is ${formatType(column.type)}, not ${formatType(field.type)} as` : "is not";
    const wider = field && isNumber(field.type) ? " Give it a type that holds both, under `types`." : "";
    const advice = field ? wider : " To take it from now on, name it under `types`.";
    throw runError(
      "columns-differ",
      `column ${isSafe ? `"${column.name}"` : index + 1} ${difference} in the file that the run began with.${advice}`,
      {
        file,
      },
    );
  });
  const wanted = columns.flatMap((_, index) => (live[places[index] ?? -1] ? [index] : []));
  const from = new Map(wanted.map((index, at) => [places[index], at]));
  return {
    wanted,
    types: wanted.map((index) => columns[index].type),
    columns: fields.map(({ type }, place) => (live[place] ? { type, from: from.get(place) } : null)),
    fileColumn,
  };
}

/** The step's columns, from the wanted ones of a file. */
export function align(
  alignment: Alignment,
  file: string,
  rows: number,
  read: readonly (Column | null)[],
): (Column | null)[] {
  return alignment.columns.map((target, place) => {
    if (!target) return null;
    if (place === alignment.fileColumn) return constantColumn(file, target.type, file, rows);
    if (target.constant !== undefined) return constantColumn(target.constant, target.type, file, rows);
    const column = target.from === undefined ? null : read[target.from];
    if (!column) return nullColumn(target.type, rows);
    if (sameType(column.type, target.type)) return column;
    const rejections = new Rejections();
    const widened = prepareConversion({ name: "", from: column.type, to: target.type, options: {} }, true)(
      column,
      rejections,
    );
    if (rejections.size === 0) return widened;
    const message = `a value of type ${formatType(column.type)} does not fit ${formatType(target.type)}, which its column has in other files.`;
    throw runError("columns-differ", message, { file });
  });
}

function constantColumn(text: string, type: Type, file: string, rows: number): Column {
  const [from, rejections] = [{ kind: "text" } as const, new Rejections()];
  const convert = prepareConversion({ name: "", from, to: type, options: { parse: true } }, true);
  const column = convert(columnFromValues(from, [text]), rejections);
  if (rejections.size === 0) return takeColumn(column, new Int32Array(rows));
  const message = `the value in a folder's name is not of type ${formatType(type)}, which its column has in other files.`;
  throw runError("columns-differ", message, { file });
}

/** For each column, its place among `fields`: by its exact name, else ignoring case and outer spaces. */
export function matchColumns(fields: readonly Field[], columns: readonly Field[]): (number | undefined)[] {
  const places = columns.map((): number | undefined => undefined);
  for (const fold of [(name: string) => name, (name: string) => name.trim().toLowerCase()]) {
    const taken = new Set(places);
    const free = new Map(fields.flatMap(({ name }, place) => (taken.has(place) ? [] : [[fold(name), place] as const])));
    columns.forEach(({ name }, index) => {
      if (places[index] !== undefined) return;
      places[index] = free.get(fold(name));
      free.delete(fold(name));
    });
  }
  return places;
}
