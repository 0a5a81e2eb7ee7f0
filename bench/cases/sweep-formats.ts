import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../host/src/support/paths.ts";
import { type Bench, defineCase } from "../harness/case.ts";
import { type Entry, sweep } from "../harness/sweep.ts";
import { fileOf, SHAPES } from "../jobs/shapes.ts";

const [THREE_COLUMNS] = SHAPES;
const WIDTH = 8;
const BOTH_WAYS = { jsonl: 1_000_000, json: 1_000_000, parquet: 1_000_000, arrow: 1_000_000, xlsx: 100_000 };

export default defineCase({
  title: "Each format through `convert`, beside Polars",
  async run(bench) {
    const python = await bench.python("polars>=1.32", "fastexcel", "xlsxwriter");
    const polars = (from: string, to: string) =>
      bench.command(python, [packagePath("bench/peers/convert_polars.py"), from, to]);
    const at = (name: string) => join(bench.folder, name);

    /** Whatever is written must read back, by Polars, as the CSV that all began with. */
    const converting = (csv: string, input: string, extension: string, flags: string[] = []): Entry => ({
      peer: "Polars",
      contenders: {
        Sluiceway: () => bench.sluiceway(["convert", input, at(`Sluiceway.${extension}`), ...flags]),
        Polars: () => polars(input, at(`Polars.${extension}`)),
      },
      prepare: (contender) => rmSync(at(`${contender}.${extension}`), { force: true }),
      async check() {
        for (const contender of ["Sluiceway", "Polars"]) {
          await polars(at(`${contender}.${extension}`), at("back.csv"));
          await bench.sameFiles(csv, at("back.csv"));
        }
      },
    });

    const jobs = Object.entries(BOTH_WAYS).flatMap(([extension, large]) => [
      { name: `CSV to ${extension}`, large, enter: async (csv: string) => converting(csv, csv, extension) },
      {
        name: `${extension} to CSV`,
        large,
        async enter(csv: string) {
          await bench.sluiceway(["convert", csv, at(`input.${extension}`)]);
          return converting(csv, at(`input.${extension}`), "csv");
        },
      },
    ]);
    for (const [name, write] of Object.entries({ "fixed-width": fixedWidth, copybook })) {
      jobs.push({
        name: `${name} to CSV`,
        large: 1_000_000,
        async enter(csv) {
          const [input, ...properties] = write(bench, padded(csv));
          const flags = [`format=${name}`, ...properties].flatMap((property) => ["--in", property]);
          return converting(csv, input, "csv", flags);
        },
      });
    }
    for (const job of bench.chosen(jobs))
      await sweep(bench, job, async (rows) => job.enter(await fileOf(bench, THREE_COLUMNS, rows)));
  },
});

function padded(csv: string): string[] {
  const lines = readFileSync(csv, "latin1").trimEnd().split("\n");
  return lines.map((line) => line.replace(/(\w+),?/g, (_, value) => value.padEnd(WIDTH)));
}

/** Each writes the input, and gives its path and the properties that read it. */
function fixedWidth(bench: Bench, lines: string[]): string[] {
  const path = join(bench.folder, "input.fwf");
  writeFileSync(path, `${lines.join("\n")}\n`);
  return [path, `widths=[${[WIDTH, WIDTH, WIDTH]}]`];
}

function copybook(bench: Bench, [, ...lines]: string[]): string[] {
  const [path, book] = ["input.ebcdic", "input.cpy"].map((name) => join(bench.folder, name));
  writeFileSync(book, ["01 ROW.", ...[0, 1, 2].map((at) => `05 c${at} PIC X(${WIDTH}).`)].join("\n"));
  // In EBCDIC a space is 0x40, and the digits start at 0xf0.
  writeFileSync(
    path,
    Buffer.from(lines.join(""), "latin1").map((byte) => (byte === 0x20 ? 0x40 : byte | 0xf0)),
  );
  return [path, `copybook=${book}`];
}
