import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { freePort } from "../../support/ports.ts";
import { PASSWORD, startPostgres } from "../../support/postgres.ts";
import { failureOf, folderWith, testHost } from "../../support/run.ts";

let server: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  server = await startPostgres();
});
afterAll(() => server.stop());

async function write(content, table, { writer = {}, read = {}, name = "in.csv", more = {} } = {}) {
  const folder = folderWith({ [name]: content });
  const steps = {
    rows: { use: "read", with: { path: name, ...read } },
    out: { use: "postgres-write", with: { ...server.login(), table }, writer },
    ...more,
  };
  await (await testHost()).run({ steps }, { cwd: folder.path });
  return folder;
}

async function read(properties, options = {}) {
  const folder = folderWith();
  const steps = {
    rows: { use: "postgres-read", with: { ...server.login(), ...properties } },
    out: { use: "write", with: { path: "out.jsonl" } },
  };
  await (await testHost(options)).run({ steps }, { cwd: folder.path });
  return folder;
}

const columnsOf = async (table) =>
  (
    await server.sql(
      `select format_type(atttypid, atttypmod) from pg_attribute where attrelid = '${table}'::regclass and attnum > 0 order by attnum`,
    )
  ).flat();

describe("values", () => {
  test("a decimal comma that its column proves goes into a new table and one that exists", async () => {
    for (const rows of ["a;104,7\nb;1.200\n", "c;0,5\nd;2.000\n"]) await write(`k;n\n${rows}`, "commas");
    expect(await server.sql("select sum(n)::text from commas")).toEqual([["3305.2"]]);
  });

  const cases = [
    ["bool", "boolean", "true"],
    ["int32", "integer", "-2147483648"],
    ["int64", "bigint", "9223372036854775807"],
    ["float32", "real", "0.1"],
    ["float64", "double precision", '"-Infinity"'],
    ["float64", "double precision", "1.7976931348623157e+308"],
    ["decimal(38,4)", "numeric(38,4)", "1234567890123456789012345678901234.5678"],
    ["text", "text", '"tab\\t line\\n\\r back\\\\N \\\\. é😀"'],
    ["text", "text", '""'],
    ["bytes", "bytea", `"${Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)).toString("base64")}"`],
    ["date", "date", '"0987-06-05"'],
    ["time", "time without time zone", '"23:59:59.999999"'],
    ["timestamp", "timestamp without time zone", '"2024-03-09T14:05:00.123456"'],
    ["timestamp(UTC)", "timestamp with time zone", '"2024-03-09T14:05:00Z"'],
    ["list<text>", "text[]", '["a,b","NULL",null,"q\\"\\\\{}",""]'],
    ["list<int64>", "bigint[]", "[]"],
    ["list<bytes>", "bytea[]", '["AAEC",null]'],
    ["list<list<int32>>", "jsonb", "[[1], [2, 3]]"],
    ["struct<a: int32>", "jsonb", '{"a": 1}'],
    ["map<text, int64>", "jsonb", '{"k": 9007199254740993}'],
    ["json", "jsonb", '[1, "two"]'],
  ];

  test("every type goes into a new table and comes back the same", async () => {
    const line = (value) => `{${cases.map((each, at) => `"c${at}":${value(each)}`)}}\n`;
    const content = line(([, , json]) => json) + line(() => "null");
    const types = Object.fromEntries(cases.map(([type], at) => [`c${at}`, type]));
    await write(content, "every", { name: "in.jsonl", read: { types } });
    expect(await columnsOf("every")).toEqual(cases.map(([, declared]) => declared));
    expect((await read({ table: "every" })).read("out.jsonl")).toBe(content);
  });

  test("a new table gets inferred types, and codes stay text", async () => {
    await write("zip,n,fare,day\n00501,1,2.50,2024-01-02\n10001,,13,2024-01-03\n", "inferred");
    expect(await columnsOf("inferred")).toEqual(["text", "bigint", "numeric", "date"]);
    expect(await server.sql("table inferred")).toEqual([
      ["00501", "1", "2.50", "2024-01-02"],
      ["10001", null, "13", "2024-01-03"],
    ]);
  });

  test("year 0 is 1 BC", async () => {
    await write("day\n0000-02-29\n2024-01-01\n", "eras", { read: { types: "date" } });
    expect(await server.sql("table eras")).toEqual([["0001-02-29 BC"], ["2024-01-01"]]);
  });

  test("values take the types of a table that exists, in the input's locale", async () => {
    await server.sql("create table typed (id serial, amount numeric, day date, code uuid, doc jsonb)");
    const code = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11";
    await write(`Day;AMOUNT;code;doc\n03.04.2024;1.234,50;${code};[1]\n`, "typed", { read: { locale: "de-DE" } });
    expect(await server.sql("table typed")).toEqual([["1", "1234.50", "2024-04-03", code, "[1]"]]);
  });

  test("a value that the table cannot hold is a rejected row", async () => {
    await server.sql("create table strict (n int, note text, at time)");
    const more = { rejects: { use: "write", from: "out.errors", with: { path: "bad.jsonl" } } };
    const folder = await write("n,note,at\n1,a,\nx,b,\n3,c\0,\n4,d,01:02:03.000000001\n5,e,\n", "strict", { more });
    expect((await server.sql("select n from strict")).flat()).toEqual(["1", "5"]);
    expect(folder.rows("bad.jsonl").map(({ _error }) => [_error.line, _error.code])).toEqual([
      [3, "not-convertible"],
      [4, "not-storable"],
      [5, "not-storable"],
    ]);
  });

  test("names and values stay text", async () => {
    const name = 'x"); drop table keep; --';
    await server.sql("create table keep (n int)");
    await write(`"${name.replaceAll('"', '""')}",select\n'); drop table keep; --,\\.\n`, name);
    expect((await read({ table: name })).rows("out.jsonl")).toEqual([
      { [name]: "'); drop table keep; --", select: "\\." },
    ]);
    expect(await server.sql("table keep")).toEqual([]);
    expect((await failureOf(write(`${"n".repeat(64)},b\n1,2\n`, "long"))).code).toBe("bad-name");
  });
});

