import { expect, test } from "vitest";
import { project } from "../support/cli.ts";
import { failureOf, folderWith, testHost } from "../support/run.ts";

const pipeline = (read, middle = "") =>
  `# Daily load\nsteps:\n  rows:\n    use: read # from the shop\n    with: { path: in.csv${read} }\n${middle}  out: { use: write, with: { path: out.parquet } }\n`;

async function pinned(content, text) {
  const folder = folderWith({ "in.csv": content, "p.yaml": text });
  return (await testHost()).pin("p.yaml", { cwd: folder.path });
}

test("the command keeps the comments, and the next day's output has the same schema", async () => {
  const { sluiceway, shell, read } = project({
    "in.csv": "id,fare,zip,day,note\n1,9.50,00501,2024-03-09,\n2,10.25,10001,2024-03-10,\n",
    "p.yaml": pipeline(", types: infer"),
  });
  expect((await sluiceway("pin", "p.yaml")).stderr).toMatch(/note +not pinned: it has no values\nPinned 4 columns/);
  const text = read("p.yaml");
  expect(text).toMatch(
    /^# Daily load\n.*# from the shop.*id: int64\n +fare: decimal\(18,2\) exact\n +zip: text\n +day: date exact\n/s,
  );
  const next = "printf 'id,fare,zip,day,note\\n3,7,10002,2024-03-11,\\n' > in.csv";
  expect((await shell(`${next}; sluiceway run p.yaml && sluiceway convert out.parquet -`)).stdout).toBe(
    '{"id":3,"fare":7.00,"zip":"10002","day":"2024-03-11","note":null}\n',
  );
  await sluiceway("pin", "p.yaml");
  expect(read("p.yaml")).toBe(text);
});

test("declared types stay, and a decimal comma brings a locale", async () => {
  const { text } = await pinned("id;price\n1;104,7\n2;9,5\n", pipeline(", types: { id: text }"));
  expect(text).toContain('types: { id: text, price: "decimal(18,1) exact" }, locale: de-DE }');
});

test("a column is left alone where a type would change what a later step does", async () => {
  const middle = `  big: { use: filter, with: { column: n, op: ">", value: 10 } }\n  de: { use: cast, with: { locale: de-DE, types: { p: int64 } } }\n`;
  const { columns } = await pinned("n,p\n025,1.200\n9,1.300\n", pipeline("", middle));
  expect(columns.map(({ type }) => type)).toEqual([undefined, undefined]);
});

test("types that a later step cannot take are not pinned", async () => {
  const middle = `  q: { use: sql, with: { query: "select upper(id) from input" } }\n`;
  expect((await failureOf(pinned("id\n1\n", pipeline("", middle)))).code).toBe("cannot-pin");
});

test("the locale that it writes settles the other columns, and no later value is rounded", async () => {
  const folder = folderWith({
    "in.csv": "day;qty;rate\n28.01.2024;1.200;1,05\n03.01.2024;5;0,97\n",
    "p.yaml": pipeline("", `  q: { use: sql, with: { query: "select sum(qty), sum(rate), max(day) from input" } }\n`),
  });
  const host = await testHost();
  const { text, columns } = await host.pin("p.yaml", { cwd: folder.path });
  expect(columns.map(({ type }) => type)).toEqual(["date", "int64", "decimal(18,2)"]);
  const next = (row) =>
    host.run("p.yaml", { cwd: folderWith({ "in.csv": `day;qty;rate\n${row}\n`, "p.yaml": text }).path });
  await next("03.02.2024;1;1,0400");
  await expect(next("03.02.2024;1;1,0049")).rejects.toThrow(/"1,0049" has more than 2 digits after the point/);
  await expect(next("03.02.2024 10:30;1;1")).rejects.toThrow(/column "day"/);
});

test("dates that could be in either order ask for a locale", async () => {
  const { columns } = await pinned("day\n28/01/2024\n03/01/2024\n", pipeline(""));
  expect(columns[0].reason).toMatch(/order of day and month needs a `locale`/);
});
