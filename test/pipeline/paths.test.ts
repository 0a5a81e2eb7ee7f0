import { expect, test } from "vitest";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { read, write } from "./steps.ts";

test("a path is never taken for something else", async () => {
  const host = await testHost();
  const refusal = async (folder, rows, out) =>
    (await failureOf(host.run({ steps: { rows, out } }, { cwd: folder.path }))).code;
  for (const [path, code] of [
    ["s3://lake/x.csv", "not-a-path"],
    ["HTTPS://files.invalid/x.csv", "not-a-path"],
    ["~/x.csv", "not-a-path"],
    ["x.csv.zst", "unsupported-compression"],
    ["x.ZIP", "unsupported-compression"],
    ["x.tar.gz", "unsupported-compression"],
  ]) {
    for (const properties of [{}, { format: "csv" }]) {
      const folder = folderWith({ "in.csv": "a\nx\n" });
      expect(await refusal(folder, read("in.csv"), write(path, undefined, properties)), path).toBe(code);
      expect(folder.list()).toEqual(["in.csv"]);
      folder.write(path, "a\nx\n");
      expect(await refusal(folder, read(path, properties), write("out.csv")), path).toBe(code);
    }
  }
  const folder = folderWith({ "in.csv": "a\nx\n" });
  const pipeline = { params: { to: { type: "path" } }, steps: { rows: read("in.csv"), out: write(`\${to}`) } };
  const byParameter = host.run(pipeline, { cwd: folder.path, params: { to: "s3://lake/x.csv" } });
  expect((await failureOf(byParameter)).code).toBe("not-a-path");
  const withState = host.run(pipeline, { cwd: folder.path, params: { to: "out.csv" }, state: "s3://lake/state" });
  expect([(await failureOf(withState)).code, folder.list()]).toEqual(["not-a-path", ["in.csv"]]);
  expect(await refusal(folder, read("in.csv"), write("out/", undefined, { format: "csv" }))).toBe("property-invalid");
});

test("an archive can be copied whole, and Parquet may be named for its codec", async () => {
  const folder = folderWith({ "x.zip": "PK", "in.csv": "a\nx\n" });
  const host = await testHost();
  const format = "whole-file";
  await host.run(
    { steps: { rows: read("x.zip", { format }), out: write("copies/", undefined, { format }) } },
    { cwd: folder.path },
  );
  const out = write("x.parquet.gzip", undefined, { format: "parquet", compression: "gzip" });
  await host.run({ steps: { rows: read("in.csv"), out } }, { cwd: folder.path });
  expect([folder.read("copies/x.zip"), folder.read("x.parquet.gzip").slice(0, 4)]).toEqual(["PK", "PAR1"]);
});
