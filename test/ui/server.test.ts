import { copyFileSync, existsSync, symlinkSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { serveWorkbench } from "../../host/src/server/workbench/index.ts";
import { buildFixture } from "../support/plugin.ts";
import { folderWith } from "../support/run.ts";
import { server } from "../support/server.ts";

const SECRET = "s3cret-value-123";
const ROWS = { use: "read", with: { path: "rows.csv" } };
const draft = (steps, rest = {}) => ({ file: "pipeline.yaml", text: JSON.stringify({ ...rest, steps }), params: {} });

async function workbench(files = {}) {
  const outer = folderWith({
    "work/rows.csv": "city\nOslo\n",
    "private/p.yaml": "steps: {}",
    "private/rows.csv": "a\n1\n",
    ...files,
  });
  symlinkSync(outer.at("private"), outer.at("work/link"));
  const { url, token, close } = await serveWorkbench(outer.at("work"), {}, { workers: 1, env: { KEY: SECRET } });
  onTestFinished(close);
  const post = (path, body) =>
    fetch(url + path, { method: "POST", body, headers: { authorization: `Bearer ${token}` } });
  const call = async (name, request) => (await post(`/api/${name}`, JSON.stringify(request))).json();
  const refusal = async (name, request) => (await call(name, request))?.problems?.[0]?.code;
  const run = async (request) =>
    (await (await post("/api/run", JSON.stringify(request))).text())
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  return { outer, post, call, refusal, run };
}

test("no call reaches a file outside the folder", async () => {
  const { outer, post, call, refusal, run } = await workbench();
  for (const file of ["../private/p.yaml", "link/p.yaml", outer.at("private/p.yaml")]) {
    for (const name of ["look", "save", "list", "outline", "revoke"])
      expect(await refusal(name, { file, text: "", base: "steps: {}", params: {}, use: "log" })).toBe("outside-folder");
    expect((await post(`/drop?file=${file}&name=new.csv`, "a")).status).toBe(422);
  }
  expect((await post("/drop?file=pipeline.yaml&name=../private/new.csv", "a")).status).toBe(422);
  const reading = draft({ rows: { use: "read", with: { path: "${path}" } } }, { params: { path: { type: "path" } } });
  expect(
    await refusal("preview", { ...reading, params: { path: "link/rows.csv" }, step: "rows", offset: 0, rows: 5 }),
  ).toBe("outside-folder");
  const [{ problems }] = await run(draft({ rows: ROWS, out: { use: "write", with: { path: "link/out.csv" } } }));
  expect(problems[0].code).toBe("outside-folder");
  expect((await call("list", { file: "pipeline.yaml" })).files).toEqual(["rows.csv"]);
  expect(outer.list("private")).toEqual(["p.yaml", "rows.csv"]);

  symlinkSync(outer.at("private/p.yaml"), outer.at("work/grants.yaml"));
  expect(await refusal("grants", draft({ rows: ROWS }))).toBe("outside-folder");
});

test("a grant cannot take a plugin out of the folder", async () => {
  const grants = { plugins: { "./probe.wasm": { digest: "any", read: ["../private"] } } };
  const { outer, call } = await workbench({
    "work/rows.csv": "call\nfiles.open\x1f../private/rows.csv\n",
    "work/grants.yaml": JSON.stringify(grants),
  });
  copyFileSync(await buildFixture("test/capabilities/probe.as.ts"), outer.at("work/probe.wasm"));
  const page = await call("preview", {
    ...draft({ rows: ROWS, probe: { use: "./probe.wasm" } }),
    step: "probe",
    offset: 0,
    rows: 1,
  });
  expect(page.warnings.join()).toMatch(/outside the working folder/);
});

test("only pipelines are opened as text", async () => {
  const { call, refusal } = await workbench({
    "work/keys.yaml": `key: ${SECRET}`,
    "work/key.txt": SECRET,
    "work/a.yaml": "steps:\n",
  });
  for (const file of ["keys.yaml", "key.txt", "grants.yaml"])
    expect(await refusal("look", { ...draft({}), file })).toBe("not-a-pipeline");
  expect((await call("list", { file: "a.yaml" })).pipelines).toEqual(["a.yaml"]);
});

test("a secret is used, and is in no answer", async () => {
  const echo = await server(({ headers }) => JSON.stringify(headers));
  const http = [{ origin: echo.origin, methods: ["GET"], secrets: ["api-key"] }];
  const { call, run } = await workbench({
    "work/grants.yaml": JSON.stringify({ plugins: { "http-lookup": { http } } }),
  });
  const steps = {
    rows: ROWS,
    ask: { use: "http-lookup", with: { url: `${echo.origin}/{city}` } },
    shown: { use: "log" },
  };
  const request = {
    ...draft(steps, { settings: { "http-lookup": { "api-key": { env: "KEY" } } } }),
    step: "ask",
    offset: 0,
    rows: 5,
  };
  const answers = [await run(request)];
  for (const name of ["look", "outline", "form", "preview", "profile", "grants"])
    answers.push(await call(name, request));
  expect(echo.requests[0].headers.authorization).toContain(SECRET);
  expect(JSON.stringify(answers)).toContain("authorization");
  expect(JSON.stringify(answers)).not.toContain(SECRET);
});

test("a save never replaces text that the page has not seen", async () => {
  const { outer, refusal } = await workbench({ "work/pipeline.yaml": "steps: {} # theirs" });
  for (const base of [null, "steps: {}"])
    expect(await refusal("save", { file: "pipeline.yaml", text: "steps:", base })).toBe("changed-on-disk");
  expect(outer.read("work/pipeline.yaml")).toBe("steps: {} # theirs");
});

test("a dropped file never replaces another, and is not kept twice", async () => {
  const { outer, post } = await workbench();
  const drop = async (content) => (await post("/drop?file=pipeline.yaml&name=rows.csv", content)).json();
  expect([await drop("city\nOslo\n"), await drop("other"), await drop("other")]).toEqual([
    "rows.csv",
    "rows-2.csv",
    "rows-2.csv",
  ]);
  expect(outer.list("work")).toEqual(["link", "rows-2.csv", "rows.csv"]);
});

test("only the requests that were shown can be approved", async () => {
  const { outer, call, refusal } = await workbench();
  const posting = (url) => draft({ rows: ROWS, post: { use: "post-csv", with: { url } } });
  const { use, digest, asks, has } = (await call("grants", posting("http://127.0.0.1:1"))).find(
    ({ pending }) => pending,
  );
  const consent = { use, digest, asks, has };
  expect(await refusal("approve", { ...posting("http://127.0.0.1:2"), consent })).toBe("review-outdated");
  expect(existsSync(outer.at("work/grants.yaml"))).toBe(false);
  await call("approve", { ...posting("http://127.0.0.1:1"), consent });
  expect(outer.read("work/grants.yaml")).toContain("http://127.0.0.1:1");
});

test("a malformed request is refused with its cause", async () => {
  const { post, call } = await workbench();
  expect((await (await post("/api/look", "{")).json()).problems[0].code).toBe("bad-request");
  expect((await call("preview", { ...draft({}), step: "a", offset: 0, rows: 1e9 })).problems[0].message).toContain(
    '"rows"',
  );
});
