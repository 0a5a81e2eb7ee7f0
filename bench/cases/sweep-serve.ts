import assert from "node:assert/strict";
import { Agent, request } from "node:http";
import { buffer } from "node:stream/consumers";
import type { Row } from "../../host/src/index.ts";
import { packagePath } from "../../host/src/support/paths.ts";
import { defineCase } from "../harness/case.ts";
import { type Server, startServer } from "../harness/load.ts";
import { repeating, sweep } from "../harness/sweep.ts";
import { jsonOf, maskedOf, SHAPES, stepsOf } from "../jobs/shapes.ts";

const PEER = "a careful Node server";
const [JSON_TYPE, ARROW] = ["application/json", "application/vnd.apache.arrow.stream"];
const agent = new Agent({ keepAlive: true });

export default defineCase({
  title: "Each shape through `serve`, a request at a time, beside a careful Node server that takes JSON",
  async run(bench) {
    const { Batch } = await bench.library();
    for (const shape of bench.chosen(SHAPES)) {
      const pipeline = bench.pipeline("job", stepsOf(shape));
      const job = JSON.stringify({ masked: maskedOf(shape), dirty: shape.dirty });
      const ours = await startServer([packagePath("dist/cli.cjs"), "serve", pipeline, "--port=0", "--max-body=256"]);
      const theirs = await startServer([packagePath("bench/peers/careful-server.mjs"), job]);
      await sweep(bench, shape, (rows) => {
        const json = Buffer.from(jsonOf(shape, rows));
        const arrow = Batch.fromRows(JSON.parse(json.toString())).toArrow();
        const answers: Record<string, Buffer> = {};
        const asking = (name: string, server: Server, type: string, body: Uint8Array) => ({
          [name]: repeating(rows * shape.columns, async () => {
            answers[name] = await post(server, type, body);
          }),
        });
        return {
          peer: PEER,
          contenders: {
            ...asking("JSON", ours, JSON_TYPE, json),
            ...asking("Arrow", ours, ARROW, arrow),
            ...asking(PEER, theirs, JSON_TYPE, json),
          },
          check() {
            const kept = ({ _error, ...row }: Row) => (_error ? [] : row);
            const outOf = (name: string) => JSON.stringify(JSON.parse(answers[name].toString()).out);
            assert(outOf("JSON") === outOf(PEER));
            assert(JSON.stringify(Batch.fromArrow(answers.Arrow).toRows().flatMap(kept)) === outOf(PEER));
          },
        };
      });
      await Promise.all([ours.stop(), theirs.stop()]);
    }
    agent.destroy();
  },
});

function post({ port, token }: Server, type: string, body: Uint8Array): Promise<Buffer> {
  const headers = { authorization: `Bearer ${token}`, "content-type": type, "content-length": body.length };
  return new Promise((resolve, reject) => {
    request({ agent, host: "127.0.0.1", port, method: "POST", headers }, async (response) => {
      const answer = await buffer(response);
      if (response.statusCode === 200) resolve(answer);
      else reject(new Error(`Status ${response.statusCode}: ${answer}`));
    })
      .on("error", reject)
      .end(body);
  });
}
