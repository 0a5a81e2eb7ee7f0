import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Session } from "../../host/src/index.ts";
import { packagePath } from "../../host/src/support/paths.ts";
import { buildAssemblyScript } from "../../host/src/toolkit/build.ts";
import { type Bench, defineCase, quantile } from "../harness/case.ts";

const mebibytes = () => process.memoryUsage.rss() / 2 ** 20;
/** Long enough for unused threads to end. */
const SETTLE_MS = 5000;

export default defineCase({
  title: "A host for a thousand tenants",
  async run(bench) {
    await manyPlugins(bench);
    await badNeighbours(bench, "default threads");
    await badNeighbours(bench, "two threads in all", 2);
  },
});

/** Each is `mask` with another description, so that the engine can share no compiled code. */
async function manyPlugins(bench: Bench) {
  const { Batch, createHost } = await bench.library();
  const count = bench.scaled(1000);
  const bytes = readFileSync(packagePath("dist/plugins/mask/plugin.wasm"));
  const description = bytes.indexOf("Hides all", 0, "utf16le");
  assert(description > 0);
  // A thousand prepared plugins do not belong in the user's cache.
  const cache = process.env.SLUICEWAY_CACHE;
  process.env.SLUICEWAY_CACHE = join(bench.folder, "cache");
  const host = await createHost();
  const before = mebibytes();
  const row = Batch.fromRows([{ card: "4024007124352922" }]);
  const answer = async (session: Session) =>
    assert.equal((await session.process(row)).out.toRows()[0].card, "xxxxxxxxxxxx2922");
  const sessions: Session[] = [];
  for (let at = 0; at < count; at++) {
    const file = join(bench.folder, `mask-${at}.wasm`);
    bytes.write(String(at).padStart(4, "0"), description, "utf16le");
    writeFileSync(file, bytes);
    sessions.push(await host.open(file, { with: { columns: ["card"] }, tenant: `tenant ${at}` }));
    await answer(sessions[at]);
  }
  // Opening them all takes longer than `idleTime`, and each must have an instance when memory is read.
  for (const session of sessions) await answer(session);
  const open = mebibytes();
  bench.figure({ name: `Memory with ${count} different plugins open`, value: open, unit: "MiB", atMost: 800 });
  bench.figure({ name: "Threads of the process", value: readdirSync("/proc/self/task").length, unit: "", atMost: 32 });
  await Promise.all(sessions.splice(0).map((session) => session.close()));
  await sleep(SETTLE_MS);
  const kept = (100 * (mebibytes() - before)) / (open - before);
  bench.figure({ name: "Of their memory, still held 5 s after they close", value: kept, unit: "%", atMost: 25 });
  await host.close();
  if (cache === undefined) delete process.env.SLUICEWAY_CACHE;
  else process.env.SLUICEWAY_CACHE = cache;
}

async function badNeighbours(bench: Bench, setting: string, maxThreads?: number) {
  const { Batch, createHost } = await bench.library();
  const { path } = await buildAssemblyScript(packagePath("bench/plugins/moody.as.ts"));
  const host = await createHost({ workers: 2, maxThreads });
  const [looper, trapper, third] = await Promise.all(
    ["loops", "traps", "third"].map((tenant) => host.open(path, { tenant })),
  );
  const say = (session: Session, word: string, signal?: AbortSignal) =>
    session.process(Batch.fromRows([{ word }]), { signal });
  const p99 = async () => {
    const times: number[] = [];
    while (times.length < bench.scaled(3000)) {
      await sleep(1);
      const start = performance.now();
      await say(third, "fine");
      times.push(performance.now() - start);
    }
    return quantile(times, 0.99);
  };
  for (const session of [looper, trapper, third]) await say(session, "fine");
  await p99();
  const quiet = await p99();

  const stop = new AbortController();
  const repeat = async (call: () => Promise<unknown>) => {
    while (!stop.signal.aborted) await call();
  };
  const neighbours = [
    repeat(() => assert.rejects(say(looper, "hang", stop.signal))),
    repeat(async () => assert.equal((await say(trapper, "trap")).errors.length, 1)),
  ];
  const crowded = await p99();
  stop.abort();
  await Promise.all(neighbours);
  bench.figure({ name: `A tenant's p99 when quiet, ${setting}`, value: quiet, unit: "ms" });
  bench.figure({
    name: `Its p99 beside one that loops and one that traps, ${setting}`,
    value: crowded / quiet,
    unit: "×",
    atMost: 3,
  });

  // A tenant's step has one instance, so the next answer shows that the loop has really ended.
  const delays: number[] = [];
  while (delays.length < 20) {
    await say(looper, "fine");
    const abort = new AbortController();
    const looping = assert.rejects(say(looper, "hang", abort.signal), { code: "cancelled" });
    await sleep(50);
    const start = performance.now();
    abort.abort();
    await Promise.all([looping, say(looper, "fine")]);
    delays.push(performance.now() - start);
  }
  bench.figure({
    name: `From an abort to the next answer, worst of 20, ${setting}`,
    value: Math.max(...delays),
    unit: "ms",
    atMost: 50,
  });
  await host.close();
}
