// The snoop takes in all that it can and writes out its whole memory, which these tests search.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { buildFixture } from "../support/plugin.ts";
import { server } from "../support/server.ts";
import { SECRET, site } from "./support.ts";

const SNOOP = await buildFixture("test/capabilities/snoop.as.ts");
const PEOPLE = "name,Email,age\nAdelheid,adelheid@hidden.example,41\nBartholomew,bartholomew@hidden.example,old\n";

async function snoop({ grant = {}, steps = {}, read = {}, step = {} }) {
  const api = await server(({ url, headers }) => `echoed ${url} ${headers["x-key"]}`);
  const here = await site({ "people.csv": PEOPLE, "key.txt": `${SECRET}\n` });
  const http = [{ origin: api.origin, methods: ["GET"], secrets: ["key"] }];
  const pipeline = here.pipeline(
    {
      people: { use: "read", with: { path: "people.csv", ...read } },
      ...steps,
      snoop: { use: SNOOP, ...step, with: { echo: api.origin, ...step.with } },
    },
    { [SNOOP]: { digest: "any", write: ["."], env: ["API_KEY"], http, ...grant } },
    { [SNOOP]: { key: { file: "key.txt" } } },
  );
  await here.host.run(pipeline);
  const memory = readFileSync(here.path("dump/memory.bin"));
  const marks = ["Bartholomew", "hidden.example", "s3cr3t", "echoed"];
  return marks.filter((mark) => memory.includes(mark) || memory.includes(mark, 0, "utf16le"));
}

const DENY = { columns: { deny: ["email"] } };

test("what the plugin may have is found in its memory", async () => {
  expect(await snoop({ grant: { reveal: ["key"] } })).toEqual(["Bartholomew", "hidden.example", "s3cr3t", "echoed"]);
});

test.each([
  ["that it did not declare", { step: { with: { columns: ["name"] } } }],
  ["denied by name, in another letter case", { grant: DENY }],
  ["denied by tag", { grant: { columns: { deny: ["tag:pii"] } }, read: { tags: { Email: ["pii"] } } }],
  ["that is not allowed", { grant: { columns: { allow: ["name"] } } }],
  ["denied and then renamed", { grant: DENY, steps: { a: { use: "select", with: { rename: { Email: "contact" } } } } }],
  [
    "denied and then derived from",
    { grant: DENY, steps: { a: { use: "concat", with: { columns: ["age", "Email"], into: "both" } } } },
  ],
  [
    "denied and then quoted in _error",
    { grant: DENY, steps: { a: { use: "cast", with: { types: { Email: "int32" } } } }, step: { from: "a.errors" } },
  ],
])("its memory holds neither a secret nor a column %s", async (_, setup) => {
  expect(await snoop(setup)).toEqual(["Bartholomew", "echoed"]);
});

test("the pipeline's own untag clears a denial", async () => {
  const steps = { a: { use: "concat", untag: ["email"], with: { columns: ["age", "Email"], into: "both" } } };
  expect(await snoop({ grant: DENY, steps })).toContain("hidden.example");
});

test("a denied column that the step names is a missing grant", async () => {
  const running = snoop({ grant: DENY, step: { with: { columns: ["Email"] } } });
  await expect(running).rejects.toMatchObject({ category: "grant", code: "column-denied" });
});

test("a rule that matches no column fails validation", async () => {
  await expect(snoop({ grant: { columns: { deny: ["emial"] } } })).rejects.toMatchObject({
    code: "column-rule-unmatched",
  });
});

test.each(["csv", "json"])("a denied column that %s would parse or export is a missing grant", async (format) => {
  const here = await site({ "people.csv": PEOPLE });
  const steps = {
    people: { use: "read", with: { path: "people.csv" } },
    out: { use: "write", with: { path: "out.jsonl" } },
  };
  expect(await here.host.validate(here.pipeline(steps, { [format]: DENY }))).toMatchObject([{ code: "column-denied" }]);
});
