import assert from "node:assert/strict";
import { packagePath } from "../../host/src/support/paths.ts";
import { defineCase, quantile } from "../harness/case.ts";
import { drive, type Server, startServer } from "../harness/load.ts";
import { maskPayment, payments } from "../jobs/payments.ts";

const CONNECTIONS = 64;
const ECHO = "Hono echoing the body";

export default defineCase({
  title: `serve: one row a request through mask, on ${CONNECTIONS} connections`,
  async run(bench) {
    const pipeline = bench.pipeline("mask", { masked: { use: "mask", with: { columns: ["card"] } } });
    const ours = await startServer([packagePath("dist/cli.cjs"), "serve", pipeline, "--port", "0"]);
    const echo = await startServer([packagePath("bench/peers/echo-server.mjs")]);

    const rows = payments(1000);
    const bodies = rows.map((row) => JSON.stringify(row));
    const answers = rows.map((row) => JSON.stringify({ out: [maskPayment(row)], errors: [] }));
    const requests = bench.scaled(50_000);
    const latencies: Record<string, number[]> = {};
    let wrong = 0;
    const contender = (name: string, server: Server, expected: string[]) => async () => {
      latencies[name] = [];
      const sent = await drive(server, {
        ...{ requests, connections: CONNECTIONS, seconds: 120 },
        body: (number) => bodies[number % rows.length],
        check(number, _status, answer, milliseconds) {
          if (answer !== expected[number % rows.length]) wrong++;
          latencies[name].push(milliseconds);
        },
      });
      assert.equal(sent, requests);
    };

    await bench.compare({
      name: "serve, one row a request",
      rows: requests,
      contenders: { Sluiceway: contender("Sluiceway", ours, answers), [ECHO]: contender(ECHO, echo, bodies) },
      check: () => assert.equal(wrong, 0),
      targets: [{ of: "Sluiceway", over: ECHO, atLeast: 0.5 }],
    });
    for (const [name, samples] of Object.entries(latencies)) {
      bench.figure({ name: `${name}: p99 in the last round`, value: quantile(samples, 0.99), unit: "ms" });
    }
    await Promise.all([ours.stop(), echo.stop()]);
  },
});
