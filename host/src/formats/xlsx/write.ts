import { type Convert, converter } from "../../batch/convert/index.ts";
import { SAFE_DIGITS } from "../../batch/convert/number-spelling.ts";
import type { BatchData, Field, Schema, Type } from "../../batch/types.ts";
import { columnToValues } from "../../batch/values.ts";
import type { Properties } from "../../contract/documents.ts";
import { runError, usageError } from "../../support/errors.ts";
import type { Output, TableWriter } from "../format.ts";
import { columnName, MOST_COLUMNS, MOST_ROWS } from "./cells.ts";
import { END_SERIAL, EPOCH_SERIAL, FIRST_SAFE_SERIAL, MILLIS_PER_DAY } from "./number-format.ts";
import { BOLD, fixedParts, SHEET_END, sheetStart, styleOf } from "./parts.ts";
import { escapeText } from "./text.ts";
import { ZipSheet } from "./zip-sheet.ts";

const LONGEST_TEXT = 32_767;
const TEXT_FORMAT = "@";
const OTHER_FORMAT = "Write CSV or Parquet instead.";

/** How a type's values go into cells. */
interface CellType {
  format: string;
  width: number;
  /** The cell's number for a value's text, if a spreadsheet holds it exactly. Otherwise the cell is that text. */
  number(text: string): string | number | undefined;
}

interface SheetColumn extends CellType {
  field: Field;
  letters: string;
  style: number;
  toText: Convert;
}

export async function writer(schema: Schema, properties: Properties, output: Output): Promise<TableWriter> {
  const sheetName = String(properties.table ?? "Sheet1");
  if (!/^(?!')[^\\/?*:[\]\p{Cc}]{1,31}(?<!')$/u.test(sheetName)) {
    const message = "A sheet's name has 1 to 31 characters, none of \\ / ? * : [ ], and no ' at either end.";
    throw usageError("bad-sheet-name", message, { property: "table" });
  }
  if (schema.length === 0 || schema.length > MOST_COLUMNS) {
    throw usageError("xlsx-too-large", `A sheet holds 1 to ${MOST_COLUMNS} columns, not ${schema.length}.`);
  }
  const types = schema.map((field) => cellType(field.type));
  const formats = [...new Set([TEXT_FORMAT, ...types.map((type) => type.format)])];
  const columns = schema.map((field, index) => ({
    ...types[index],
    field,
    letters: columnName(index),
    style: styleOf(formats.indexOf(types[index].format)),
    toText: converter(field.type, { kind: "text" }),
  }));

  const sheet = new ZipSheet(fixedParts(sheetName, formats), output);
  const header = properties.header !== false;
  const widths = columns.map(({ field, width }) => Math.min(Math.max(width, field.name.length + 2), 60));
  const labels = columns.map(({ field, letters }) => textCell(`${letters}1`, BOLD, field.name));
  await sheet.write(sheetStart(widths, header) + (header ? `<row r="1">${labels.join("")}</row>` : ""));
  let lines = header ? 1 : 0;
  return {
    async add(batch) {
      if (lines + batch.rows > MOST_ROWS) {
        throw runError("xlsx-too-large", `A sheet holds at most ${MOST_ROWS} rows. ${OTHER_FORMAT}`);
      }
      await sheet.write(rowsXml(columns, batch, lines + 1));
      lines += batch.rows;
    },
    end: () => sheet.end(SHEET_END),
    close: () => sheet.close(),
  };
}

function rowsXml(columns: readonly SheetColumn[], batch: BatchData, firstLine: number): string {
  const texts = batch.columns.map((column, index) => column && columnToValues(columns[index].toText(column).column));
  let xml = "";
  for (let row = 0; row < batch.rows; row++) {
    const line = String(firstLine + row);
    xml += `<row r="${line}">`;
    for (let index = 0; index < columns.length; index++) {
      const text = texts[index]?.[row];
      if (typeof text !== "string") continue;
      const { field, letters, style, number } = columns[index];
      if (text.length > LONGEST_TEXT) {
        const message = `Row ${line} has over ${LONGEST_TEXT} characters, which no cell holds. ${OTHER_FORMAT}`;
        throw runError("xlsx-too-large", message, { column: field.name });
      }
      const fill = batch.columns[index]?.styles?.[row] ?? 0;
      const value = number(text);
      const kind = field.type.kind === "bool" ? ' t="b"' : "";
      if (value === undefined) xml += textCell(letters + line, styleOf(0) + fill, text);
      else xml += `<c r="${letters}${line}" s="${style + fill}"${kind}><v>${value}</v></c>`;
    }
    xml += "</row>";
  }
  return xml;
}

/** An inline string is never taken for a formula. */
function textCell(reference: string, style: number, text: string): string {
  const space = /^\s|\s$|\n/.test(text) ? ' xml:space="preserve"' : "";
  return `<c r="${reference}" s="${style}" t="inlineStr"><is><t${space}>${escapeText(text)}</t></is></c>`;
}

function cellType(type: Type): CellType {
  switch (type.kind) {
    case "bool":
      return { format: "General", width: 8, number: (text) => (text === "true" ? 1 : 0) };
    case "int32":
    case "int64":
      return { format: "0", width: type.kind === "int32" ? 12 : 17, number: exactNumber };
    case "decimal":
      return { format: (0).toFixed(Math.min(type.scale, 30)), width: 18, number: exactNumber };
    case "float32":
    case "float64":
      return { format: "General", width: 12, number: floatNumber };
    case "date":
      return { format: "yyyy-mm-dd", width: 12, number: (text) => dateSerial(`${text}T00:00:00`) };
    case "time":
      return { format: "hh:mm:ss", width: 10, number: (text) => days(`1970-01-01T${text}`) };
    case "timestamp":
      // A cell has no zone, so an instant is written as text with its offset.
      if (!type.zone) return { format: "yyyy-mm-dd hh:mm:ss", width: 20, number: dateSerial };
      return { format: TEXT_FORMAT, width: 26, number: () => undefined };
    default:
      return { format: TEXT_FORMAT, width: 16, number: () => undefined };
  }
}

/** Spreadsheets keep 15 digits, and would end a longer id in zeros. */
function exactNumber(text: string): string | undefined {
  if (text.length <= SAFE_DIGITS) return text;
  const [whole, fraction = ""] = text.replace("-", "").split(".");
  return (whole + fraction.replace(/0+$/, "")).replace(/^0+/, "").length <= SAFE_DIGITS ? text : undefined;
}

function floatNumber(text: string): string | undefined {
  const value = Number(text);
  if (!Number.isFinite(value)) return undefined;
  return Math.abs(value) < 10 ** SAFE_DIGITS ? text : value.toExponential();
}

/** Days since 1970, unless the time is finer than a millisecond. */
function days(iso: string): number | undefined {
  return iso.length > "0000-00-00T00:00:00.000".length ? undefined : Date.parse(`${iso}Z`) / MILLIS_PER_DAY;
}

function dateSerial(iso: string): number | undefined {
  const serial = (days(iso) ?? Number.NaN) + EPOCH_SERIAL;
  return serial >= FIRST_SAFE_SERIAL && serial < END_SERIAL ? serial : undefined;
}
