// Runs bytes through `read` and `write` on the real host.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { createHost } from "../../host/src/host.ts";

type Settings = Record<string, unknown>;

export interface Split {
  batchBytes?: number;
  workers?: number;
}

/** Chunks that cut inside fields, inside records and between them. */
export const SPLITS: Split[] = [
  { batchBytes: 7, workers: 1 },
  { batchBytes: 67, workers: 2 },
  { batchBytes: 1000, workers: 2 },
  {},
];

const folder = mkdtempSync(join(tmpdir(), "sluiceway-formats-"));
const hosts = new Map<string, ReturnType<typeof createHost>>();

afterAll(async () => {
  for (const host of hosts.values()) await (await host).close();
  rmSync(folder, { recursive: true });
});

export function hostFor(split: Split = {}) {
  const key = JSON.stringify(split);
  const host = hosts.get(key) ?? createHost(split);
  hosts.set(key, host);
  return host;
}

export function saved(name: string, content: string | Uint8Array): string {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

export function parseLines(text: string) {
  return text
    .split("\n")
    .filter((line) => line !== "")
    .map((line) => JSON.parse(line));
}

/** The file's rows by way of JSON Lines, and the rows that were rejected. */
export async function readPath(path: string, settings: Settings = {}, split: Split = {}) {
  const [out, rejects] = [join(folder, "rows.out.jsonl"), join(folder, "rejects.out.jsonl")];
  const { steps } = await (await hostFor(split)).run({
    steps: {
      read: { use: "read", with: { path, ...settings } },
      out: { use: "write", with: { path: out } },
      rejects: { use: "write", from: "read.errors", with: { path: rejects } },
    },
  });
  const text = readFileSync(out, "utf8");
  const errors = parseLines(readFileSync(rejects, "utf8")).map((row) => row._error);
  return { text, rows: parseLines(text), errors, found: steps[0].found, empty: steps[0].empty };
}

export function read(name: string, content: string | Uint8Array, settings: Settings = {}, split: Split = {}) {
  return readPath(saved(name, content), settings, split);
}

/** The text that `write` makes of a file. */
export async function convert(
  path: string,
  name: string,
  settings: { in?: Settings; out?: Settings } = {},
  split: Split = {},
) {
  await (await hostFor(split)).run({
    steps: {
      read: { use: "read", with: { path, ...settings.in } },
      out: { use: "write", with: { path: join(folder, name), ...settings.out } },
    },
  });
  return readFileSync(join(folder, name), "utf8");
}

export function jsonLines(rows: unknown[]): string {
  return rows.map((row) => `${JSON.stringify(row)}\n`).join("");
}

/** The code with which a run failed, or `done`. A plugin's trap or bad reply shows here as its own code. */
export function outcome(run: Promise<unknown>): Promise<string> {
  return run.then(
    () => "done",
    (error) => error.code,
  );
}
