import { execFileSync } from "node:child_process";
import { existsSync, linkSync, readdirSync, symlinkSync, truncateSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { PROBE, site } from "./support.ts";

const FILES = { "data/a.txt": "alpha", "data-old/b.txt": "beta", "private/c.txt": "gamma" };
const reasons = (results) => results.map((result) => result.split(":")[0]);

test("no path leads out of a granted folder", async () => {
  const here = await site(FILES);
  symlinkSync(here.path("private/c.txt"), here.path("data/file-link"));
  symlinkSync(here.path("private"), here.path("data/folder-link"));
  symlinkSync(here.path("private/new.txt"), here.path("data/dangling"));
  const outside = ["data/../private/c.txt", here.path("private/c.txt"), "data-old/b.txt", "data/file-link"];
  outside.push("data/folder-link/c.txt", "data/folder-link/new/d.txt", "data/dangling");
  const calls = outside.flatMap((path) => ["open", "create", "entries"].map((name) => [`files.${name}`, path]));
  expect(new Set(reasons(await here.probe(calls, { write: ["data"] })))).toEqual(new Set(["denied"]));
  expect(readdirSync(here.path("private"))).toEqual(["c.txt"]);
  expect(here.read("private/c.txt")).toBe("gamma");
});

test("links within the folder, and a granted folder that is itself a link, work", async () => {
  const here = await site(FILES);
  symlinkSync(here.path("data"), here.path("current"));
  symlinkSync("a.txt", here.path("data/latest"));
  const calls = ["files.open current/latest", "files.read 9", ["files.open", here.path("data/a.txt")]];
  expect(await here.probe(calls, { read: ["current"] })).toEqual(["ok", "alpha", "ok"]);
});

test("only regular files open", async () => {
  const here = await site(FILES);
  execFileSync("mkfifo", [here.path("data/pipe")]);
  const results = await here.probe(
    ["files.open data/pipe", "files.create data/pipe", "files.open data", "files.entries data"],
    { write: ["data"] },
  );
  expect(reasons(results)).toEqual(["invalid", "invalid", "invalid", "a.txt"]);
});

test("read allows no change", async () => {
  const here = await site(FILES);
  const calls = [
    "files.create data/a.txt",
    "files.create data/new/b.txt append",
    "files.open data/a.txt",
    "files.write x",
  ];
  expect(reasons(await here.probe(calls, { read: ["data"] }))).toEqual(["denied", "denied", "ok", "denied"]);
  expect([readdirSync(here.path("data")), here.read("data/a.txt")]).toEqual([["a.txt"], "alpha"]);
});

test("a denial does not tell whether the path exists", async () => {
  const here = await site(FILES);
  symlinkSync(here.path("private/c.txt"), here.path("data/c.link"));
  symlinkSync(here.path("private/z.txt"), here.path("data/z.link"));
  const paths = ["private/c.txt", "private/z.txt", "data/c.link", "data/z.link", "data/z.txt"];
  const [file, noFile, link, noLink, inside] = await here.probe(
    paths.map((path) => `files.open ${path}`),
    { read: ["data"] },
  );
  expect([noFile, noLink]).toEqual([file.replace("c.txt", "z.txt"), link.replace("c.link", "z.link")]);
  expect(inside).toMatch(/^missing: /);
});

test("no write grant reaches what decides the grants", async () => {
  const here = await site(FILES);
  const [cache, library] = [here.path("cache"), here.path("library")];
  vi.stubEnv("SLUICEWAY_CACHE", cache).stubEnv("SLUICEWAY_LIBRARY", library);
  onTestFinished(() => vi.unstubAllEnvs());
  const paths = [
    "grants.yaml",
    "other/GRANTS.yaml",
    "pipeline.yaml",
    here.audit,
    join(cache, "planted"),
    join(library, "planted"),
  ];
  const results = await here.probe(
    [...paths, "fine.txt"].map((path) => ["files.create", path]),
    { write: [".", dirname(here.audit)] },
  );
  expect(reasons(results)).toEqual([...paths.map(() => "denied"), "ok"]);
  expect(existsSync(join(cache, "planted"))).toBe(false);
});

test("a file with a second name is not written", async () => {
  const here = await site(FILES);
  linkSync(here.path("private/c.txt"), here.path("data/twin"));
  expect(reasons(await here.probe(["files.create data/twin"], { write: ["data"] }))).toEqual(["denied"]);
  expect(here.read("private/c.txt")).toBe("gamma");
});

test("no grant reaches another plugin's secret file, or the state folder", async () => {
  const here = await site({
    "calls.csv": "call\nfiles.open\x1ftoken.txt\nfiles.entries\x1fstate\nconfiguring\n",
    "token.txt": "hush\n",
  });
  const steps = {
    calls: { use: "read", with: { path: "calls.csv" } },
    probe: { use: PROBE, with: { "while-configuring": "files.open token.txt" } },
    out: { use: "write", with: { path: "out.jsonl" } },
    told: { use: "notify", after: "out", with: { message: "done" } },
  };
  const pipeline = here.pipeline(
    steps,
    { [PROBE]: { digest: "any", read: ["."] } },
    { notify: { token: { file: "token.txt" } } },
  );
  await here.host.run(pipeline, { state: here.path("state") });
  expect(reasons(here.rows("out.jsonl").map(({ result }) => result))).toEqual(["denied", "denied", "denied"]);
});

test("a preview writes nothing", async () => {
  const here = await site(FILES);
  const pipeline = here.probing(["files.create data/new.txt", "files.open data/a.txt"], { write: ["data"] });
  const rows = (await here.host.preview(pipeline, { step: "probe" })).toRows();
  expect(reasons(rows.map(({ result }) => result))).toEqual(["denied", "ok"]);
  expect(readdirSync(here.path("data"))).toEqual(["a.txt"]);
});

test("a file larger than the plugin's memory can be streamed in one call", async () => {
  const here = await site(FILES);
  truncateSync(here.path("data/a.txt"), 64 * 2 ** 20);
  const results = await here.probe(["files.open data/a.txt", "files.stream"], {
    read: ["data"],
    limits: { memory: "16MiB" },
  });
  expect(results).toEqual(["ok", String(64 * 2 ** 20)]);
});
