import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { Producer } from "@platformatic/kafka";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { seeded } from "../../../bench/harness/rides.ts";
import { packagePath } from "../../../host/src/support/paths.ts";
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

test("Java's producer is read in every compression", async () => {
  const codecs = ["none", "gzip", "snappy", "lz4", "zstd"];
  const topic = await kafka.topic("codecs");
  const rows = codecs.flatMap((codec) => Array.from({ length: 8000 }, (_, n) => ({ codec, n })));
  // Each batch spans several blocks of its codec.
  await kafka.produce(
    codecs.flatMap((codec) => [
      `open ${codec} compression.type=${codec} batch.size=1000000 linger.ms=5000`,
      ...rows.filter((row) => row.codec === codec).map((row) => `send ${codec} codecs - ${JSON.stringify(row)}`),
      `flush ${codec}`,
    ]),
  );
  expect((await read(topic)).rows).toEqual(rows);
});

test("of Java's interleaved transactions, empty ones among them, exactly the committed records are read", async () => {
  const topic = await kafka.topic("interleaved");
  const random = seeded(3);
  const script = ["open a transactional.id=a", "open b transactional.id=b compression.type=snappy", "open plain"];
  const [open, visible] = [{ a: undefined, b: undefined }, []];
  const end = (who, how) => {
    script.push(`${how} ${who}`);
    if (how === "commit") visible.push(...open[who]);
    open[who] = undefined;
  };
  for (let n = 0; n < 150; n++) {
    const who = ["a", "b", "plain"][random(3)];
    if (who !== "plain" && !open[who]) {
      script.push(`begin ${who}`);
      open[who] = [];
      // The broker refuses the record, but the partition has joined the transaction and gets its marker.
      if (random(3) === 0) {
        script.push(`oversize ${who} interleaved`);
        end(who, "abort");
        continue;
      }
    }
    script.push(`send ${who} interleaved - {"n":${n}}`, `flush ${who}`);
    (open[who] ?? visible).push(n);
    if (open[who] && random(2) === 0) end(who, random(2) ? "commit" : "abort");
  }
  for (const who of ["a", "b"]) if (open[who]) end(who, "commit");
  await kafka.produce(script);
  const expected = visible.toSorted((a, b) => a - b).map((n) => ({ n }));
  for (const batchBytes of [1, 700, 1 << 20])
    await expect.poll(async () => (await read(topic, {}, { batchBytes })).rows, SOON).toEqual(expected);
});

