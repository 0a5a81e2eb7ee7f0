// A first pass over a sheet, which finds its header, its columns and their types.
import { uniqueNames } from "../../../batch/schema.ts";
import type { Field } from "../../../batch/types.ts";
import { type CellKind, isFilled, type SheetRow } from "./cells.ts";

/** The header is looked for in this many rows that have something in them. */
const HEAD_ROWS = 50;

export interface Survey {
  schema: Field[];
  /** The sheet's column for each field. */
  columns: number[];
  /** Rows above the header, or above the data where there is no header. */
  skip: number;
  rows: number;
}

export async function survey(chunks: AsyncIterable<SheetRow[]>, header: boolean, given?: number): Promise<Survey> {
  const head: SheetRow[] = [];
  const kinds = new Map<number, Set<CellKind>>();
  let rows = 0;
  const count = ({ cells }: SheetRow): void => {
    rows++;
    for (const { column, kind } of cells) {
      const seen = kinds.get(column);
      if (seen) seen.add(kind);
      else kinds.set(column, new Set([kind]));
    }
  };
  for await (const chunk of chunks) {
    for (const row of chunk) {
      if (row.line <= (given ?? 0) || !row.cells.some(isFilled)) continue;
      if (head.length < HEAD_ROWS) head.push(row);
      else count(row);
    }
  }

  const titles = header && given === undefined ? countTitles(head) : 0;
  const headerRow = header ? head[titles] : undefined;
  head.slice(titles + (header ? 1 : 0)).forEach(count);
  const labels = new Map(headerRow?.cells.filter(isFilled).map(({ column, text }) => [column, text]));
  const used = [...kinds].filter(([, seen]) => seen.size > 1 || !seen.has("empty")).map(([column]) => column);
  const columns = [...new Set([...labels.keys(), ...used])].sort((a, b) => a - b);
  const names = uniqueNames(columns.map((column) => labels.get(column) ?? ""));
  const schema = columns.map((column, index) => fieldOf(names[index], kinds.get(column) ?? new Set()));
  return { schema, columns, skip: headerRow ? headerRow.line - 1 : (given ?? 0), rows };
}

/**
 * A title stops short of the table's last column, and either fills at most half of its width or has an empty row
 * below it. What follows the titles must have text in it, or they were the header after all.
 */
function countTitles(head: readonly SheetRow[]): number {
  const filled = head.map((row) => row.cells.filter(isFilled));
  const lastColumns = filled.map((cells) => cells[cells.length - 1].column);
  const width = Math.max(...filled.map((cells) => cells.length));
  const lastColumn = lastColumns[filled.findIndex((cells) => cells.length === width)];
  const titles = filled.findIndex((cells, index) => {
    const standsApart = head[index + 1]?.line > head[index].line + 1;
    const isShort = cells.length < width && (lastColumns[index] < lastColumn || (cells.length === 1 && width > 2));
    return !(isShort && (cells.length * 2 <= width || standsApart));
  });
  return titles > 0 && filled[titles].some(({ kind }) => kind === "text") ? titles : 0;
}

/** Cells of several kinds make text that is ordered and converted like that of a CSV file. */
function fieldOf(name: string, seen: ReadonlySet<CellKind>): Field {
  const only = (...kinds: CellKind[]): boolean => [...seen].every((kind) => kind === "empty" || kinds.includes(kind));
  if (only("text")) return { name, type: { kind: "text" } };
  if (only("bool")) return { name, type: { kind: "bool" } };
  if (only("integer", "long")) return { name, type: { kind: "int64" } };
  if (only("integer", "float")) return { name, type: { kind: "float64" } };
  if (only("date")) return { name, type: { kind: "date" } };
  if (only("time")) return { name, type: { kind: "time" } };
  if (only("date", "timestamp")) return { name, type: { kind: "timestamp", unit: "us" } };
  return { name, type: { kind: "text" }, untyped: true };
}
