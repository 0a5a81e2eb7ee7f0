// `npm run soak:serve [-- MINUTES]` keeps `serve` under load with a plugin that sometimes traps or hangs.
// It fails on any wrong or crossed answer, and if memory grows.
import assert from "node:assert/strict";
import { join } from "node:path";
import { packagePath } from "../host/src/support/paths.ts";
import { drive, startServer } from "./harness/load.ts";
import { moodyFolder, soakSeconds, watchMemory } from "./harness/soak.ts";

const [TRAP_EVERY, HANG_EVERY] = [1009, 20_011];
const seconds = soakSeconds();

const folder = await moodyFolder({ moody: { use: "./moody.wasm" } });
const server = await startServer([packagePath("dist/cli.cjs"), "serve", join(folder, "p.yaml"), "--port", "0"]);
const checkMemory = watchMemory(server.pid);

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
console.log(`Right answers: ${counts.calm} calm, ${counts.trap} with a trap, ${counts.hang} with a hang.`);
checkMemory();
await server.stop();
