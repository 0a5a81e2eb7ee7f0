import { readdirSync } from "node:fs";
import { Producer } from "@platformatic/kafka";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { CLI, project } from "../../support/cli.ts";
import { PASSWORD, startKafka } from "../../support/kafka.ts";
import { failureOf, folderWith, testHost } from "../../support/run.ts";

const SOON = { timeout: 120_000, interval: 100 };

let kafka: Awaited<ReturnType<typeof startKafka>>;
beforeAll(async () => {
  kafka = await startKafka();
});
afterAll(() => kafka.stop());

function producer(options = {}) {
  const own = new Producer({ ...kafka.client, ...options });
  onTestFinished(() => own.close());
  return own;
}

const messagesOf = (topic, values) => ({
  messages: values.map((value) => ({ topic, value: value === null ? undefined : Buffer.from(value) })),
});

async function topicWith(name, values) {
  const topic = await kafka.topic(name);
  await producer().send(messagesOf(name, values));
  return topic;
}

async function write(content, properties, host = {}) {
  const steps = { rows: { use: "read", with: { path: "in.csv" } }, out: { use: "kafka-write", with: properties } };
  await (await testHost(host)).run({ steps }, { cwd: folderWith({ "in.csv": content }).path });
}

async function read(properties, files = {}, host = {}) {
  const folder = folderWith(files);
  const steps = {
    records: { use: "kafka-read", with: properties },
    out: { use: "write", with: { path: "out.jsonl" } },
    rejects: { use: "write", from: "records.errors", with: { path: "rejects.jsonl" } },
  };
  await (await testHost(host)).run({ steps }, { cwd: folder.path });
  return { rows: folder.rows("out.jsonl"), rejects: folder.rows("rejects.jsonl").map(({ _error }) => _error) };
}

async function committed(group) {
  const [{ topics }] = await kafka.admin.listConsumerGroupOffsets({ groups: [group] });
  return topics
    .flatMap(({ partitions }) => partitions)
    .reduce((sum, one) => sum + Math.max(0, Number(one.committedOffset)), 0);
}

test.each([
  ["json", "gzip"],
  ["csv", "lz4"],
])("rows make one %s record each, and come back", async (format, compression) => {
  const topic = await kafka.topic(`round-${format}`, 3);
  const content = 'id,note\n21,plain\nfoobar,"two\nlines, ""quoted"""\nabc,\n';
  await write(content, { ...topic, format, compression, key: "id" });
  const sample = format === "csv" ? { sample: "sample.csv" } : {};
  const { rows } = await read({ ...topic, format, ...sample, "record-column": "at" }, { "sample.csv": "id,note\n" });
  // Java's murmur2 of these keys is -973932308, -790332482 and 479470107.
  const partitionOf = (hash) => (hash & 0x7fffffff) % 3;
  expect(rows.toSorted((a, b) => a.id.localeCompare(b.id))).toMatchObject([
    { id: "21", note: "plain", at: { key: "21", partition: partitionOf(-973932308) } },
    { id: "abc", note: null, at: { key: "abc", partition: partitionOf(479470107) } },
    { id: "foobar", note: 'two\nlines, "quoted"', at: { key: "foobar", partition: partitionOf(-790332482) } },
  ]);
});

test("a bad record is one rejected row with its offset, and spoils no other", async () => {
  const topic = await topicWith("dirty", ["1,a", '2,"open', "3,c\n", 'x,d"', null, "5", "6,f"]);
  const { rows, rejects } = await read(
    { ...topic, format: "csv", sample: "s.csv", types: { n: "int32" } },
    { "s.csv": "n,t\n" },
  );
  expect(rows.map(({ n }) => n)).toEqual([1, 3, 6]);
  expect(rejects.map(({ file, line, code }) => [file, line, code])).toEqual([
    ["dirty/0", 1, "unclosed-quote"],
    ["dirty/0", 3, "not-convertible"],
    ["dirty/0", 5, "ragged-row"],
  ]);
  expect((await failureOf(read({ ...topic, format: "csv" }))).message).toContain("`sample`");
});

test("records of aborted transactions are left out", async () => {
  const topic = await kafka.topic("transactions");
  const own = producer({ idempotent: true, transactionalId: "t", retries: 50 });
  for (const [n, ending] of ["abort", "commit", "abort", "commit"].entries()) {
    const transaction = await own.beginTransaction();
    await transaction.send(messagesOf("transactions", [`{"n":${n}}`]));
    await transaction[ending]();
  }
  for (const batchBytes of [1, 65_536])
    await expect.poll(async () => (await read(topic, {}, { batchBytes })).rows, SOON).toEqual([{ n: 1 }, { n: 3 }]);
});

