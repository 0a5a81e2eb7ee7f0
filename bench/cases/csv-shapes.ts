import { appendFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { defineCase } from "../harness/case.ts";
import { type Random, seeded } from "../harness/rides.ts";
import { compareConversion, textColumns } from "../jobs/conversion.ts";

interface Shape {
  name: string;
  columns: number;
  rows: number;
  cell(random: Random, column: number): string;
}

const ENGLISH = "the of river gate water level opens morning keeper boat stone north under".split(" ");
const OTHERS = "река шлюз вода 水門 川の流れ 午前 πύλη νερό ماء نهر Schleusentür 🚤".split(" ");
/** Rows are drawn from this many, which is far more than a processor can learn the branches of. */
const DISTINCT_CELLS = 500_000;
const ROWS_A_WRITE = 1000;

function words(random: Random, count: number, from = ENGLISH): string {
  return Array.from({ length: count }, () => from[random(from.length)]).join(" ");
}

const SHAPES: Shape[] = [
  { name: "3 columns", columns: 3, rows: 5_000_000, cell: (random) => String(random(1_000_000)) },
  { name: "500 columns", columns: 500, rows: 50_000, cell: (random) => String(random(100_000)) },
  {
    name: "Long text",
    columns: 3,
    rows: 50_000,
    cell: (random, column) => words(random, column === 2 ? 200 + random(1000) : 1),
  },
  {
    name: "Every field quoted, with line breaks",
    columns: 8,
    rows: 500_000,
    cell: (random) => `"${words(random, 1 + random(4))},\n${random(4) === 0 ? '""so""' : words(random, 2)}"`,
  },
  { name: "Mostly non-ASCII", columns: 8, rows: 1_000_000, cell: (random) => words(random, 1 + random(3), OTHERS) },
  {
    name: "Mostly null",
    columns: 40,
    rows: 1_000_000,
    cell: (random, column) => (column === 0 || random(20) === 0 ? String(random(100_000)) : ""),
  },
];

export default defineCase({
  title: "CSV of many shapes to CSV, whole process",
  async run(bench) {
    const input = join(bench.folder, "shape.csv");
    for (const shape of SHAPES) {
      const rows = bench.scaled(shape.rows);
      const names = Array.from({ length: shape.columns }, (_, column) => `c${column}`);
      writeShape(input, shape, names, rows);
      const scan = `read_csv('${input}', auto_detect = false, header = true, columns = ${textColumns(names)})`;
      await compareConversion(bench, { name: shape.name, rows, input, scan, to: "csv", atLeast: 1 });
    }
    rmSync(input);
  },
});

function writeShape(path: string, shape: Shape, names: string[], rows: number): void {
  const random = seeded(shape.columns);
  const line = () => `${names.map((_, column) => shape.cell(random, column)).join(",")}\n`;
  const lines = Array.from({ length: Math.min(rows / 10 + 1, DISTINCT_CELLS / shape.columns) }, line);
  writeFileSync(path, `${names.join(",")}\n`);
  for (let done = 0; done < rows; done += ROWS_A_WRITE) {
    const some = Array.from({ length: Math.min(ROWS_A_WRITE, rows - done) }, () => lines[random(lines.length)]);
    appendFileSync(path, some.join(""));
  }
}
