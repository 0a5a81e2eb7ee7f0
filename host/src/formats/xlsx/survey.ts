// A first pass over a sheet, which finds its header, its columns and their types.
import { HEAD_ROWS, Header, HeaderSearch, HeadRow } from "../../../../sdk-as/formats/header/index.ts";
import { uniqueNames } from "../../batch/schema.ts";
import type { Field } from "../../batch/types.ts";
import { usageError } from "../../support/errors.ts";
import { type CellKind, isFilled, type SheetRow } from "./cells.ts";

export interface Given {
  header?: boolean;
  skip?: number;
  nulls: ReadonlySet<string>;
}

/** `null` is one of the step's `nulls`. */
type Seen = CellKind | "null";

export interface Survey {
  schema: Field[];
  /** The sheet's column for each field. */
  columns: number[];
  /** Rows above the header, or above the data where there is no header. */
  skip: number;
  rows: number;
}

export async function survey(chunks: AsyncIterable<SheetRow[]>, given: Given): Promise<Survey> {
  const head: SheetRow[] = [];
  const kinds = new Map<number, Set<Seen>>();
  let rows = 0;
  const count = ({ cells }: SheetRow): void => {
    rows++;
    for (const cell of cells) {
      const { column } = cell;
      const kind = given.nulls.has(cell.text) ? "null" : cell.kind;
      const seen = kinds.get(column);
      if (seen) seen.add(kind);
      else kinds.set(column, new Set([kind]));
    }
  };
  for await (const chunk of chunks) {
    for (const row of chunk) {
      if (row.line <= (given.skip ?? 0) || !row.cells.some(isFilled)) continue;
      if (head.length < HEAD_ROWS) head.push(row);
      else count(row);
    }
  }

  const header = given.header !== false;
  const titles = countTitles(head, given);
  const headerRow = header ? head[titles] : undefined;
  head.slice(titles + (header ? 1 : 0)).forEach(count);
  const labels = new Map(headerRow?.cells.filter(isFilled).map(({ column, text }) => [column, text]));
  const used = [...kinds].filter(([, seen]) => seen.size > 1 || !seen.has("empty")).map(([column]) => column);
  const columns = [...new Set([...labels.keys(), ...used])].sort((a, b) => a - b);
  const names = uniqueNames(columns.map((column) => labels.get(column) ?? ""));
  const schema = columns.map((column, index) => fieldOf(names[index], kinds.get(column) ?? new Set()));
  return { schema, columns, skip: headerRow ? headerRow.line - 1 : (given.skip ?? 0), rows };
}

/** Empty columns are no part of the table, so they are not shown to the search. */
function countTitles(head: readonly SheetRow[], { header, skip }: Given): number {
  const used = new Set(head.flatMap(({ cells }) => cells.filter(isFilled).map(({ column }) => column)));
  const places = new Map([...used].sort((a, b) => a - b).map((column, place) => [column, place]));
  const rows = head.map((row, at) => new PlacedRow(row, head[at - 1], places));
  const setting = header === undefined ? Header.Unset : header ? Header.Present : Header.Absent;
  const { row, question, property } = new HeaderSearch(rows, places.size, setting, skip !== undefined);
  if (question) throw usageError("ambiguous-header", question, { property });
  return row;
}

class PlacedRow extends HeadRow {
  private readonly texts = new Map<number, string>();

  constructor({ line, cells }: SheetRow, above: SheetRow | undefined, places: ReadonlyMap<number, number>) {
    super();
    for (const { column, text } of cells.filter(({ text }) => text.trim() !== "")) {
      this.reach = (places.get(column) as number) + 1;
      this.texts.set(this.reach - 1, text.trim());
    }
    this.line = line;
    this.width = places.size;
    this.filled = this.texts.size;
    this.afterBlank = above !== undefined && line > above.line + 1;
  }

  cell(column: number): string {
    return this.texts.get(column) ?? "";
  }
}

/** Cells of several kinds make text that is ordered and converted like that of a CSV file. */
function fieldOf(name: string, seen: ReadonlySet<Seen>): Field {
  const only = (...kinds: CellKind[]): boolean =>
    [...seen].every((kind) => kind === "empty" || kind === "null" || kinds.includes(kind));
  if (only("text")) return { name, type: { kind: "text" } };
  if (only("bool")) return { name, type: { kind: "bool" } };
  if (only("integer", "long")) return { name, type: { kind: "int64" } };
  if (only("integer", "float")) return { name, type: { kind: "float64" } };
  if (only("date")) return { name, type: { kind: "date" } };
  if (only("time")) return { name, type: { kind: "time" } };
  if (only("date", "timestamp")) return { name, type: { kind: "timestamp", unit: "us" } };
  return { name, type: { kind: "text" }, untyped: true };
}
