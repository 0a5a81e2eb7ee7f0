import { expect, test } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { duckdbLines } from "../plugins/duckdb.ts";
import { project } from "../support/cli.ts";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { read, write } from "./steps.ts";

const CSV = "id,fare\n1,2.50\n2,free\n3,4.00,extra\n4,1.25\n";
const stepsFor = (path: string, rejects: string, more = {}) => ({
  rows: read(path, { types: { fare: "decimal(5,2)" }, ...more }),
  out: write("out.csv"),
  rejects: write(rejects, "rows.errors"),
});

test.each(["jsonl", "csv"])(
  "mended rows in a %s file go through, and the others are rejected again",
  async (format) => {
    const folder = folderWith({ "in.csv": CSV });
    const host = await testHost();
    const run = (path: string, rejects: string, more = { rejects: "retry" }) =>
      host.run({ steps: stepsFor(path, rejects, more) }, { cwd: folder.path });
    await run("in.csv", `rejects.${format}`);
    const first = folder.read("out.csv");
    folder.write(`mended.${format}`, folder.read(`rejects.${format}`).replace("free", "0"));

    const asked = await failureOf(run(`mended.${format}`, "again.jsonl", {} as never));
    expect(asked).toMatchObject({ code: "rejected-rows", message: expect.stringContaining("`rejects: retry`") });
    await run(`mended.${format}`, "again.jsonl");
    expect(folder.rows("again.jsonl")).toMatchObject([
      { id: null, _error: { code: "not-mended", record: "3,4.00,extra" } },
    ]);
    const second = folder.read("out.csv");
    folder.write("last.jsonl", folder.read("again.jsonl").replace('"id":null,"fare":null', '"id":3,"fare":4'));
    await run("last.jsonl", "none.jsonl");

    const loads = { "a.csv": first, "b.csv": second, "c.csv": folder.read("out.csv") };
    const clean = { "t.csv": CSV.replace("free", "0").replace(",extra", "") };
    expect(await duckdbLines("from a union all by name from b union all by name from c order by id", loads)).toEqual(
      await duckdbLines("select id, fare::decimal(5,2) as fare from t", clean),
    );
  },
);

test("`keep`, `convert` and another program's `_error` leave the column alone", async () => {
  const line = '{"id":"2","_error":{"step":"rows","code":"odd","message":"no"}}\n';
  const folder = folderWith({ "rejects.jsonl": line, "other.csv": "id,_error\n1,timeout\n" });
  const host = await testHost();
  const copy = async (path: string, more = {}) => {
    await host.run({ steps: { rows: read(path, more), out: write("out.jsonl") } }, { cwd: folder.path });
    return folder.read("out.jsonl");
  };
  expect(await copy("rejects.jsonl", { rejects: "keep" })).toBe(line);
  expect(await copy("other.csv")).toBe('{"id":"1","_error":"timeout"}\n');
  const here = project({ "rejects.jsonl": line });
  await here.sluiceway("convert", "rejects.jsonl", "out.jsonl");
  expect(here.read("out.jsonl")).toBe(line);
});

test.each(["jsonl", "csv"])("a row in a %s file is not changed a second time", async (format) => {
  const folder = folderWith({ "in.csv": "id,amount,city\n1,x,Rome\n2,7,NONE\n" });
  const host = await testHost();
  const run = (path: string, set?: object, rejects = "again.jsonl") => {
    const steps = {
      rows: read(path, { rejects: "retry" }),
      ids: { use: "cast", with: { types: { id: "int32" } } },
      ...(set && { cents: { use: "compute", with: { set } } }),
      valid: { use: "check", with: { rules: { city: "city <> 'NONE'" } } },
      out: write("out.csv"),
      rejects: { use: "write", from: [...(set ? ["cents.errors"] : []), "valid.errors"], with: { path: rejects } },
    };
    return host.run({ steps }, { cwd: folder.path });
  };
  const mend = async (set: object) => {
    await run("in.csv", set, `rejects.${format}`);
    const mended = folder.read(`rejects.${format}`).replace("NONE", "Oslo").replace(/\bx\b/, "5");
    folder.write(`mended.${format}`, mended);
    return mended.split("\n");
  };
  const mended = `mended.${format}`;

  const inPlace = { amount: "amount * 100" };
  const lines = await mend(inPlace);
  const { problems } = await failureOf(run(mended, inPlace));
  expect(problems).toMatchObject([{ code: "already-changed", line: lines.length - 1 }]);
  folder.write(`early.${format}`, lines.toSpliced(-2, 1).join("\n"));
  await run(`early.${format}`, inPlace);
  expect(folder.read("out.csv")).toBe("id,amount,city\n1,500,Rome\n");
  // What the message advises.
  folder.write(`late.${format}`, lines.toSpliced(-3, 1).join("\n"));
  await run(`late.${format}`);
  expect(folder.read("out.csv")).toBe("id,amount,city\n2,700,Oslo\n");
  await mend({ cents: "amount * 100" });
  await run(mended, { cents: "amount * 100" });
  expect(folder.read("out.csv")).toBe("id,amount,city,cents\n1,5,Rome,500\n2,7,Oslo,700\n");
});

test("the caller's rows get the `nulls` and `rejects` of the `read` that they stand in for", async () => {
  const folder = folderWith({});
  const host = await testHost();
  const _error = { step: "rows", code: "odd", message: "no" };
  const rows = [
    { _error, id: "1", fare: "NA" },
    { _error, id: null, fare: null },
  ];
  const steps = {
    rows: read("in.csv", { nulls: ["NA"], rejects: "retry", types: { fare: "int32" } }),
    out: write("out.jsonl"),
    rejects: write("rejects.jsonl", "rows.errors"),
  };
  await host.run({ steps }, { cwd: folder.path, inputs: { rows: [rows] } });
  expect(folder.rows("out.jsonl")).toEqual([{ id: "1", fare: null }]);
  expect(folder.rows("rejects.jsonl")).toMatchObject([{ id: null, _error: { code: "not-mended" } }]);

  const session = await host.openPipeline({ steps });
  try {
    const { out, errors } = await session.process(Batch.fromRows(rows));
    expect(out.toRows()).toEqual([{ id: "1", fare: null }]);
    expect(errors.toRows()).toMatchObject([{ id: null, _error: { code: "not-mended" } }]);
  } finally {
    await session.close();
  }
});
