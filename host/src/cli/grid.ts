import stringWidth from "string-width";
import type { Batch } from "../batch/batch.ts";
import { formatType } from "../batch/schema.ts";
import { columnsOf, textsOf } from "../batch/texts.ts";
import { CELL_STYLES, type Column, type Field } from "../batch/types.ts";
import { printable } from "../support/errors.ts";
import { paint } from "./terminal.ts";

const WIDEST_CELL = 48;
const GAP = "  ";
const NULL = "∅";
const COLOURS = { info: "blue", success: "green", warning: "yellow", error: "red" } as const;
const NUMERIC = new Set(["int32", "int64", "float32", "float64", "decimal"]);

/** Columns that do not fit in `screenWidth` go on in a further table below. Without a width, no cell is cut. */
export function formatGrid(batch: Batch, screenWidth = Number.POSITIVE_INFINITY): string {
  const widest = Number.isFinite(screenWidth) ? Math.min(WIDEST_CELL, screenWidth) : screenWidth;
  const tables: string[][] = [];
  let room = 0;
  for (const [index, column] of columnsOf(batch).entries()) {
    const { width, lines } = formatColumn(batch.schema[index], column, widest);
    const last = tables.at(-1);
    if (last && width <= room) for (const [row, line] of lines.entries()) last[row] += GAP + line;
    else {
      tables.push(lines);
      room = screenWidth;
    }
    room -= width + GAP.length;
  }
  return tables.map((lines) => lines.map((line) => line.trimEnd()).join("\n")).join("\n\n");
}

function formatColumn(field: Field, column: Column, widest: number): { width: number; lines: string[] } {
  const values = textsOf(column);
  const type = [formatType(field.type), ...(field.tags ?? []).map((tag) => `#${tag}`)].join(" ");
  const texts = [field.name, type, ...values].map((text) => cut(printable(text ?? NULL), widest));
  const width = texts.reduce((most, text) => Math.max(most, stringWidth(text)), 0);
  const lines = texts.map((text, line) => {
    const space = " ".repeat(width - stringWidth(text));
    const style = CELL_STYLES[column.styles?.[line - 2] ?? 0];
    const colour = line === 0 ? "bold" : line === 1 || values[line - 2] === null ? "dim" : style && COLOURS[style];
    const painted = colour ? paint(colour, text) : text;
    return NUMERIC.has(field.type.kind) ? space + painted : painted + space;
  });
  return { width, lines };
}

function cut(text: string, widest: number): string {
  if (stringWidth(text) <= widest) return text;
  let kept = "";
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    if (stringWidth(kept + segment) >= widest) break;
    kept += segment;
  }
  return `${kept}…`;
}
