// `npm run soak:follow [-- MINUTES]` feeds files to `run --follow` with a plugin that sometimes traps or hangs.
// It fails on any row that is wrong, lost or repeated, and if memory grows.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { packagePath } from "../host/src/support/paths.ts";
import { moodyFolder, soakSeconds, watchMemory } from "./harness/soak.ts";

const [ROWS_PER_FILE, FILE_EVERY] = [5000, 250];
const [TRAP_EVERY, HANG_EVERY] = [199, 401];

const folder = await moodyFolder({
  files: { use: "read", with: { path: "in", settle: 0.2 } },
  moody: { use: "./moody.wasm" },
  out: { use: "write", with: { path: "out/rows.csv", "roll-time": 2 } },
  trapped: { use: "write", from: "moody.errors", with: { path: "out/trapped.csv", "roll-time": 2 } },
});
const at = (...parts: string[]): string => join(folder, ...parts);
for (const name of ["in", "out"]) mkdirSync(at(name));
const args = [packagePath("dist/cli.cjs"), "run", "p.yaml", "--follow", "--state", "state", "--quiet"];
const run = spawn(process.execPath, args, { cwd: folder, stdio: "inherit" });
process.on("exit", () => run.kill("SIGKILL"));
const checkMemory = watchMemory(run.pid as number);

/** For each file whose rows are awaited, how many have come. */
const arrived = new Map<number, number>();
const counts = { files: 0, rows: 0, traps: 0, hangs: 0 };
let trapped = 0;

function addFile(number: number): void {
  const mood = number % HANG_EVERY === 100 ? "hang" : number % TRAP_EVERY === 3 ? "trap" : undefined;
  const words = Array.from({ length: ROWS_PER_FILE }, (_, row) => `file ${number} row ${row}`);
  // Other files end with no line end, so their last row waits for `stall`. A file that must fail whole cannot.
  writeFileSync(at("in", ".next"), ["word", ...words, ...(mood ? [mood, ""] : [])].join("\n"));
  renameSync(at("in", ".next"), at("in", `${number}.csv`));
  // A file with a row that hangs is set aside whole.
  if (mood === "hang") counts.hangs++;
  else arrived.set(number, 0);
  if (mood === "trap") counts.traps++;
}

/** Checks and removes the finished outputs, and the inputs whose rows have all come. */
function collect(): void {
  for (const name of readdirSync(at("out"))
    .filter((file) => !file.startsWith("."))
    .sort()) {
    const lines = readFileSync(at("out", name), "utf8").split("\n").slice(1, -1);
    rmSync(at("out", name));
    if (name.startsWith("trapped")) trapped += lines.length;
    else for (const line of lines) take(line);
  }
}

function take(line: string): void {
  const number = Number(line.split(" ")[1]);
  const row = arrived.get(number);
  const word = `file ${number} row ${row}`;
  assert.equal(line, `${word},${word.toUpperCase()}`);
  counts.rows++;
  arrived.set(number, (row as number) + 1);
  if (row !== ROWS_PER_FILE - 1) return;
  arrived.delete(number);
  rmSync(at("in", `${number}.csv`));
}

for (const end = Date.now() + soakSeconds() * 1000; Date.now() < end; await sleep(FILE_EVERY)) {
  assert.equal(run.exitCode, null, "The run ended.");
  addFile(counts.files++);
  collect();
}
for (let waits = 0; arrived.size > 0 && waits < 120; waits++) await sleep(FILE_EVERY).then(collect);
checkMemory();
run.kill("SIGTERM");
assert.deepEqual(await once(run, "exit"), [0, null]);
collect();
assert.deepEqual([[...arrived.keys()], trapped], [[], counts.traps]);
console.log(
  `${counts.rows} rows of ${counts.files} files came once each; ${counts.traps} rows trapped, and ${counts.hangs} files hung.`,
);
