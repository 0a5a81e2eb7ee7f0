import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../host/src/support/paths.ts";
import { exec, installPackage } from "../support/package.ts";

const PROGRAM = `import { Batch, createHost } from "sluiceway";
import type {} from "sluiceway/testing";

const grants = { plugins: { "post-csv": { http: [{ origin: "https://example.test", methods: ["POST"] }] } } };
const host = await createHost({ grants });
const mask = await host.open("mask", { with: { columns: ["card"] } });
const { out } = await mask.process(Batch.fromRows([{ card: "4111111111111111" }]));
const length: number = out.length;
console.log(length, JSON.stringify(out.toRows()));
`;

test("the compiler is fetched once, and then nothing needs the registry", async () => {
  const folder = await installPackage("tarball");
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const command = [`SLUICEWAY_CACHE=${join(folder, "cache")}`, "node_modules/.bin/sluiceway"];
  const offline = ["npm_config_offline=true", `npm_config_cache=${join(folder, "empty")}`, ...command];
  await expect(exec(folder, "env", ...offline, "new", "greet")).rejects.toThrow("Run `sluiceway fetch`");
  expect((await exec(folder, "env", ...command, "fetch")).stderr).toContain("Fetching assemblyscript");
  expect((await exec(folder, "env", ...offline, "test", "greet")).stderr).not.toContain("Fetching");
  await exec(folder, "env", ...offline, "run", "greet/pipeline.yaml");
});

describe.each(["tarball", "git"] as const)("installed from %s", (source) => {
  let folder: string;
  beforeAll(async () => {
    folder = await installPackage(source);
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  test("the command runs the example", async () => {
    const pipeline = "node_modules/sluiceway/examples/rides/pipeline.yaml";
    await exec(folder, "npx", "--no", "sluiceway", "run", pipeline, "--param", "out=.");
    const lines = (file: string) => readFileSync(join(folder, file), "utf8").trim().split("\n").length;
    expect([lines("clean.csv"), lines("rejects.jsonl")]).toEqual([196, 4]);
  });

  test("it takes at most 80 MiB", async () => {
    const { stdout } = await exec(folder, "du", "-sk", "node_modules");
    expect(Number.parseInt(stdout, 10)).toBeLessThanOrEqual(80 * 1024);
  });

  test("a TypeScript program that imports it type-checks, runs, and ends without closing its host", async () => {
    const types = ["--typeRoots", packagePath("node_modules/@types"), "--types", "node"];
    const compile = (file: string) =>
      exec(
        folder,
        packagePath("node_modules/.bin/tsc"),
        file,
        "--strict",
        "--module",
        "nodenext",
        "--target",
        "es2023",
        ...types,
      );
    writeFileSync(join(folder, "right.ts"), PROGRAM);
    await compile("right.ts");
    expect((await exec(folder, process.execPath, "right.js")).stdout).toBe('1 [{"card":"xxxxxxxxxxxx1111"}]\n');

    writeFileSync(join(folder, "wrong.ts"), PROGRAM.replace("length: number", "length: string"));
    await expect(compile("wrong.ts")).rejects.toThrow("Type 'number' is not assignable to type 'string'");
  });
});
