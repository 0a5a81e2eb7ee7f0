import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { defineCase } from "../harness/case.ts";

const REPLY_MS = 20;

export default defineCase({
  title: "http-lookup against a server that takes 20 ms a reply",
  async run(bench) {
    const [rows, distinct] = [bench.scaled(100_000), bench.scaled(1000)];
    // 7919 is prime, so the keys come scattered and every one appears.
    const keys = Array.from({ length: rows }, (_, row) => `k${(row * 7919) % distinct}`);
    const [input, ours, theirs, grants] = ["keys.csv", "ours.csv", "theirs.csv", "grants.yaml"].map((name) =>
      join(bench.folder, name),
    );
    writeFileSync(input, `key\n${keys.join("\n")}\n`);

    let requests = 0;
    let mostRequests = 0;
    const server = createServer((request, response) => {
      requests++;
      setTimeout(() => response.end(JSON.stringify({ name: `name of ${request.url?.slice(1)}` })), REPLY_MS);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    writeFileSync(grants, JSON.stringify({ plugins: { "http-lookup": { http: [{ origin, methods: ["GET"] }] } } }));
    const pipeline = bench.pipeline("lookup", {
      keys: { use: "read", with: { path: input } },
      named: { use: "http-lookup", with: { url: `${origin}/{key}`, fields: { name: "name" } } },
      out: { use: "write", with: { path: ours } },
    });

    async function sluiceway(): Promise<unknown> {
      requests = 0;
      const finished = await bench.sluiceway(["run", pipeline, "--grants", grants]);
      mostRequests = Math.max(mostRequests, requests);
      return finished;
    }

    /** It too asks only once for each key, on a connection that is kept alive, and pays for no process start. */
    async function oneByOne(): Promise<void> {
      const names = new Map<string, string>();
      const lines = ["key,name"];
      for (const key of readFileSync(input, "utf8").trimEnd().split("\n").slice(1)) {
        if (!names.has(key))
          names.set(key, ((await (await fetch(`${origin}/${key}`)).json()) as { name: string }).name);
        lines.push(`${key},${names.get(key)}`);
      }
      writeFileSync(theirs, `${lines.join("\n")}\n`);
    }

    try {
      await bench.compare({
        name: `Lookups of ${distinct} distinct keys`,
        rows,
        // The peer takes 20 s a round, nearly all of it waiting.
        rounds: 3,
        contenders: { Sluiceway: sluiceway, "fetch, one by one": oneByOne },
        check: () => bench.sameFiles(ours, theirs),
        targets: [{ of: "Sluiceway", over: "fetch, one by one", atLeast: 10 }],
      });
    } finally {
      server.close().closeAllConnections();
    }
    assert.ok(mostRequests >= distinct, "some keys were never asked for");
    bench.figure({ name: "Most requests in one run", value: mostRequests, unit: "requests", atMost: distinct });
  },
});
