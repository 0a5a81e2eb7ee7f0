// Tables of many shapes, and one job on them: mask some columns, after dropping the rows whose `c0` is no number.
import { appendFileSync, writeFileSync } from "node:fs";
import type { PipelineObject, Row } from "../../host/src/index.ts";
import type { Bench } from "../harness/case.ts";
import { type Random, seeded } from "../harness/rides.ts";
import { textColumns } from "./conversion.ts";

export interface Shape {
  name: string;
  columns: number;
  /** A million rows, or as many as make about 50 MB. */
  large: number;
  cell(random: Random, column: number): unknown;
  /** DuckDB's types, for a table that CSV cannot hold. */
  nested?: string;
  /** How many columns after the first are masked, each by a step of its own. */
  masks?: number;
  dirty?: boolean;
}

const ENGLISH = "the of river gate water level opens morning keeper boat stone north under".split(" ");
const OTHERS = "река шлюз вода 水門 川の流れ 午前 πύλη νερό ماء نهر Schleusentür 🚤".split(" ");
/** Rows are drawn from this many cells, which is far more than a processor can learn the branches of. */
const DISTINCT_CELLS = 500_000;
const ROWS_A_WRITE = 1000;

function words(random: Random, count: number, from = ENGLISH): string {
  return Array.from({ length: count }, () => from[random(from.length)]).join(" ");
}

export const SHAPES: Shape[] = [
  { name: "3 columns", columns: 3, large: 1_000_000, cell: (random) => String(random(1_000_000)) },
  { name: "500 columns", columns: 500, large: 15_000, cell: (random) => String(random(100_000)) },
  {
    name: "Long text",
    columns: 3,
    large: 12_000,
    cell: (random, column) => words(random, column === 1 ? 200 + random(1000) : 1),
  },
  {
    name: "Every field quoted, with line breaks",
    columns: 8,
    large: 200_000,
    cell: (random) => `${words(random, 1 + random(4))},\n${random(4) === 0 ? '"so"' : words(random, 2)}`,
  },
  { name: "Mostly non-ASCII", columns: 8, large: 300_000, cell: (random) => words(random, 1 + random(3), OTHERS) },
  {
    name: "Mostly null",
    columns: 40,
    large: 200_000,
    cell: (random, column) => (column === 0 || random(20) === 0 ? String(random(100_000)) : null),
  },
  {
    name: "Nested",
    columns: 4,
    large: 400_000,
    nested:
      "{c0: 'VARCHAR', c1: 'VARCHAR', c2: 'STRUCT(name VARCHAR, vip BOOLEAN)', c3: 'STRUCT(sku VARCHAR, count BIGINT)[]'}",
    cell(random, column) {
      if (column < 2) return `id-${random(1_000_000)}`;
      if (column === 2) return { name: `buyer ${random(1_000_000)}`, vip: random(5) === 0 };
      return Array.from({ length: 1 + random(4) }, () => ({ sku: `sku-${random(100_000)}`, count: random(9) }));
    },
  },
  {
    name: "A tenth of the rows rejected",
    columns: 3,
    large: 1_000_000,
    dirty: true,
    cell: (random, column) => (column === 0 && random(10) === 0 ? "several" : String(random(1_000_000))),
  },
  { name: "A chain of 20 plugins", columns: 21, large: 300_000, masks: 20, cell: (random) => String(random(1e7)) },
];

function namesOf({ columns }: Shape): string[] {
  return Array.from({ length: columns }, (_, column) => `c${column}`);
}

export function maskedOf(shape: Shape): string[] {
  return namesOf(shape).slice(1, 1 + (shape.masks ?? 1));
}

/** Gives rows of the shape one after another, each as `spell` writes it. */
function drawing(shape: Shape, rows: number, spell: (row: Row) => string): () => string {
  const [random, names] = [seeded(shape.columns), namesOf(shape)];
  const make = () => spell(Object.fromEntries(names.map((name, column) => [name, shape.cell(random, column)])));
  const lines = Array.from({ length: Math.min(rows, DISTINCT_CELLS / shape.columns) }, make);
  return () => lines[random(lines.length)];
}

/** The rows as a JSON array. */
export function jsonOf(shape: Shape, rows: number): string {
  return `[${Array.from({ length: rows }, drawing(shape, rows, JSON.stringify))}]`;
}

function extensionOf({ nested }: Shape): string {
  return nested ? "jsonl" : "csv";
}

/** The path of a file with the same rows. */
export function fileOf(bench: Bench, shape: Shape, rows: number): Promise<string> {
  return bench.input(`${shape.name.replace(/\W+/g, "-")}-${rows}.${extensionOf(shape)}`, (path) => {
    const next = drawing(
      shape,
      rows,
      (row) => `${shape.nested ? JSON.stringify(row) : Object.values(row).map(field)}\n`,
    );
    writeFileSync(path, shape.nested ? "" : `${namesOf(shape)}\n`);
    for (let done = 0; done < rows; done += ROWS_A_WRITE)
      appendFileSync(path, Array.from({ length: Math.min(ROWS_A_WRITE, rows - done) }, next).join(""));
  });
}

function field(value: unknown): unknown {
  return typeof value === "string" && /[",\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value;
}

/** How DuckDB reads that file, told the columns. */
export function scanOf(shape: Shape, path: string): string {
  if (shape.nested) return `read_json('${path}', format = 'newline_delimited', columns = ${shape.nested})`;
  return `read_csv('${path}', auto_detect = false, header = true, columns = ${textColumns(namesOf(shape))})`;
}

/** The job as steps. */
export function stepsOf(shape: Shape): PipelineObject["steps"] {
  const masks = maskedOf(shape).map((name) => [name, { use: "mask", with: { columns: [name] } }]);
  const typed = { use: "cast", with: { types: { c0: "int32" } }, "on-error": "discard" };
  return { ...(shape.dirty && { typed }), ...Object.fromEntries(masks) };
}

/** What `mask` does, in DuckDB's SQL. */
export function maskInSql(name: string, keep = 4): string {
  const shown = `repeat('x', length(${name}) - ${keep}) || right(${name}, ${keep})`;
  return `CASE WHEN length(${name}) > ${keep} THEN ${shown} ELSE repeat('x', length(${name})) END AS ${name}`;
}

/** The job as a query. */
export function queryOf(shape: Shape, from: string): string {
  const where = shape.dirty ? "WHERE try_cast(c0 AS INTEGER) IS NOT NULL" : "";
  return `SELECT * REPLACE (${maskedOf(shape).map((name) => maskInSql(name))}) FROM ${from} ${where}`;
}
