// `npm run soak:serve [-- MINUTES]` keeps `serve` under load with a plugin that sometimes traps or hangs.
// It fails on any wrong or crossed answer, and if memory grows.
import assert from "node:assert/strict";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packagePath } from "../host/src/support/paths.ts";
import { buildAssemblyScript } from "../host/src/toolkit/build.ts";
import { quantile } from "./harness/case.ts";
import { drive, startServer } from "./harness/load.ts";
import { memoryOf } from "./harness/process.ts";

const [TRAP_EVERY, HANG_EVERY] = [1009, 20_011];
const MOST_GROWTH = 1.15;
const seconds = Number(process.argv[2] ?? 10) * 60;
assert(seconds > 0, "Give the time in minutes.");

const folder = mkdtempSync(join(tmpdir(), "sluiceway-soak-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
copyFileSync((await buildAssemblyScript(packagePath("bench/plugins/moody.as.ts"))).path, join(folder, "moody.wasm"));
writeFileSync(join(folder, "p.yaml"), "steps: { moody: { use: ./moody.wasm } }");
writeFileSync(join(folder, "grants.yaml"), "plugins: { ./moody.wasm: { digest: any, limits: { call-time: 1s } } }");
const server = await startServer([packagePath("dist/cli.js"), "serve", join(folder, "p.yaml"), "--port", "0"]);

const memory: number[] = [];
const sampler = setInterval(async () => memory.push((await memoryOf(server.pid, "VmRSS")) ?? Number.NaN), 500);
const moodOf = (number: number) => (number % HANG_EVERY === 7 ? "hang" : number % TRAP_EVERY === 3 ? "trap" : "calm");
const counts = { calm: 0, trap: 0, hang: 0 };

await drive(server, {
  ...{ seconds, requests: seconds * 50_000, connections: 32 },
  body: (number) => JSON.stringify([{ word: `row ${number}` }, { word: moodOf(number) }]),
  check(number, status, answer) {
    const mood = moodOf(number);
    const { out, errors, problems } = JSON.parse(answer);
    const context = `Request ${number} (${mood}) got ${status} ${answer}`;
    counts[mood]++;
    if (mood === "hang") return assert(status === 500 && problems[0].code === "plugin-time", context);
    const passing = mood === "calm" ? [`row ${number}`, mood] : [`row ${number}`];
    assert.deepEqual(
      out,
      passing.map((word) => ({ word, echo: word.toUpperCase() })),
      context,
    );
    assert.deepEqual(
      errors.map(({ line }: { line: number }) => line),
      mood === "trap" ? [2] : [],
      context,
    );
  },
});
clearInterval(sampler);
await server.stop();

// The first quarter is left to warming up.
const quarter = (index: number) =>
  quantile(memory.slice((memory.length * index) / 4, (memory.length * (index + 1)) / 4), 0.5);
console.log(`Right answers: ${counts.calm} calm, ${counts.trap} with a trap, ${counts.hang} with a hang.`);
console.log(`Median MiB in each quarter: ${[0, 1, 2, 3].map((index) => Math.round(quarter(index))).join(", ")}.`);
assert(quarter(3) <= quarter(1) * MOST_GROWTH, "Memory grew.");
