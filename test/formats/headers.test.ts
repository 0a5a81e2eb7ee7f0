// CSV and xlsx find their headers by the same rules, so each table is tried as both.
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { sheetXml, workbook } from "../tables/workbook.ts";
import { hostFor, read, SPLITS, saved } from "./files.ts";

type Grid = string[][];
type Settings = Record<string, unknown>;

const grid = (text: string) => text.split("\n").map((line) => (line === "" ? [] : line.split(",")));

function saveCsv(rows: Grid, delimiter = ",") {
  const field = (cell: string) => (cell.includes(delimiter) ? `"${cell}"` : cell);
  return saved("table.csv", rows.map((cells) => `${cells.map(field).join(delimiter)}\n`).join(""));
}

function saveXlsx(rows: Grid) {
  const cell = (text: string) => (text === "" ? null : String(Number(text)) === text ? Number(text) : text);
  return workbook({ Data: sheetXml(rows.map((cells) => cells.map(cell))) });
}

/** The names and then the rows, as text. */
async function readGrid(path: string, settings: Settings = {}): Promise<Grid> {
  const out = saved("rows.jsonl", "");
  const steps = { read: { use: "read", with: { path, ...settings } }, out: { use: "write", with: { path: out } } };
  await (await hostFor({ workers: 1 })).run({ steps });
  // An object would put names that are numbers first.
  const lines = readFileSync(out, "utf8").trim().split("\n");
  const pairs = lines.map((line) => [...line.matchAll(/"([^"]*)":(?:"([^"]*)"|null|([^,}]*))/g)]);
  const rows = pairs.map((cells) => cells.map(([, , text, number]) => text ?? number ?? ""));
  return [pairs[0].map(([, name]) => name), ...rows];
}

const FORMATS = [
  { format: "CSV", save: saveCsv },
  { format: "xlsx", save: saveXlsx },
];

describe.each(FORMATS)("in $format", ({ save }) => {
  test.each([
    ["years as names", "Land,2020,2021\nChad,5,6\nPeru,7,8", 0],
    ["only years as names", "2021,2020\n5,6\n7,8", 0],
    ["one year as a name", "country,2020\nChad,5\nPeru,7", 0],
    ["dates as names", "place,1/22/20,1/23/20\nChad,0,1\nPeru,2,3", 0],
    ["numbered names", "0,1,2\n0.5,0.25,0.75\n1.5,0.5,0.5", 0],
    ["evenly rising names", "band,400,410,420\ns1,0.1,0.2,0.5\ns2,0.1,0.3,0.2", 0],
    ["sizes as names", "id,10,20,50\n1,4,3,2\n2,9,8,7", 0],
    ["names like their values", "col1,col2\nval1,val2\nval3,val4", 0],
    ["a header that is repeated", "kind,place\noak,north\nkind,place\nelm,south", 0],
    ["a title over names and numbers", "Sales,\nitem,sum\nbolt,1\nnut,2", 1],
    ["a title over usual names", "People,,\nName,City,Country\nAnn,Oslo,Norway\nBob,Rome,Italy", 1],
    ["a title and a blank row over words", "Trees,\n\nkind,place\noak,north\nelm,south", 2],
    ["a title over one column", "Stock in 2024\n\ncount\n1\n2", 2],
    ["facts over two columns", "Account:,42\nMade:,today\n\nitem,sum\nbolt,1\nnut,2", 3],
  ])("%s need no setting", async (_, text, skip) => {
    expect(await readGrid(await save(grid(text)))).toEqual(grid(text).slice(skip));
  });

  test.each([
    [",,qty\nnorth,bolt,4\nsouth,nut,5", "column_1,column_2,qty"],
    ["email,\na@example.com,bounced\nb@example.com,\nc@example.com,", "email,column_2"],
    ["tree,\noak,\nelm,felled\nash,", "tree,column_2"],
  ])("a header with blank names is no title: %j", async (text, names) => {
    expect(await readGrid(await save(grid(text)))).toEqual(grid(text).with(0, names.split(",")));
  });

  test.each([
    "1,bolt,3.5\n2,nut,1.25",
    "1,2,3\n4,5,6",
    "Ann,1990,1995\nBob,1985,1992",
    "ann@example.com,Ann\nbob@example.com,Bob",
    "SKU-001,bolt\nSKU-002,nut",
    "2024-01-05,open\n2024-01-06,shut",
    "north,oak\nsouth,elm\nnorth,ash",
    "bolt,1,2,3\nnut,4,5,6",
    "Ann,5 kg\nBob,7 kg\nCy,12 kg",
    "A1,oak\nB2,elm\nC3,ash",
    "NA,7\n3,8",
  ])("a first row that reads like data asks for `header`: %j", async (text) => {
    const rows = grid(text);
    const path = await save(rows);
    await expect(readGrid(path)).rejects.toThrow("`header: false`");
    expect((await readGrid(path, { header: false })).slice(1)).toEqual(rows);
    expect(await readGrid(path, { header: true })).toEqual(rows);
  });

  test.each([
    ["name,,\nbolt,steel,small\nnut,brass,big", {}],
    ["Report,Sales\nname,total\nAnn,1\nBob,2", {}],
    ["Inventory\ncount\n1\n2", {}],
    ["Readings,,\n1,2,3\n4,5,6", {}],
    ["Readings,\n1,2\n3,4\n5,6", { header: false }],
  ])("a first row that could be a title asks for `skip`: %j", async (text, settings) => {
    const path = await save(grid(text));
    await expect(readGrid(path, settings)).rejects.toThrow(/`skip: 0`.*`skip: 1`|`skip: 1`.*`skip: 0`/);
    expect((await readGrid(path, { ...settings, skip: 0 })).slice(-2)).toEqual(grid(text).slice(-2));
    expect((await readGrid(path, { header: false, skip: 1 })).slice(1)).toEqual(grid(text).slice(1));
  });
});

