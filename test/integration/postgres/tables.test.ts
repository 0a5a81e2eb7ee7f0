// Tables, roles and settings that someone else has set up.
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { CLI, project } from "../../support/cli.ts";
import { PASSWORD, startPostgres } from "../../support/postgres.ts";
import { failureOf, folderWith, testHost } from "../../support/run.ts";

let server: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  server = await startPostgres();
});
afterAll(() => server.stop());

const login = (user = "tester") => ({ ...server.login(), url: server.login().url.replace("tester", user) });
const addRole = (name) => server.sql(`create role ${name} login password '${PASSWORD}'`);

/** Gives the lines of the rejected rows. */
async function write(content, table, { user = "tester", writer = {}, read = {}, own = {}, host = {}, run = {} } = {}) {
  const folder = folderWith({ "in.csv": content });
  const steps = {
    rows: { use: "read", with: { path: "in.csv", header: true, ...read } },
    out: { use: "postgres-write", with: { ...login(user), table, ...own }, writer },
    rejects: { use: "write", from: "out.errors", with: { path: "bad.jsonl" } },
  };
  await (await testHost(host)).run({ steps }, { cwd: folder.path, ...run });
  return folder.rows("bad.jsonl").map(({ _error }) => _error.line);
}

async function read(query, user) {
  const folder = folderWith();
  const steps = {
    rows: { use: "postgres-read", with: { ...login(user), query } },
    out: { use: "write", with: { path: "out.jsonl" } },
  };
  await (await testHost()).run({ steps }, { cwd: folder.path });
  return folder.rows("out.jsonl");
}

