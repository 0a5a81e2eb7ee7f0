import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { seeded } from "../../../bench/harness/rides.ts";
import { startPostgres } from "../../support/postgres.ts";
import { failureOf, folderWith, testHost } from "../../support/run.ts";

let server: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  server = await startPostgres();
});
afterAll(() => server.stop());

/** One night's run from the table `source` into a new table `sink`. */
async function nightly(columns, reading, { writer = {}, more = {}, host = {} } = {}) {
  await server.sql(
    `drop table if exists source, sink; create table source (${columns}); create table sink (like source)`,
  );
  const folder = folderWith();
  const steps = {
    rows: { use: "postgres-read", with: { ...server.login(), ...(!reading.query && { table: "source" }), ...reading } },
    out: { use: "postgres-write", with: { ...server.login(), table: "sink" }, writer },
    ...more,
  };
  const running = await testHost(host);
  const night = async (options = {}) =>
    (await running.run({ steps }, { cwd: folder.path, state: "state", ...options })).steps;
  return Object.assign(night, { folder });
}

async function session() {
  const client = await server.session();
  onTestFinished(() => client.end());
  return client;
}

async function expectSame() {
  const difference = (a, b) => `(select count(*) from (table ${a} except all table ${b}) d)`;
  const [[missing, repeated]] = await server.sql(
    `select ${difference("source", "sink")}, ${difference("sink", "source")}`,
  );
  expect({ missing, repeated }).toEqual({ missing: "0", repeated: "0" });
}

test.each([
  ["id", "id serial primary key, at timestamptz default now(), n int", 1],
  ["at", "id serial, at timestamptz default now(), n int", 2],
  ["at", "at timestamp(0) default now(), n int", 8],
])(
  "over many nights with late commits and failed runs, each row arrives once (%s of %s)",
  async (since, columns, workers) => {
    const night = await nightly(columns, { since }, { host: { workers, batchBytes: 16_384, checkpointInterval: 0 } });
    const random = seeded(workers);
    const writers = await Promise.all([0, 1].map(async () => ({ client: await session(), open: false })));
    const insert = (count) => `insert into source (n) select g % 3 from generate_series(1, ${count}) g`;
    for (let round = 0; round < 8; round++) {
      for (const writer of writers) {
        if (writer.open && random(2) === 0) await writer.client.query(`${insert(2)}; commit`);
        else if (!writer.open) await writer.client.query(random(2) ? "begin" : `begin; ${insert(2)}`);
        else continue;
        writer.open = !writer.open;
      }
      // Many more rows than the floor's margin pass those that are not committed.
      await server.sql(insert([0, 5, 12_000, 12_000][random(4)]));
      if (round % 3 === 1) {
        await server.sql(`${insert(3000)}; alter table sink add constraint closed check (n < 2) not valid`);
        await failureOf(night());
        await server.sql("alter table sink drop constraint closed");
        await night();
      }
      await night();
      await expectSame();
    }
    for (const { client } of writers) await client.query("commit");
    await night();
    await expectSame();
  },
);

test("the floor rises, so old rows are no longer read", async () => {
  const night = await nightly("id serial primary key, n int default 1", {
    query: "select id, n / n as n from source",
    since: "id",
    key: "id",
  });
  await server.sql("insert into source (n) select 1 from generate_series(1, 11000)");
  await night();
  await server.sql("update source set n = 0 where id = 500; insert into source default values");
  await night();
  expect(await server.sql("select count(*), count(distinct id) from sink")).toEqual([["11001", "11001"]]);
  await server.sql("delete from source where id > 10");
  expect((await failureOf(night())).code).toBe("state-mismatch");
});

test("ties, nulls and slightly older values arrive once, whatever the session's time zone", async () => {
  const night = await nightly("at timestamptz, note text", { since: "at" });
  onTestFinished(() => server.sql("alter role tester reset timezone").then(() => {}));
  for (const zone of ["UTC", "Asia/Tokyo", "America/Lima"]) {
    await server.sql(`alter role tester set timezone = '${zone}';
      insert into source values ('2024-01-02Z', 'same'), (null, 'same'), ('2024-01-01Z', e'${zone}\\t\\n')`);
    await night();
    await expectSame();
  }
});

