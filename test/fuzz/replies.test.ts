// A plugin that answers with bytes taken from its input lets the test choose every reply that the real host gets.
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { decodeDocument, encodeBatch, encodeDocument } from "../../host/src/batch/codec.ts";
import { parseType } from "../../host/src/batch/schema.ts";
import { columnFromValues } from "../../host/src/batch/values.ts";
import { Batch } from "../../host/src/index.ts";
import { materialize } from "../../host/src/support/lazy-bytes.ts";
import { folderWith, testHost } from "../support/run.ts";
import { pluginFolder, watPlugin } from "../support/wat.ts";
import { damaged, LONG, misstated, survive, TIMEOUT } from "./mutate.ts";

const { save } = pluginFolder();
const VALUES = {
  text: ["é", null, "three"],
  int64: [1n, 2n, null],
  bool: [true, null, false],
  "decimal(5,2)": ["1.25", "-3", null],
  time: ["10:00:00", null, "23:59:59"],
  date: ["2020-02-29", null, "1900-01-01"],
  "timestamp(ms, UTC)": [new Date(5), null, new Date(0)],
  json: [{ a: 1 }, [], null],
  "list<text>": [["a", "b"], null, []],
  "struct<a: int32, b: bytes>": [{ a: 1, b: Uint8Array.of(1) }, null, { a: null, b: null }],
  "map<text, float64>": [new Map([["k", 0.5]]), new Map(), null],
};
const columns = Object.keys(VALUES).map((type, index) => ({ name: `c${index}`, type: parseType(type) }));
const made = Object.values(VALUES).map((values, index) => columnFromValues(columns[index].type, values));
const { buffers } = decodeDocument(materialize(encodeBatch({}, made)));
const ints = (...values) => [new Uint8Array(Int32Array.from(values).buffer)];
const errors = [{ row: 1, code: "bad-row", message: "No.", column: "id" }];

let plugin: string;
beforeAll(async () => {
  // The batch ends with its last cell, and that with the length of the reply before it.
  const end = "(i32.sub (i32.add (local.get $batch) (local.get $length)) (i32.const 4))";
  const bytes = await watPlugin({
    memory: "2",
    shape: { mode: "stateless", needs: { in: [{ column: "reply" }] }, outputs: { out: { input: "in", columns } } },
    process: `(call $ok (i32.sub ${end} (i32.load ${end})) (i32.load ${end}))`,
    parser: {
      layout: { columns, state: new Uint8Array(0), access: "sequential" },
      parse: `(i32.store (i32.const 28) (local.get $length)) (i32.store (i32.const 32) (i32.const 4))
        (call $ok (local.get $batch) (local.get $length))`,
    },
  });
  plugin = save("parrot.wasm", bytes);
});

const mutations = (reply) =>
  fc.oneof({ weight: 3, arbitrary: damaged(encodeDocument(reply)) }, misstated(reply).map(encodeDocument));

test("no reply from a transform harms the host", { timeout: TIMEOUT }, async () => {
  const session = await (await testHost({ workers: 1 })).open(plugin);
  const answer = async (reply) => {
    const cells = [new Uint8Array(0), new Uint8Array(0), Buffer.concat([reply, ...ints(reply.length)])];
    const ports = await session.process(Batch.fromColumns({ id: [1, 2, 3], reply: cells }));
    return { out: ports.out.toRows(), errors: ports.errors.toRows() };
  };
  const reply = {
    outputs: [{ port: 0, rows: 3, select: ints(2, 0, 2), buffers, styles: { c0: Uint8Array.of(0, 1, 4) } }],
    errors,
  };
  const intact = { out: [{ id: 3, c0: "é" }, { id: 1 }, { id: 3 }], errors: [{ id: 2 }] };
  expect(await answer(encodeDocument(reply))).toMatchObject(intact);

  const outcomes = await survive(mutations(reply), LONG ? 100_000 : 600, answer);
  expect(Object.keys(outcomes)).toEqual(expect.arrayContaining(["bad-reply", "ok"]));
  expect(await answer(encodeDocument(reply))).toMatchObject(intact);
});

test("no reply from a parser harms the host", { timeout: TIMEOUT }, async () => {
  const [host, folder] = [await testHost({ workers: 1 }), folderWith()];
  const steps = {
    in: { use: "read", with: { path: folder.at("reply"), format: plugin } },
    out: { use: "write", with: { path: folder.at("out.jsonl") } },
    rejects: { use: "write", from: "in.errors", with: { path: folder.at("rejects.jsonl") } },
  };
  const read = (reply) => {
    folder.write("reply", reply);
    return host.run({ steps });
  };
  const reply = {
    outputs: [{ rows: 3, buffers }],
    lines: ints(0, 2, 3),
    errors: [{ ...errors[0], record: "x" }],
    skipped: 1,
  };
  await read(encodeDocument(reply));
  expect([folder.rows("out.jsonl").length, folder.rows("rejects.jsonl").length]).toEqual([3, 1]);

  const outcomes = await survive(mutations(reply), LONG ? 5000 : 60, read);
  expect(Object.keys(outcomes)).toEqual(expect.arrayContaining(["bad-reply", "ok"]));
});
