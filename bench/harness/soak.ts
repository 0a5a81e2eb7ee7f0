// What the long runs share.
import assert from "node:assert/strict";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packagePath } from "../../host/src/support/paths.ts";
import { buildAssemblyScript } from "../../host/src/toolkit/build.ts";
import { quantile } from "./case.ts";
import { memoryOf } from "./process.ts";

const MOST_GROWTH = 1.15;

export function soakSeconds(): number {
  const seconds = Number(process.argv[2] ?? 10) * 60;
  assert(seconds > 0, "Give the time in minutes.");
  return seconds;
}

/** A folder with these steps as `p.yaml`, and `./moody.wasm`, which traps on the word `trap` and hangs on `hang`. */
export async function moodyFolder(steps: object): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), "sluiceway-soak-"));
  process.on("exit", () => rmSync(folder, { recursive: true }));
  copyFileSync((await buildAssemblyScript(packagePath("bench/plugins/moody.as.ts"))).path, join(folder, "moody.wasm"));
  writeFileSync(join(folder, "p.yaml"), JSON.stringify({ steps }));
  writeFileSync(join(folder, "grants.yaml"), "plugins: { ./moody.wasm: { digest: any, limits: { call-time: 1s } } }");
  return folder;
}

/** Samples a process's memory until the returned check is called. The first quarter is left to warming up. */
export function watchMemory(pid: number): () => void {
  const memory: number[] = [];
  const sampler = setInterval(async () => memory.push((await memoryOf(pid, "VmRSS")) ?? Number.NaN), 500).unref();
  return () => {
    clearInterval(sampler);
    const quarters = [0, 1, 2, 3].map((index) =>
      quantile(memory.slice((memory.length * index) / 4, (memory.length * (index + 1)) / 4), 0.5),
    );
    console.log(`Median MiB in each quarter: ${quarters.map(Math.round).join(", ")}.`);
    assert(quarters[3] <= quarters[1] * MOST_GROWTH, "Memory grew.");
  };
}