test("a row that changes comes again only if its value has risen", async () => {
  const night = await nightly("id int primary key, version int, note text", { since: "version" });
  await server.sql("insert into source values (1, 1, 'a'), (2, 1, 'b')");
  await night();
  await server.sql("update source set note = 'changed', version = id");
  await night();
  expect((await server.sql("table sink order by 1, 2")).map(String)).toEqual(["1,1,a", "2,1,b", "2,2,changed"]);
});

test("without a key, a changed row stops the run and is not repeated", async () => {
  const night = await nightly("day date, note text", { since: "day" });
  await server.sql("insert into source values ('2024-01-01', 'a')");
  await night();
  await server.sql("update source set note = 'b'");
  expect(await failureOf(night())).toMatchObject({
    code: "since-ambiguous",
    message: expect.stringContaining("`key`"),
  });
  expect(await server.sql("select note from sink")).toEqual([["a"]]);
});

test("a sink that replaces gets every row in order, beside one that appends", async () => {
  const more = { all: { use: "write", from: "rows", with: { path: "all.csv", header: false } } };
  const night = await nightly("id int", { query: "select id from source order by id % 2, id", since: "id" }, { more });
  for (const first of [1, 3]) {
    await server.sql(`insert into source values (${first}), (${first + 1})`);
    await night();
    await expectSame();
  }
  expect(night.folder.read("all.csv")).toBe("2\n4\n1\n3\n");
});

test("an upsert is sent only the rows that have changed", async () => {
  const night = await nightly(
    "id int primary key, version serial",
    { since: "version" },
    { writer: { mode: "upsert" } },
  );
  await server.sql("alter table sink add primary key (id); insert into source values (1), (2), (3)");
  await night();
  await server.sql("update source set version = default where id = 2");
  expect((await night())[0].rowsOut.out).toBe(1);
  await expectSame();
});

test("what was delivered from one table says nothing of another", async () => {
  const night = await nightly("id int", { since: "id" });
  await server.sql("insert into source values (1); create table other as table source");
  await night();
  const steps = {
    rows: { use: "postgres-read", with: { ...server.login(), table: "other", since: "id" } },
    out: { use: "postgres-write", with: { ...server.login(), table: "sink" } },
  };
  const [host, options] = [await testHost(), { cwd: night.folder.path, state: "state" }];
  expect((await failureOf(host.run({ steps }, options))).code).toBe("state-mismatch");
  await host.run({ steps }, { ...options, allowRepeats: true });
  expect(await server.sql("select count(*) from sink")).toEqual([["2"]]);
});

test("a column that is not there, or does not rise, is refused", async () => {
  for (const since of ["absent", "id"])
    expect((await failureOf((await nightly("id uuid", { since }))())).category).toBe("usage");
});

test.each([
  ["truncate source restart identity", 50],
  ["truncate source restart identity", 3000],
  ["delete from source; alter sequence source_id_seq restart", 50],
])("a table that is filled again after `%s` with %i rows is refused", async (empty, rows) => {
  const night = await nightly("id serial primary key, v text", { since: "id" });
  const add = (v, count) => `insert into source (v) select '${v}' from generate_series(1, ${count})`;
  await server.sql(add("old", 2000));
  await night();
  await server.sql(empty);
  await night();
  await server.sql(add("new", rows));
  await expect(night()).rejects.toThrow(/emptied and filled again.*--reset/);
});

test("deleting the newest rows, rewriting the table or emptying it is no refill", async () => {
  const night = await nightly("id serial primary key, v text", { since: "id" });
  const add = "insert into source (v) select 'x' from generate_series(1, 100)";
  for (const change of [add, "delete from source where id > 50", "vacuum full source", `truncate source; ${add}`]) {
    await server.sql(change);
    await night();
  }
  expect(await server.sql("select count(*) from sink")).toEqual([["200"]]);
});