describe("no value changes", () => {
  test("a table made from one night's values rounds nothing on the next", async () => {
    await write("price,zip,rate\n9.5,10001,1.5e3\n", "nights");
    expect(await write("price,zip,rate\n9.99,10002,0.12345678901234567891\n1,00501,1\n", "nights")).toEqual([3]);
    expect(await server.sql("table nights")).toEqual([
      ["9.5", "10001", "1500"],
      ["9.99", "10002", "0.12345678901234567891"],
    ]);
  });

  test("a point that parts thousands is not sent as a decimal point", async () => {
    await server.sql("create table marks (id int, amount numeric)");
    const host = { batchBytes: 64 };
    await write(`id;amount\n${"1;1.200\n".repeat(50)}2;104,7\n`, "marks", { host });
    expect((await server.sql("select distinct amount from marks order by 1")).flat()).toEqual(["104.7", "1200"]);
    expect(await write("id;amount\n1;1.200\n", "marks")).toEqual([2]);
  });

  const long = `1${"0".repeat(50)}.5`;
  test.each([
    ["numeric(5,1)", { "9.50": "9.5", "0.5": "0.5" }, ["9.99", "09.5", "10000"]],
    ["numeric(50,2)", { "1.250": "1.25" }, ["1.255", "1e-3"]],
    ["numeric(5,-2)", { 1200: "1200", 0: "0" }, ["1250"]],
    ["numeric", { [long]: long, NaN: "NaN", "1.10": "1.10" }, ["007", "x"]],
    ["cents", { "1.25": "1.25" }, ["1.255"]],
    ["cents[]", { "[1.25]": "{1.25}" }, ["[1.255]"]],
    ["money", { "1.25": "$1.25" }, ["1.255", "$1.255"]],
    ["smallint", { "-32768": "-32768", 0: "0" }, ["32768", "1.5", "-01"]],
    ["bigint", { "1.0": "1" }, ["+4915112345678", " 00501"]],
    ["real", { "0.1": "0.1", "0.100000001": "0.1" }, ["16777217", "0.123456789"]],
    ["float8", { "0.10000000000000001": "0.1", "1e-07": "1e-07" }, ["9007199254740993", "1e-999", "0501"]],
    ["varchar(3)", { "é😀é": "é😀é" }, ["abcd", "abc "]],
    ["varchar(3)[]", { '["abc"]': "{abc}" }, ['["abc "]']],
    ["name", { short: "short" }, ["n".repeat(64)]],
    ['"char"', { a: "a" }, ["ab"]],
    ["timestamp(0)", { "2024-01-02 03:04:05.000": "2024-01-02 03:04:05" }, ["2024-01-02 03:04:05.6"]],
    ["timestamp", { "2024-01-02": "2024-01-02 00:00:00" }, ["2024-01-02 03:04:05.1234567"]],
    ["time(2)", { "03:04:05.12": "03:04:05.12" }, ["03:04:05.123"]],
    ["interval(0)", { "5 s": "00:00:05" }, ["5.5 s"]],
  ])("%s takes what it holds and rejects the rest", async (type, kept, rejected) => {
    await server.sql(`drop table if exists bounded; drop domain if exists cents;
      create domain cents as numeric(9,2); create table bounded (v ${type})`);
    const values = [...rejected, ...Object.keys(kept)];
    const lines = await write(`v\n${values.map((value) => `"${value.replaceAll('"', '""')}"\n`).join("")}`, "bounded");
    expect(lines).toEqual(rejected.map((_, at) => at + 2));
    expect((await server.sql("table bounded")).flat()).toEqual(Object.values(kept));
  });

  test("typed input is not rounded either, and a type says that a leading zero means nothing", async () => {
    await server.sql("create table typed (n int, d numeric(5,1), day date)");
    const types = { n: "int32", d: "decimal(9,2)", day: "timestamp" };
    const content = "n,d,day\n007,1.50,2024-01-02\n1,1.55,2024-01-02\n1,1,2024-01-02 03:00\n";
    expect(await write(content, "typed", { read: { types } })).toEqual([3, 4]);
    expect(await server.sql("table typed")).toEqual([["7", "1.5", "2024-01-02"]]);
  });
});

test("the session keeps its time zone and its order of day and month", async () => {
  await addRole("berlin");
  await server.sql(`alter role berlin set timezone = 'Europe/Berlin'; alter role berlin set datestyle = 'German, DMY';
    create table zoned (at timestamptz, zone text default current_setting('timezone'));
    grant all on zoned to berlin`);
  await write("at\n2024-07-01 00:30\n2024-07-01 00:30Z\n1880-01-01 00:00Z\n", "zoned", { user: "berlin" });
  await write("at\n2024-07-01 00:30\n", "zoned", { user: "berlin", read: { "time-zone": "Asia/Tokyo" } });
  const rows = await read(
    "select at, array[at] as ats, at::date as day, zone, '03.04.2024'::date as d from zoned",
    "berlin",
  );
  expect(rows.map(({ at, ats, day }) => [at, ats[0] === at, day])).toEqual([
    ["2024-06-30T22:30:00Z", true, "2024-07-01"],
    ["2024-07-01T00:30:00Z", true, "2024-07-01"],
    ["1880-01-01T00:00:00Z", true, "1880-01-01"],
    ["2024-06-30T15:30:00Z", true, "2024-06-30"],
  ]);
  expect(rows[0]).toMatchObject({ zone: "Europe/Berlin", d: "2024-04-03" });
});

describe("foreign keys", () => {
  const overwrite = { writer: { mode: "overwrite" } };

  test.each(["no action", "cascade"])("an overwrite keeps the rows that refer to it (%s)", async (action) => {
    await server.sql(`drop table if exists child, parent;
      create table parent (id int primary key, name text); insert into parent values (1, 'old'), (2, 'gone');
      create table child (parent int references parent on delete ${action}); insert into child values (1)`);
    await write("id,name\n1,new\n3,added\n", "parent", overwrite);
    const expected = [
      ["1", "new"],
      ["3", "added"],
    ];
    expect(await server.sql("table parent order by id")).toEqual(expected);
    expect((await failureOf(write("id,name\n1,a\n1,b\n", "parent", overwrite))).problems[0].line).toBe(3);
    expect((await failureOf(write("name\nkeyless\n", "parent", overwrite))).message).toMatch(/refer|foreign key/);
    expect([await server.sql("table parent order by id"), await server.sql("table child")]).toEqual([
      expected,
      [["1"]],
    ]);
  });

  test("an overwrite keeps each row whose referenced key is null", async () => {
    await server.sql(
      "create table coded (code text unique, n int); create table coder (code text references coded (code))",
    );
    for (const _ of [1, 2]) await write("code,n\n,1\n,2\na,3\n", "coded", overwrite);
    expect((await server.sql("select n from coded order by n")).flat()).toEqual(["1", "2", "3"]);
  });

  test("a row may refer to a later one, across checkpoints", async () => {
    await server.sql("create table staff (id int primary key, boss int references staff)");
    const content = `id,boss\n${Array.from({ length: 3000 }, (_, id) => `${id},2999\n`).join("")}`;
    await write(content, "staff", { host: { batchBytes: 1024, checkpointInterval: 0 }, run: { state: "state" } });
    expect(await server.sql("select count(*) from staff")).toEqual([["3000"]]);
  });

  test.each([undefined, "state"])("one run loads a table, and then one that refers to it (%s)", async (state) => {
    await server.sql(`drop table if exists lines, orders;
      create table orders (id int primary key); create table lines (id int references orders)`);
    const steps = {
      a: { use: "read", with: { path: "in.csv" } },
      orders: { use: "postgres-write", with: { ...login(), table: "orders" } },
      b: { use: "read", with: { path: "in.csv" } },
      lines: { use: "postgres-write", with: { ...login(), table: "lines" }, after: "orders" },
    };
    await (await testHost()).run({ steps }, { cwd: folderWith({ "in.csv": "id\n1\n" }).path, state });
    expect(await server.sql("table lines")).toEqual([["1"]]);
  });
});

test("row-level security holds for every mode, and an overwrite spares the rows of others", async () => {
  await addRole("tenant");
  await server.sql(`create table shared (id int primary key, note text, owner text default current_user);
    alter table shared enable row level security; create policy own on shared using (owner = current_user);
    grant all on shared to tenant; insert into shared values (0, 'theirs')`);
  const user = "tenant";
  await write("id,note\n1,a\n2,b\n", "shared", { user });
  await write("id,note\n2,c\n3,d\n", "shared", { user, writer: { mode: "upsert" } });
  expect((await read("select note from shared order by id", user)).map(({ note }) => note)).toEqual(["a", "c", "d"]);
  expect((await failureOf(write("id,owner\n9,tester\n", "shared", { user }))).message).toContain("row-level security");
  await write("id,note\n4,e\n", "shared", { user, writer: { mode: "overwrite" } });
  expect((await server.sql("select note from shared order by id")).flat()).toEqual(["theirs", "e"]);
});

test("the right to insert is enough, also through a view, and checkpoints say what they need", async () => {
  await addRole("loader");
  await server.sql(`create table inbox (n int); create view door as table inbox; grant insert on inbox, door to loader;
    create schema closed; create table closed.inbox (n int); grant usage on schema closed to loader`);
  for (const table of ["inbox", "door"]) await write("n\n1\n", table, { user: "loader" });
  expect((await server.sql("table inbox")).flat()).toEqual(["1", "1"]);
  const error = await failureOf(write("n\n1\n", "closed.inbox", { user: "loader", run: { state: "state" } }));
  expect(error.message).toContain('create table "closed".sluiceway_checkpoints');
});

test("generated columns are left to the server, and identity columns take the input's values", async () => {
  await server.sql(`create table made (id int generated always as identity, code text unique, n int,
    twice int generated always as (2 * n) stored)`);
  await write("code,n\na,1\n", "made");
  await write("id,code,n,twice\n7,b,2,4\n", "made");
  await write("id,code,n,twice\n7,b,3,6\n8,c,4,8\n", "made", { writer: { mode: "upsert", unique: "code" } });
  expect((await server.sql("table made order by id")).map(String)).toEqual(["1,a,1,2", "7,b,3,6", "8,c,4,8"]);
});

test("an upsert changes some columns beside one that is NOT NULL", async () => {
  await server.sql(`create table people (id int primary key, name text not null, tip int);
    insert into people values (1, 'Ada', 0), (2, 'Bo', 0)`);
  const writer = { mode: "upsert" };
  await write("id,tip\n1,4\n1,5\n", "people", { writer });
  await write("id\n2\n", "people", { writer });
  await write("id,name,tip\n2,,6\n3,Cy,7\n", "people", { writer: { ...writer, "update-fields": "tip" } });
  expect((await failureOf(write("id,tip\n1,9\n4,9\n", "people", { writer }))).message).toContain('"name"');
  expect((await server.sql("table people order by id")).map(String)).toEqual(["1,Ada,5", "2,Bo,6", "3,Cy,7"]);
});

test("a new input column is refused, ignored or added", async () => {
  await write("id\n1\n", "growing");
  const content = "extra,ID\n2.5,2\n";
  expect((await failureOf(write(content, "growing"))).message).toContain("`new-columns`");
  await write(content, "growing", { own: { "new-columns": "ignore" } });
  expect(await server.sql("table growing")).toEqual([["1"], ["2"]]);
  // A load that fails adds nothing.
  await failureOf(
    write(content, "growing", { own: { "new-columns": "add" }, writer: { mode: "upsert", unique: "ID" } }),
  );
  expect(await server.sql("table growing")).toEqual([["1"], ["2"]]);
  await write(content, "growing", { own: { "new-columns": "add" } });
  expect(await server.sql("select extra + 1 from growing")).toEqual([[null], [null], ["3.5"]]);
});

test("a role's timeouts end neither a load behind a slow source nor a slow read", async () => {
  await addRole("hurried");
  await server.sql(`alter role hurried set statement_timeout = '1s';
    alter role hurried set idle_in_transaction_session_timeout = '1s';
    create table slow (n int); grant all on slow to hurried`);
  const steps = {
    rows: { use: "read", with: { path: "-", format: "csv" } },
    out: { use: "postgres-write", with: { ...login("hurried"), table: "slow" } },
  };
  const { child, ended } = project({ "p.yaml": JSON.stringify({ steps }) }).start(process.execPath, [
    CLI,
    "run",
    "p.yaml",
  ]);
  child.stdin.write(`n\n${"1234567\n".repeat(600_000)}`);
  await expect
    .poll(() => server.sql("select count(*) from pg_stat_progress_copy"), { timeout: 60_000 })
    .toEqual([["1"]]);
  await sleep(1500);
  child.stdin.end("1\n");
  expect(await ended).toMatchObject({ status: 0 });
  expect(await read("select count(*) as n from slow, pg_sleep(1.5)", "hurried")).toEqual([{ n: 600_001 }]);
});