test("a lone row of numbers is not taken for a header", async () => {
  await expect(readGrid(saved("a.csv", "1,2,3\n"))).rejects.toThrow("`header: false`");
});

test("one column of values with bars asks, and is then read as one column", async () => {
  const path = saved("a.csv", "genres\nDrama|Crime\nComedy|Drama\nAction|War\n");
  await expect(readGrid(path)).rejects.toThrow("`skip: 0`");
  expect((await readGrid(path, { skip: 0 })).flat()).toEqual(["genres", "Drama|Crime", "Comedy|Drama", "Action|War"]);
});

test("names in the last comment are taken over data, and asked about over words", async () => {
  const start = "# made by logger\n# site, kind, note\n";
  expect(await readGrid(saved("a.csv", `${start}1,2,3\n4,5,6\n`))).toEqual(grid("site,kind,note\n1,2,3\n4,5,6"));
  const path = saved("a.csv", `${start}north,oak,tall\nsouth,elm,short\n`);
  await expect(readGrid(path)).rejects.toThrow("`skip: 1`");
  expect(await readGrid(path, { skip: 1 })).toEqual(grid("site,kind,note\nnorth,oak,tall\nsouth,elm,short"));
});

const NAMES = "name city total Region Status note weight Owner unit_price OrderDate ref size Grade batch".split(" ");
const TITLES = ["Inventory", "Quarterly report", "Sales by region, March 2024", "Exported on 2024-03-09"];
const SYLLABLES = "ba ko mi ru te lo na vi so du ger han".split(" ");

/** A table, and the rows above it. */
function randomTable(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1) || 1;
  const below = (limit: number) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % limit;
  };
  const pick = <T>(list: readonly T[]) => list[below(list.length)];
  const several = <T>(length: number, make: () => T) => Array.from({ length }, make);
  const word = () => several(3, () => pick(SYLLABLES)).join("");
  const capital = () => word().replace(/./, (letter) => letter.toUpperCase());
  const [few, mark] = [several(3, word), pick([", ", "; ", "|", ";"])];
  const words = [word, capital, () => `${capital()} ${capital()}`, () => pick(few), () => word() + mark + word()];
  const numbers = [() => String(below(100)), () => String(below(100_000)), () => String(below(10_000) / 100)];
  const others = [
    () => `2024-0${1 + below(9)}-1${below(10)}`,
    () => `${word()}@example.com`,
    () => `AB-${1000 + below(9000)}`,
  ];

  const content = pick(["text", "mixed", "numbers"]);
  const width = 1 + below(8);
  const makers = several(width, () =>
    pick(content === "text" ? words : content === "numbers" ? numbers : [...words, ...others]),
  );
  if (content === "mixed") makers[below(width)] = pick([...numbers, ...others]);
  const sparse = width > 2 && below(4) === 0;
  const rows = several(3 + below(25), () =>
    makers.map((make, at) => (sparse && at > 1 && below(4) === 0 ? "" : make())),
  );
  const first = below(NAMES.length);
  const names = below(3) > 0 ? makers.map((_, at) => NAMES[(first + at) % NAMES.length]) : undefined;
  const padding = Array(below(2) * (width - 1)).fill("");
  const titles = several(below(2) * (1 + below(2)), () => [pick(TITLES), ...padding]);
  const above = titles.length > 0 && below(2) ? [...titles, []] : titles;
  return { content, width, names, rows, above, delimiter: pick([",", ",", ";", "\t", "|"]) };
}

const TABLES = Number(process.env.HEADER_TABLES ?? 60);
/** The listed tables have a repeated title, or a second delimiter in every row. */
const SEEDS = new Set([...Array.from({ length: TABLES }, (_, at) => at + 1), 38, 58, 145, 612, 874]);

