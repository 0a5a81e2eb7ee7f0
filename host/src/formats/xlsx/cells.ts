// The rows of a sheet, each cell as the kind of value it holds and that value's plain spelling.
import { SAFE_DIGITS } from "../../batch/convert/number-spelling.ts";
import { runError } from "../../support/errors.ts";
import type { Archive, Attributes, XmlHandler } from "./archive.ts";
import { spellCode } from "./code-format.ts";
import { END_SERIAL, EPOCH_SERIAL, FIRST_SAFE_SERIAL, MILLIS_PER_DAY, type NumberFormat } from "./number-format.ts";
import { TextRuns } from "./text.ts";
import type { Workbook } from "./workbook.ts";

export const MOST_ROWS = 1_048_576;
export const MOST_COLUMNS = 16_384;

const DAYS_FROM_1900_TO_1904 = 1462;
const MOST_INT64_DIGITS = 18;

/** A `long` is a whole number that a float may not hold, and `empty` is text of no characters. */
export type CellKind = "empty" | "text" | "bool" | "integer" | "long" | "float" | "date" | "time" | "timestamp";

export interface Cell {
  /** From 0. */
  column: number;
  kind: CellKind;
  text: string;
}

export interface SheetRow {
  /** From 1, as the spreadsheet shows it. */
  line: number;
  cells: Cell[];
}

type Content = Omit<Cell, "column">;

/** The rows that the file lists, a few at a time. */
export async function* sheetRows(archive: Archive, part: string, workbook: Workbook): AsyncIterable<SheetRow[]> {
  const handler = new SheetHandler(workbook);
  for await (const _ of archive.stream(part, handler)) yield handler.rows.splice(0);
}

export function isFilled(cell: Cell): boolean {
  return cell.kind !== "empty";
}

class SheetHandler implements XmlHandler {
  readonly rows: SheetRow[] = [];
  private row: SheetRow = { line: 0, cells: [] };
  private column = -1;
  private cell: Attributes | undefined;
  private hasFormula = false;
  private readonly runs = new TextRuns();

  constructor(private readonly workbook: Workbook) {}

  open(name: string, attributes: Attributes): void {
    if (name === "c") {
      const column = attributes.r ? columnIndex(attributes.r) : this.column + 1;
      if (column <= this.column || column >= MOST_COLUMNS) throw new RangeError("a cell is out of place");
      this.column = column;
      this.cell = attributes;
      this.hasFormula = false;
    } else if (name === "row") {
      const line = Number(attributes.r ?? this.row.line + 1);
      if (!(line > this.row.line && line <= MOST_ROWS)) throw new RangeError("a row is out of place");
      this.row = { line, cells: [] };
      this.column = -1;
    } else if (name === "f") this.hasFormula = true;
    if (this.cell) this.runs.open(name);
  }

  text(text: string): void {
    this.runs.text(text);
  }

  close(name: string): void {
    this.runs.close(name);
    if (name === "row") this.rows.push(this.row);
    if (name !== "c" || !this.cell) return;
    const content = this.content(this.runs.take(), this.cell);
    if (content) this.row.cells.push({ column: this.column, kind: content.kind, text: content.text });
    this.cell = undefined;
  }

  private content(raw: string, { t: type = "n", s: style = "0" }: Attributes): Content | undefined {
    if (type === "str" || type === "inlineStr" || type === "e") return textContent(raw);
    const value = raw.trim();
    // Some libraries store 0 for every formula.
    if (this.hasFormula && (value === "" || (value === "0" && type === "n" && this.workbook.uncalculated))) {
      const message = `The formula in cell ${columnName(this.column)}${this.row.line} has no saved result.`;
      const advice = "Open the workbook in a spreadsheet program and save it.";
      throw runError("xlsx-formula", `${message} ${advice}`, { line: this.row.line });
    }
    if (value === "") return undefined;
    if (type === "s") return textContent(this.workbook.strings[Number(value)]);
    if (type === "b") return { kind: "bool", text: String(value === "1" || value === "true") };
    if (type === "d") return isoContent(value.replace(/Z$/, ""));
    return numberContent(value, this.workbook.formats[Number(style)], this.workbook.from1904);
  }
}

function textContent(text: string | undefined): Content {
  if (text === undefined) throw new RangeError("a cell names a string that is not there");
  return { kind: text === "" ? "empty" : "text", text };
}

function isoContent(text: string): Content {
  return { kind: text.includes("T") ? "timestamp" : text.includes(":") ? "time" : "date", text };
}

function numberContent(raw: string, format: NumberFormat | undefined, from1904: boolean): Content {
  const value = Number(raw);
  if (!Number.isFinite(value)) return { kind: "text", text: raw };
  if (format?.shows === "code" && /^\d+$/.test(raw)) return { kind: "text", text: spellCode(raw, format.masks) };
  const isMoment = format && format.shows !== "number" && format.shows !== "code";
  const moment = isMoment && value >= 0 && momentContent(value, format, from1904);
  if (moment) return moment;
  if (/^-?\d+$/.test(raw)) {
    const digits = raw.length - (raw[0] === "-" ? 1 : 0);
    return { kind: digits <= SAFE_DIGITS ? "integer" : digits <= MOST_INT64_DIGITS ? "long" : "text", text: raw };
  }
  const isWhole = Number.isInteger(value) && Math.abs(value) < 10 ** SAFE_DIGITS;
  return { kind: isWhole ? "integer" : "float", text: String(value) };
}

/** A serial number is good to about a millisecond. */
function momentContent(value: number, { shows }: NumberFormat, from1904: boolean): Content | undefined {
  const millis = Math.round(value * MILLIS_PER_DAY);
  const days = Math.floor(millis / MILLIS_PER_DAY);
  const serial = from1904 ? days + DAYS_FROM_1900_TO_1904 : days < FIRST_SAFE_SERIAL - 1 ? days + 1 : days;
  if (serial >= END_SERIAL) return undefined;
  const inDay = millis - days * MILLIS_PER_DAY;
  const iso = new Date((serial - EPOCH_SERIAL) * MILLIS_PER_DAY + inDay).toISOString().replace(/(\.000)?Z$/, "");
  if (days === 0 && (shows === "time" || shows === "elapsed" || !from1904))
    return { kind: "time", text: iso.slice(11) };
  if (shows === "elapsed") return { kind: "text", text: Math.floor(millis / 3_600_000) + iso.slice(13) };
  if (days === FIRST_SAFE_SERIAL - 1 && !from1904) return { kind: "text", text: "1900-02-29" };
  return shows === "date" && inDay === 0 ? { kind: "date", text: iso.slice(0, 10) } : { kind: "timestamp", text: iso };
}

/** 0 for `A7`. */
function columnIndex(reference: string): number {
  let number = 0;
  for (let at = 0; reference.charCodeAt(at) > 0x40; at++) number = number * 26 + (reference.charCodeAt(at) & 31);
  return number - 1;
}

export function columnName(index: number): string {
  return (index < 26 ? "" : columnName(Math.floor(index / 26) - 1)) + String.fromCharCode(0x41 + (index % 26));
}