test("TLS and SASL work, and a wrong password or authority is refused at once", async () => {
  await kafka.topic("secured");
  const login = { brokers: kafka.secure, topic: "secured", ca: kafka.ca, user: "tester", password: { env: "PW" } };
  await write("n\n1\n", login, { env: { PW: PASSWORD } });
  expect((await read(login, {}, { env: { PW: PASSWORD } })).rows).toEqual([{ n: "1" }]);
  const wrong = await failureOf(read(login, {}, { env: { PW: "hunter2" } }));
  expect(wrong.message).toMatch(/^(?!.*(hunter2|tried)).*authentication/is);
  const untrusted = await failureOf(read({ ...login, ca: undefined, tls: true }, {}, { env: { PW: PASSWORD } }));
  expect(untrusted.message).toMatch(/^(?!.*tried).*certificate/s);
});

test("a missing topic and an empty one are explained", async () => {
  expect((await failureOf(write("n\n1\n", { brokers: kafka.plain, topic: "missing" }))).code).toBe("kafka-topic");
  expect((await failureOf(read(await kafka.topic("empty")))).code).toBe("empty-topic");
});

test("offsets move only once the rows are visible, and never in a preview", async () => {
  const topic = await topicWith("held", ['{"n":1}', '{"n":2}']);
  const folder = folderWith();
  const steps = {
    records: { use: "kafka-read", with: { ...topic, group: "holder" } },
    out: { use: "write", with: { path: "out.jsonl", "roll-time": 3600 } },
  };
  const host = await testHost({ checkpointInterval: 0 });
  expect((await host.preview({ steps }, { step: "records" })).length).toBe(2);
  expect((await failureOf(host.run({ steps }, { cwd: folder.path }))).code).toBe("endless");
  const stop = new AbortController();
  let ticksWithRows = 0;
  const onProgress = ({ steps: [records] }) => {
    if (records.rowsOut.out === 2) ticksWithRows++;
  };
  const run = host.run({ steps }, { cwd: folder.path, follow: true, stop: stop.signal, onProgress });
  await expect.poll(() => ticksWithRows, SOON).toBeGreaterThan(10);
  expect(await committed("holder")).toBe(0);
  stop.abort();
  await run;
  expect([await committed("holder"), folder.rows("out-000001.jsonl")]).toEqual([2, [{ n: 1 }, { n: 2 }]]);
});

test("two processes share a million records, and none is lost when one is killed", async () => {
  const total = 1_000_000;
  const topic = await kafka.topic("million", 4);
  const ids = (from, to) => `id\n${Array.from({ length: to - from }, (_, at) => from + at).join("\n")}\n`;
  const steps = {
    records: { use: "kafka-read", with: { ...topic, group: "pair", "session-timeout": 6, sample: "sample.jsonl" } },
    out: { use: "write", with: { path: "out/ids.csv", header: false, "roll-time": 1 } },
  };
  const here = project({ "pipeline.yaml": JSON.stringify({ steps }), "sample.jsonl": '{"id":"0"}\n' });
  const [victim, survivor] = [0, 1].map(() =>
    here.start(process.execPath, [CLI, "run", "pipeline.yaml", "--follow", "--workers", "1"]),
  );
  const members = async () => [
    ...((await kafka.admin.describeGroups({ groups: ["pair"] }).catch(() => undefined))
      ?.get("pair")
      ?.members.values() ?? []),
  ];
  await expect.poll(async () => (await members()).filter(({ assignments }) => assignments?.size).length, SOON).toBe(2);

  const writing = write(ids(0, total), { ...topic, key: "id" });
  await expect.poll(() => committed("pair"), SOON).toBeGreaterThan(total / 10);
  victim.child.kill("SIGKILL");
  expect(await committed("pair")).toBeLessThan(total);
  await writing;
  await expect.poll(() => committed("pair"), SOON).toBe(total);
  survivor.child.kill("SIGTERM");
  expect(await survivor.ended).toMatchObject({ status: 0 });

  const files = readdirSync(`${here.folder}/out`).filter((name) => !name.startsWith("."));
  const seen = files.flatMap((name) => here.read(`out/${name}`).trimEnd().split("\n"));
  expect(new Set(seen).size).toBe(total);
  console.log(`${total} records, none lost, ${seen.length - total} repeated.`);
});