test.each(FORMATS)(
  "random tables in $format are read rightly, or refused with the property to set",
  async ({ format, save }) => {
    const tally: Record<string, { tables: number; refused: number; told: number }> = {};
    const wrong = [];
    for (const seed of SEEDS) {
      const { content, width, names, rows, above, delimiter } = randomTable(seed);
      const path = await save([...above, ...(names ? [names] : []), ...rows], delimiter);
      const truth: Settings = { header: names !== undefined, skip: above.length, delimiter };
      // Nothing in a file tells a first row of words from names, one column's title from its first row, or
      // without names, one column of lists from several columns.
      const settings: Settings = {
        ...(content === "text" && !names && { header: false }),
        ...(width === 1 && !names && format === "CSV" && /[,;|]/.test(rows[0][0]) && { delimiter }),
        ...(width === 1 && above.length > 0 && { skip: above.length }),
      };
      const kind = `${content}, ${names ? "header" : "no header"}, ${above.length > 0 ? "titles" : "no titles"}`;
      tally[kind] ??= { tables: 0, refused: 0, told: 0 };
      tally[kind].tables++;
      if (Object.keys(settings).length > 0) tally[kind].told++;
      let result = await readGrid(path, settings).catch((error: Error) => error);
      if (result instanceof Error) tally[kind].refused++;
      if (names && above.length === 0 && width > 1) expect(result).not.toBeInstanceOf(Error);
      while (result instanceof Error) {
        const { message } = result;
        const asked = Object.keys(truth).filter((name) => !(name in settings) && message.includes(`\`${name}`));
        if (asked.length === 0) break;
        for (const name of asked) settings[name] = truth[name];
        result = await readGrid(path, settings).catch((error: Error) => error);
      }
      const expected = [names ?? rows[0].map((_, at) => `column_${at + 1}`), ...rows];
      if (JSON.stringify(result) !== JSON.stringify(expected))
        wrong.push(
          JSON.stringify({
            seed,
            delimiter,
            settings,
            file: [...above, names, ...rows.slice(0, 2)],
            got: result instanceof Error ? result.message : result.slice(0, 2),
          }),
        );
    }
    if (process.env.HEADER_TABLES) console.table(Object.fromEntries([[format, {}], ...Object.entries(tally).sort()]));
    expect(wrong).toEqual([]);
  },
  600_000,
);

describe.each(FORMATS)("units and totals in $format", ({ save }) => {
  const HEADER = "site,mass,price\n";
  const ROWS = "Oslo,600,1.5\nRome,634,2.25\nLima,10,3";
  const clean = grid(HEADER + ROWS);

  test.each(["Total,1244,6.75", "\nGrand Total:,,6.75", "SUMME,1.244,", "Total,1244,2.25"])(
    "a closing %j is asked about",
    async (total) => {
      const path = await save(grid(`${HEADER}${ROWS}\n${total}\n`));
      await expect(readGrid(path)).rejects.toMatchObject({ code: "total-row" });
      expect(await readGrid(path, { "total-row": "skip" })).toEqual(clean);
      expect(await readGrid(path, { "total-row": "keep" })).toHaveLength(5);
    },
  );

  test.each([",kg,EUR", "(name),[stone],", ",g/l,-"])("the units %j are asked about", async (units) => {
    const path = await save(grid(`${HEADER}${units}\n${ROWS}`));
    await expect(readGrid(path)).rejects.toMatchObject({ code: "units-row" });
    expect(await readGrid(path, { "units-row": "skip" })).toEqual(clean);
    expect(await readGrid(path, { "units-row": "keep" })).toHaveLength(5);
  });

  test.each([
    ["a company named Total", `${ROWS}\nTotal,700,2`],
    ["a category that recurs", `Total,1,1\n${ROWS}\nTotal,2000,9`],
    ["a total with words beside it", `${ROWS}\nTotal,1244,unsold`],
    ["a total that is the only row", "Total,1244,6.75"],
    ["a first row with a word for a number", `Bern,kg,\n${ROWS}`],
    ["a first row with missing values", `,NA,pending\n${ROWS}`],
  ])("%s needs no setting", async (_, rows) => {
    expect(await readGrid(await save(grid(HEADER + rows)))).toEqual(grid(HEADER + rows));
  });

  test("`skip` leaves a table without them whole, and finds a total far down", async () => {
    const both = { "units-row": "skip", "total-row": "skip" };
    expect(await readGrid(await save(clean), both)).toEqual(clean);
    const long = HEADER + Array(100).fill(ROWS).join("\n");
    const path = await save(grid(`${long}\nTotal,124400,675`));
    await expect(readGrid(path)).rejects.toMatchObject({ code: "total-row" });
    expect(await readGrid(path, both)).toEqual(grid(long));
  });
});

test.each(SPLITS)("only the last row of a CSV file is its total, in chunks of $batchBytes", async (split) => {
  const text = `site,n\n${"Total,5\nOslo,1\n".repeat(20)}Sum,1000\n\n`;
  for (const [name, content] of [
    ["t.csv", text],
    ["t.csv.gz", gzipSync(text)],
  ] as const) {
    const { rows, errors } = await read(name, content, {}, split);
    expect([rows.length, errors]).toMatchObject([40, [{ code: "total-row", line: 42 }]]);
    expect(await read(name, content, { "total-row": "skip" }, split)).toMatchObject({ rows, errors: [] });
  }
});
