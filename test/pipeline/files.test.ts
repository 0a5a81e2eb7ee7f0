import { spawnSync } from "node:child_process";
import { chmodSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { packagePath } from "../../host/src/support/paths.ts";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { cast, read, table, write } from "./steps.ts";

async function convert(files, source, sink, tuning = {}) {
  const folder = folderWith(files);
  const running = (await testHost(tuning)).run({ steps: { source, sink } }, { cwd: folder.path });
  return { folder, running };
}
async function converted(files, source, sink, tuning = {}) {
  const { folder, running } = await convert(files, source, sink, tuning);
  await running;
  return folder;
}

function command(folder, name) {
  const options = { input: "n\n1\n", encoding: "utf8" } as const;
  return spawnSync(process.execPath, [packagePath("dist/cli.cjs"), name, folder.at("p.yaml")], options);
}

test("two steps cannot share standard input", () => {
  const folder = folderWith({ "p.yaml": JSON.stringify({ steps: { a: read("-"), b: read("-") } }) });
  expect(command(folder, "run").stderr).toContain("same-input");
});

test("a file's own `_error` column does not displace those of rejected rows", async () => {
  const folder = folderWith({ "in.csv": "_error,a,b\nold,1,x\n" });
  const steps = {
    rows: read("in.csv", { types: { b: "int32" } }),
    one: { use: "select", from: "rows.errors", with: { columns: ["a"] } },
    out: write("out.csv"),
  };
  await (await testHost()).run({ steps }, { cwd: folder.path });
  expect(folder.read("out.csv")).toBe("a\n1\n");
});

describe("several files", () => {
  const files = {
    "in/b.CSV": "NAME ;extra\nBo;1\n",
    "in/a.csv": "id,name\n1,Al\n",
    "in/_SUCCESS": "",
    "in/.hidden": "x",
  };

  test("are one table, in name order, with columns matched by name", async () => {
    for (const path of ["in", "in/*.csv"]) {
      const folder = await converted(files, read(path, { "file-column": "file" }), write("out.jsonl"));
      expect(folder.rows("out.jsonl")).toEqual([
        { id: "1", name: "Al", extra: null, file: "in/a.csv" },
        { id: null, name: "Bo", extra: "1", file: "in/b.CSV" },
      ]);
    }
  });

  test("keep the values of a column whose type differs, as one file would", async () => {
    const lines = ['{"a":1,"b":1.5,"c":null,"d":1}\n', '{"a":1.5,"b":10.25,"c":2,"d":"one"}\n'];
    const folder = await converted({ "in/a.jsonl": lines[0], "in/b.jsonl": lines[1] }, read("in"), write("out.jsonl"));
    expect(folder.rows("out.jsonl")).toEqual(lines.map((line) => JSON.parse(line)));
  });

  test("are each read once, whatever links lead to them", async () => {
    const folder = folderWith({ "in/2024/a.csv": "n\n1\n" });
    symlinkSync("2024", folder.at("in/latest"));
    await (await testHost()).run({ steps: { rows: read("in"), out: write("out.csv") } }, { cwd: folder.path });
    expect(folder.read("out.csv")).toBe("n\n1\n");
  });

  test("are not what an empty path means", async () => {
    const { running } = await convert({ "a.csv": "n\n1\n" }, read(""), write("out.csv"));
    expect((await failureOf(running)).message).toContain("the path is empty");
  });

  test("of different formats, or none, are refused", async () => {
    expect(
      (await failureOf((await convert({ ...files, "in/c.json": "[]" }, read("in"), write("o.csv"))).running)).message,
    ).toContain("csv and json");
    expect((await failureOf((await convert(files, read("in/*.tsv"), write("o.csv"))).running)).code).toBe(
      "file-not-found",
    );
  });
});

describe("gzip", () => {
  const csv = table("id,note", 3000, (at) => `${at},"line\n${at}"`);

  test("goes around a text format, both ways, at any chunk size", async () => {
    for (const batchBytes of [100, 4096, 2 ** 20]) {
      const folder = await converted({ "in.csv.gz": gzipSync(csv) }, read("in.csv.gz"), write("out.CSV.GZ"), {
        batchBytes,
      });
      expect(gunzipSync(readFileSync(folder.at("out.CSV.GZ"))).toString()).toBe(csv);
    }
  });

  test("that is cut short fails once, by name, with no output", async () => {
    const long = gzipSync(table("id", 200_000, String));
    const { folder, running } = await convert(
      { "in.csv.gz": long.subarray(0, -1000) },
      read("in.csv.gz"),
      write("out.csv"),
    );
    expect((await failureOf(running)).problems).toMatchObject([{ code: "bad-gzip", file: "in.csv.gz" }]);
    expect(folder.list()).toEqual(["in.csv.gz"]);
  });
});

describe("another character set", () => {
  const bytes = Buffer.from("price\n\x80 \x93five\x94\n", "latin1");

  test("is read and written through `encoding`", async () => {
    const encoding = "windows-1252";
    expect((await converted({ "in.csv": bytes }, read("in.csv", { encoding }), write("out.csv"))).read("out.csv")).toBe(
      "price\n€ “five”\n",
    );
    const folder = await converted(
      { "in.csv": "price\n€ “five”\n" },
      read("in.csv"),
      write("out.csv", undefined, { encoding }),
    );
    expect(readFileSync(folder.at("out.csv"))).toEqual(bytes);
  });

  test("has one byte-order mark however many batches there are", async () => {
    const folder = await converted(
      { "in.csv": "a\n1\n2\n" },
      read("in.csv"),
      write("out.csv", undefined, { encoding: "utf-16" }),
      { batchRows: 1 },
    );
    expect(readFileSync(folder.at("out.csv")).toString("utf16le")).toBe("\ufeffa\n1\n2\n");
  });

  test("may hold any character, wherever the file is cut", async () => {
    const csv = `a\n\ufffd${"😀".repeat(100_000)}\n`;
    const files = { "in.csv": Buffer.from(csv, "utf16le").swap16() };
    const folder = await converted(files, read("in.csv", { encoding: "utf-16be" }), write("out.csv"));
    expect(folder.read("out.csv") === csv).toBe(true);
  });

  test("never turns a character into another", async () => {
    const reading = await convert(
      { "in.csv": Buffer.from("a\n\x93\n", "latin1") },
      read("in.csv", { encoding: "shift_jis" }),
      write("out.csv"),
    );
    expect((await failureOf(reading.running)).problems).toMatchObject([{ code: "bad-encoding", line: 2 }]);
    const writing = await convert(
      { "in.csv": "a\n東\n" },
      read("in.csv"),
      write("out.csv", undefined, { encoding: "latin1" }),
    );
    expect((await failureOf(writing.running)).message).toContain("U+6771");
  });
});

test("a record far longer than a chunk is read whole, and one past the limit is refused", async () => {
  const long = `a,b\n1,"${"x\n".repeat(2_000_000)}"\n2,y\n`;
  expect(
    (await converted({ "in.csv": long }, read("in.csv"), write("out.csv"), { batchBytes: 16_384 })).read("out.csv") ===
      long,
  ).toBe(true);
  const { running } = await convert(
    { "in.csv": `${table("a,b", 20_000, () => "1,2")}1,"${"x".repeat(70 * 2 ** 20)}` },
    read("in.csv"),
    write("out.csv"),
  );
  expect((await failureOf(running)).problems).toMatchObject([
    { code: expect.stringMatching(/too-long|unclosed/), line: 20_002 },
  ]);
});

test("partitions go to folders that no value can lead out of", async () => {
  const csv = 'city,n\nOslo,1\n../../x,2\n,3\nOslo,4\n"",5\n';
  const folder = await converted(
    { "in.csv": csv },
    read("in.csv"),
    write("out/part.csv", undefined, { "partition-by": "city" }),
    { batchRows: 2 },
  );
  expect(folder.list("out")).toEqual(["city=", "city=%2E.%2F..%2Fx", "city=Oslo", "city=__HIVE_DEFAULT_PARTITION__"]);
  expect(folder.read("out/city=Oslo/part.csv")).toBe("city,n\nOslo,1\nOslo,4\n");
});

test("there can be more partitions than open files", async () => {
  const folder = await converted(
    { "in.csv": table("k,n", 600, (at) => `${at % 200},${at}`) },
    read("in.csv"),
    write("out/p.json", undefined, { "partition-by": "k" }),
    { batchRows: 250 },
  );
  expect(folder.list("out")).toHaveLength(200);
  expect(JSON.parse(folder.read("out/k=7/p.json")).map(({ n }) => n)).toEqual(["7", "207", "407"]);
});

test("no rows still make a file with its header, as private as the one it replaces", async () => {
  const folder = folderWith({ "in.csv": "a,b\n", "out.csv": "old" });
  chmodSync(folder.at("out.csv"), 0o600);
  await (await testHost()).run({ steps: { rows: read("in.csv"), out: write("out.csv") } }, { cwd: folder.path });
  expect([folder.read("out.csv"), statSync(folder.at("out.csv")).mode & 0o777]).toEqual(["a,b\n", 0o600]);
});

test.each([0o644, 0o444])(
  "workers write in order, also past chunks that give no row, into a file of mode %o",
  async (mode) => {
    const folder = folderWith({
      "in.csv": table("n,kept", 20_000, (n) => `${n},${n % 3000 < 1000}`),
      "out.csv": "old",
    });
    chmodSync(folder.at("out.csv"), mode);
    const kept = { use: "filter", with: { column: "kept", value: "true" } };
    const steps = { rows: read("in.csv"), kept, out: write("out.csv"), rest: write("rest.csv", "kept.rest") };
    await (await testHost({ workers: 3, batchBytes: 512 })).run({ steps }, { cwd: folder.path, everyWorker: true });
    const without = (word) => folder.read("in.csv").replace(new RegExp(`^.*${word}\\n`, "gm"), "");
    expect([folder.read("out.csv"), folder.read("rest.csv")]).toEqual([without("false"), without("true")]);
  },
);

test("whole files are rows of facts, and can be copied", async () => {
  const folder = folderWith({ "in/a.bin": "one", "in/b.bin": "three", "in/empty": "" });
  const steps = {
    files: read("in", { format: "whole-file" }),
    list: write("list.jsonl"),
    copy: write("copies", "files", { format: "whole-file" }),
  };
  await (await testHost()).run({ steps }, { cwd: folder.path });
  expect(folder.rows("list.jsonl").map(({ name, size }) => [name, size])).toEqual([
    ["a.bin", 3],
    ["b.bin", 5],
    ["empty", 0],
  ]);
  expect(folder.list("copies").map((name) => folder.read(`copies/${name}`))).toEqual(["one", "three", ""]);
});

describe("inferred types", () => {
  const csv = table("n,zip,late", 5000, (at) => `${at},0${at},${at === 4999 ? "x" : at}`);
  const kinds = ({ schema }) => schema.map(({ type }) => type.kind);

  test("hold for the whole input", async () => {
    const { out: batch } = await (await testHost({ batchBytes: 1000 })).parse(Buffer.from(csv), "csv", {
      types: "infer",
    });
    expect(kinds(batch)).toEqual([expect.stringMatching(/^int/), "text", "text"]);
  });

  test("never make a sink deliver twice", async () => {
    const folder = folderWith({
      "in.csv": "n\n1\n",
      "p.yaml": JSON.stringify({
        steps: { rows: read("in.csv"), out: write("-"), bad: write("bad.arrow", "out.errors") },
      }),
    });
    expect(command(folder, "run").stdout).toBe('{"n":"1"}\n');
  });

  test("are refused where the rows cannot be read twice", () => {
    const folder = folderWith({ "p.yaml": JSON.stringify({ steps: { rows: read("-"), typed: cast("infer") } }) });
    expect(command(folder, "run").stderr).toContain("cannot-infer");
  });

  test("are the default into a format that keeps types, and leave other branches as they were", async () => {
    const folder = folderWith({ "in.csv": "price\n1.5\n2\n" });
    const steps = { rows: read("in.csv"), typed: write("out.arrow"), same: write("out.csv", "rows") };
    await (await testHost()).run({ steps }, { cwd: folder.path });
    expect(kinds(Batch.fromArrow(readFileSync(folder.at("out.arrow"))))).toEqual([expect.stringMatching(/^decimal/)]);
    expect(folder.read("out.csv")).toBe("price\n1.5\n2\n");
  });
});