test("a record has the broker's time where the topic says so, and a binary key keeps its bytes", async () => {
  const topic = await kafka.topic("stamped", 1, { "message.timestamp.type": "LogAppendTime" });
  const before = Date.now();
  await kafka.produce(["open p", 'send p stamped 00ff {"n":1}', 'send p stamped c3a9 {"n":2}']);
  const { rows } = await read({ ...topic, "record-column": "at" });
  expect(rows.map(({ at }) => [at.key, Date.parse(at.timestamp) >= before])).toEqual([
    ["\\x00ff", true],
    ["é", true],
  ]);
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

test.each([
  ["a plain run", {}, {}],
  ["--catch-up", {}, { follow: true, catchUp: true }],
  ["--catch-up in a group", { group: "nightly" }, { follow: true, catchUp: true }],
  ["a plain run from the latest", { start: "latest" }, {}],
])("night after night, %s appends only what is new", async (title, own, options) => {
  const name = title.replaceAll(" ", "_");
  const [from, to] = [await topicWith(name, ['{"n":0}']), await kafka.topic(`${name}.copy`)];
  const folder = folderWith({ "s.jsonl": '{"n":0}' });
  const steps = {
    records: { use: "kafka-read", with: { ...from, ...own, sample: "s.jsonl" } },
    out: { use: "kafka-write", with: to },
    ...(!options.follow && { all: { use: "write", from: "records", with: { path: "all.jsonl" } } }),
  };
  const host = await testHost();
  const night = () => host.run({ steps }, { cwd: folder.path, state: "state", ...options });
  await night();
  await producer().send(messagesOf(name, ['{"n":1}']));
  await night();
  await night();
  await kafka.admin.createPartitions({ topics: [{ name, count: 2, assignments: null }], validateOnly: false });
  await expect.poll(() => recordCount(name, 2), SOON).toBe(2);
  await producer().send({ messages: [{ topic: name, partition: 1, value: Buffer.from('{"n":2}') }] });
  await night();
  const expected = own.start ? [1, 2] : [0, 1, 2];
  expect((await read(to)).rows.map(({ n }) => n)).toEqual(expected);
  if (!options.follow)
    expect(
      folder
        .rows("all.jsonl")
        .map(({ n }) => n)
        .sort(),
    ).toEqual(expected);
});

test("a topic that was made again is not read from the old one's offsets", async () => {
  const [from, to] = [await topicWith("remade", ['{"n":0}']), await kafka.topic("remade.copy")];
  const steps = { records: { use: "kafka-read", with: from }, out: { use: "kafka-write", with: to } };
  const [host, options] = [await testHost(), { cwd: folderWith().path, state: "state" }];
  await host.run({ steps }, options);
  await kafka.admin.deleteTopics({ topics: ["remade"] });
  await topicWith("remade", ['{"n":1}', '{"n":2}']);
  expect((await failureOf(host.run({ steps }, options))).code).toBe("kafka-offset");
});

const idLines = (count) => `id\n${Array.from({ length: count }, (_, id) => `${id}\n`).join("")}`;
const sortedIds = (rows) => rows.map(({ id }) => Number(id)).sort((a, b) => a - b);

async function recordCount(name, partitions) {
  const wanted = Array.from({ length: partitions }, (_, partitionIndex) => ({ partitionIndex, timestamp: -1n }));
  const [topic] = await kafka.admin.listOffsets({ topics: [{ name, partitions: wanted }] });
  return topic.partitions.reduce((sum, { offset }) => sum + Number(offset), 0);
}

test("a writer that is killed again and again puts each row in the topic once", async () => {
  const total = 100_000;
  const topic = await kafka.topic("killed", 3);
  const steps = {
    rows: { use: "read", with: { path: "in.csv" } },
    out: { use: "kafka-write", with: { ...topic, key: "id" } },
  };
  // A checkpoint spans many more requests than the five that a broker remembers.
  const script = `const { createHost } = await import("${pathToFileURL(packagePath("dist/index.js"))}");
    const host = await createHost({ workers: 1, batchBytes: 2048, checkpointInterval: 100 });
    await host.run(${JSON.stringify({ steps })}, { state: "state" });`;
  const here = project({ "in.csv": idLines(total), "run.mjs": script });
  let kills = 0;
  for (let status = null; status === null; kills += Number(status === null)) {
    const enough = (await recordCount("killed", 3)) + total / 10;
    const { child, ended } = here.start(process.execPath, ["run.mjs"]);
    while (child.exitCode === null && (await recordCount("killed", 3)) < enough) await sleep(5);
    if (enough < total * 0.9) child.kill("SIGKILL");
    const result = await ended;
    expect([result.status ?? 0, result.stderr]).toEqual([0, ""]);
    status = result.status;
  }
  expect(kills).toBeGreaterThan(3);
  expect(sortedIds((await read(topic)).rows).join()).toBe([...Array(total).keys()].join());
});

test("Java's producer, a reader and a writer all outlive a crash of the broker, and each record arrives once", async () => {
  const total = 30_000;
  const [from, to] = [await kafka.topic("before", 2), await kafka.topic("after", 2)];
  const steps = {
    records: { use: "kafka-read", with: { ...from, group: "relay", sample: "s.jsonl" } },
    out: { use: "kafka-write", with: to },
  };
  const stop = new AbortController();
  const options = { cwd: folderWith({ "s.jsonl": '{"id":0}' }).path, follow: true, state: "state", stop: stop.signal };
  const run = (await testHost({ checkpointInterval: 50, retries: 12 })).run({ steps }, options);
  const sends = Array.from({ length: total }, (_, id) => [
    `send p before - {"id":${id}}`,
    ...(id % 100 ? [] : ["sleep 20"]),
  ]);
  const producing = kafka.produce(["open p compression.type=zstd", ...sends.flat()]);
  await expect.poll(() => recordCount("after", 2), { ...SOON, interval: 10 }).toBeGreaterThan(1000);
  expect(await recordCount("after", 2)).toBeLessThan(total);
  await kafka.crashAndRestart();
  await producing;
  await Promise.race([run, expect.poll(() => committed("relay"), SOON).toBe(total)]);
  stop.abort();
  await run;
  expect(sortedIds((await read(to)).rows).join()).toBe([...Array(total).keys()].join());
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
