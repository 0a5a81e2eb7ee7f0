import { randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { createHost } from "../../host/src/index.ts";
import { buildFixture } from "../support/plugin.ts";
import { folderWith } from "../support/run.ts";

export const PROBE = await buildFixture("test/capabilities/probe.as.ts");
export const SECRET = "s3cr3t/+value";

const USUAL = {};
const audits = mkdtempSync(join(tmpdir(), "sluiceway-audit-"));
/** Starting a host takes longer than most of these tests, so those with the same options object share one. */
const hosts = new Map();
afterAll(async () => {
  for (const { host } of hosts.values()) await host.close();
  rmSync(audits, { recursive: true });
});

async function hostFor(options) {
  const logs = [];
  const audit = join(audits, `${randomUUID()}.jsonl`);
  const host = await createHost({
    workers: 1,
    env: { API_KEY: SECRET, REGION: "south" },
    onLog: (entry) => logs.push(entry),
    audit,
    // No test may reach a name server, or an address that it did not open itself.
    resolver: async (name) => Promise.reject(new Error(`${name} is not in this test`)),
    ...options,
  });
  return { host, logs, audit };
}

/** A folder with these files, and a host whose log and audit log start empty. */
export async function site(files = {}, options = USUAL) {
  const { at: path, read, rows, write } = folderWith(files);
  if (!hosts.has(options)) hosts.set(options, await hostFor(options));
  const { host, logs, audit } = hosts.get(options);
  logs.length = 0;
  writeFileSync(audit, "");
  const audited = () =>
    readFileSync(audit, "utf8")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));

  /** Saves the pipeline and its grants, and gives the pipeline's path. */
  function pipeline(steps, plugins, settings = {}) {
    write("pipeline.yaml", JSON.stringify({ settings, steps }));
    if (plugins) write("grants.yaml", JSON.stringify({ plugins }));
    return path("pipeline.yaml");
  }

  /** Steps in which the probe makes these calls, each a list of words or a string of them. */
  function probing(calls, grant = {}, { properties = {}, before = {} } = {}) {
    const cells = calls.map((call) => (Array.isArray(call) ? call : call.split(" ")).join("\x1f"));
    write("calls.csv", ["call", ...cells.map((cell) => `"${cell.replaceAll('"', '""')}"`)].join("\n"));
    const steps = {
      calls: { use: "read", with: { path: "calls.csv" } },
      ...before,
      probe: { use: PROBE, with: properties },
      out: { use: "write", with: { path: "results.jsonl" } },
    };
    return pipeline(steps, { [PROBE]: { digest: "any", ...grant } }, { [PROBE]: { key: { env: "API_KEY" } } });
  }

  async function probe(calls, grant = {}, { run = {}, ...more } = {}) {
    await host.run(probing(calls, grant, more), run);
    return rows("results.jsonl").map(({ result }) => result);
  }

  return { host, logs, audit, audited, path, read, write, rows, pipeline, probing, probe };
}
