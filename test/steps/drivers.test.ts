import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../../host/src/support/paths.ts";
import manifest from "../../package.json" with { type: "json" };
import { project } from "../support/cli.ts";

test("a step whose driver is not installed says what to install", async () => {
  const steps = {
    table: { use: "postgres-read", with: { url: "postgres://127.0.0.1/none", table: "t" } },
    topic: { use: "kafka-read", with: { brokers: "127.0.0.1:9092", topic: "t" } },
    rows: { use: "read", with: { path: "in.csv" } },
    query: { use: "sql", with: { query: "from input" } },
  };
  const here = project({ "pipeline.yaml": JSON.stringify({ steps }), "in.csv": "n\n1\n" });
  for (const name of ["dist", "package.json"]) cpSync(packagePath(name), join(here.folder, name), { recursive: true });
  for (const name of Object.keys(manifest.dependencies)) {
    const link = join(here.folder, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(packagePath("node_modules", name), link, "junction");
  }
  const { status, stderr } = await here.start(process.execPath, ["dist/cli.cjs", "validate", "pipeline.yaml"]).ended;
  expect(status).toBe(2);
  expect([...stderr.matchAll(/driver-missing.*`npm install (.*)`/g)].map(([, packages]) => packages)).toEqual([
    "pg pg-copy-streams",
    "@platformatic/kafka@1",
    "@duckdb/node-bindings",
  ]);
});