describe("writer options", () => {
  test("append adds, overwrite replaces and create refuses a table that exists", async () => {
    await write("n\n1\n", "modes", { writer: { mode: "create" } });
    await write("n\n2\n", "modes");
    expect((await failureOf(write("n\n3\n", "modes", { writer: { mode: "create" } }))).message).toContain(
      "already exists",
    );
    expect((await server.sql("table modes")).flat()).toEqual(["1", "2"]);
    await write("n\n4\n", "modes", { writer: { mode: "overwrite" } });
    expect((await server.sql("table modes")).flat()).toEqual(["4"]);
    await write("n\n", "modes", { writer: { mode: "overwrite" } });
    expect(await server.sql("table modes")).toEqual([]);
  });

  test("upsert changes only the chosen fields, as if the rows came one by one", async () => {
    await write("id,a,b\n1,old,old\n", "merged", { writer: { mode: "upsert", "primary-key": "id" } });
    await write("id,a,b\n1,new,new\n2,first,first\n2,last,last\n", "merged", {
      writer: { mode: "upsert", "update-fields": "a" },
    });
    expect(await server.sql("table merged order by id")).toEqual([
      ["1", "new", "old"],
      ["2", "last", "first"],
    ]);
    expect((await failureOf(write("n\n1\n", "keyless", { writer: { mode: "upsert" } }))).code).toBe("bad-writer");
  });

  test("a table can be overwritten with its own rows", async () => {
    await server.sql("create table own as select generate_series(1, 200000) as n");
    const steps = {
      rows: { use: "postgres-read", with: { ...server.login(), query: "select n from own where n % 2 = 0" } },
      out: { use: "postgres-write", with: server.login(), writer: { table: "public.own", mode: "overwrite" } },
    };
    await (await testHost({ batchBytes: 4096 })).run({ steps });
    expect(await server.sql("select count(*), min(n) from own")).toEqual([["100000", "2"]]);
  });

  test("a broken constraint names its line, and nothing is written", async () => {
    const error = await failureOf(write("id\n1\n2\n1\n", "broken", { writer: { "primary-key": "id" } }));
    expect(error.problems[0]).toMatchObject({ code: "postgres-error", line: 4, step: "out" });
    expect(await server.sql("select to_regclass('broken')")).toEqual([[null]]);
  });

  test("the server's message does not quote a tagged value", async () => {
    await server.sql("create table private (id uuid)");
    const failing = (read) => failureOf(write("id\nalice\n", "private", { read }));
    expect((await failing({})).message).toContain("alice");
    expect((await failing({ tags: { id: "pii" } })).message).not.toContain("alice");
  });
});

describe("reading", () => {
  test("a query's rows keep their order across batches, and parameters stay values", async () => {
    const query = "select n, current_setting('param.note') as note from generate_series(1, 5000) n order by n desc; ";
    const rows = (await read({ query, parameters: { note: "'); --" } }, { batchBytes: 100 })).rows("out.jsonl");
    expect(rows).toEqual(Array.from({ length: 5000 }, (_, at) => ({ n: 5000 - at, note: "'); --" })));
  });

  test("other types arrive as text, and `types` overrides the server's", async () => {
    const query = "select 1.50::numeric as n, '1 day'::interval as i, 'infinity'::date as d, row(1, 'a') as r";
    expect((await read({ query, types: { d: "text", n: "infer" } })).read("out.jsonl")).toBe(
      '{"n":1.50,"i":"P1D","d":"infinity","r":{"f1":1,"f2":"a"}}\n',
    );
  });

  test("a query cannot write, and one that fails half-way fails the run", async () => {
    await server.sql("create sequence counter");
    expect((await failureOf(read({ query: "select nextval('counter')" }))).message).toContain("read-only");
    const query = "select 1 / (90000 - n) from generate_series(1, 100000) n";
    expect((await failureOf(read({ query }))).message).toContain("division by zero");
  });
});

describe("connecting", () => {
  const problemOf = async (properties, files = {}) => {
    const steps = { rows: { use: "postgres-read", with: { query: "select 1 as n", ...properties } } };
    return (await (await testHost()).validate({ steps }, { cwd: folderWith(files).path }))[0];
  };

  test("a password comes from a file or the environment, and shows in no message", async () => {
    const { url } = server.login();
    expect(await problemOf({ url, password: { file: "pw" } }, { pw: `${PASSWORD}\n` })).toBeUndefined();
    const problems = [
      await problemOf({ url, password: { file: "pw" } }, { pw: "hunter2" }),
      await problemOf({ url: url.replace("@", ":hunter2@") }),
      await problemOf({ url, password: "hunter2" }),
    ];
    expect(problems.map(({ code }) => code)).toEqual(["postgres-error", "secret-in-pipeline", "property-invalid"]);
    expect(JSON.stringify(problems)).not.toContain("hunter2");
    expect((await problemOf({ url })).message).toContain("Set `password`");
  });

  test("a server that is down is named", async () => {
    const port = await freePort();
    expect(await problemOf(server.login(port))).toMatchObject({ code: "postgres-connection", retryable: true });
  });
});
