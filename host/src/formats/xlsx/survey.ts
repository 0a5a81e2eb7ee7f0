// A first pass over a sheet, which finds its header, its columns and their types.
import {
  couldSum,
  hasOnlyWords,
  isLabelledTotal,
  isUnitsRow,
  NEIGHBOURS,
  TOTAL_QUESTION,
  unitsQuestion,
} from "../../../../sdk-as/formats/header/annotations.ts";
import { HEAD_ROWS, Header, HeaderSearch, HeadRow } from "../../../../sdk-as/formats/header/index.ts";
import { uniqueNames } from "../../batch/schema.ts";
import type { Field } from "../../batch/types.ts";
import { usageError } from "../../support/errors.ts";
import { type CellKind, isFilled, type SheetRow } from "./cells.ts";

type Choice = "skip" | "keep";

export interface Given {
  header?: boolean;
  skip?: number;
  nulls: ReadonlySet<string>;
  unitsRow?: Choice;
  totalRow?: Choice;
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
  /** The lines of units and of a total that are left out. */
  leftOut: number[];
}

export async function survey(chunks: AsyncIterable<SheetRow[]>, given: Given): Promise<Survey> {
  const head: SheetRow[] = [];
  /** The last rows after the head, not yet counted. */
  const tail: SheetRow[] = [];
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
      else if (tail.push(row) > NEIGHBOURS + 1) count(tail.shift() as SheetRow);
    }
  }

  const header = given.header !== false;
  const titles = countTitles(head, given);
  const headerRow = header ? head[titles] : undefined;
  const body = [...head.slice(titles + (header ? 1 : 0)), ...tail];
  const units = header && omitsUnits(body, given.unitsRow) ? body.splice(0, 1) : [];
  const total = omitsTotal(body, given.totalRow) ? body.splice(-1) : [];
  body.forEach(count);
  const labels = new Map(headerRow?.cells.filter(isFilled).map(({ column, text }) => [column, text]));
  const used = [...kinds].filter(([, seen]) => seen.size > 1 || !seen.has("empty")).map(([column]) => column);
  const columns = [...new Set([...labels.keys(), ...used])].sort((a, b) => a - b);
  const names = uniqueNames(columns.map((column) => labels.get(column) ?? ""));
  const schema = columns.map((column, index) => fieldOf(names[index], kinds.get(column) ?? new Set()));
  const leftOut = [...units, ...total].map(({ line }) => line);
  return { schema, columns, skip: headerRow ? headerRow.line - 1 : (given.skip ?? 0), rows, leftOut };
}

function omitsUnits(body: readonly SheetRow[], setting?: Choice): boolean {
  const [row, ...below] = placed(body.slice(0, NEIGHBOURS + 1));
  if (!row || setting === "keep") return false;
  if (setting === "skip") return hasOnlyWords(row);
  if (isUnitsRow(row, below)) throw usageError("units-row", unitsQuestion(row), { property: "units-row" });
  return false;
}

function omitsTotal(body: readonly SheetRow[], setting?: Choice): boolean {
  const above = placed(body.slice(-NEIGHBOURS - 1));
  const row = above.pop();
  if (!row || setting === "keep" || !isLabelledTotal(row)) return false;
  if (setting === "skip") return true;
  if (above.length > 0 && couldSum(row, above))
    throw usageError("total-row", TOTAL_QUESTION, { property: "total-row" });
  return false;
}

/** Empty columns are no part of the table, so they are left out. */
function placed(rows: readonly SheetRow[]): HeadRow[] {
  const used = new Set(rows.flatMap(({ cells }) => cells.filter(isFilled).map(({ column }) => column)));
  const places = new Map([...used].sort((a, b) => a - b).map((column, place) => [column, place]));
  return rows.map((row, at) => new PlacedRow(row, rows[at - 1], places));
}

function countTitles(head: readonly SheetRow[], { header, skip }: Given): number {
  const rows = placed(head);
  const setting = header === undefined ? Header.Unset : header ? Header.Present : Header.Absent;
  const { row, question, property } = new HeaderSearch(rows, rows[0]?.width ?? 0, setting, skip !== undefined);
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
