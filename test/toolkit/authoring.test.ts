import { chmodSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { packagePath } from "../../host/src/support/paths.ts";
import { createProject } from "../../host/src/toolkit/create.ts";
import { buildProject } from "../../host/src/toolkit/project.ts";
import { CHECKS } from "../../host/src/toolkit/testing/conformance.ts";
import { runSuite } from "../../host/src/toolkit/testing/suite.ts";
import { CLI, project } from "../support/cli.ts";

function newProject(kind = "transform", language = "as") {
  const place = project();
  const folder = join(place.folder, "greet");
  createProject(folder, kind, language);
  const edit = (file, before, after) =>
    writeFileSync(join(folder, file), readFileSync(join(folder, file), "utf8").replace(before, after));
  return { ...place, folder, edit };
}

describe("new", () => {
  test("names the plugin after its folder, in the letters that a name may have", async () => {
    const { sluiceway, read } = project();
    const { stderr } = await sluiceway("new", "Größe 2", "--lang", "rust");
    expect(read("Größe 2/Cargo.toml")).toContain('name = "gro-e-2"');
    expect(stderr).toContain("sluiceway build 'Größe 2'");
  });

  test.each([
    [".", "folder-not-empty"],
    ["42", "bad-plugin-name"],
    ["notes.txt", "io-error"],
  ])("refuses %s and changes nothing", async (folder, code) => {
    const { sluiceway, files } = project({ "notes.txt": "mine" });
    expect(await sluiceway("new", folder)).toMatchObject({ status: 2, stderr: expect.stringContaining(`[${code}]`) });
    expect(files()).toEqual(["notes.txt"]);
  });
});

describe("build", () => {
  test("says what a plugin's folder holds", async () => {
    await expect(buildProject(project().folder)).rejects.toMatchObject({ code: "not-a-plugin-folder" });
  });

  test("tells a user without Rust, or without its target, what to install", async () => {
    const { folder, start } = newProject("transform", "rust");
    const build = async () => (await start(process.execPath, [CLI, "build", folder], { PATH: folder }).ended).stderr;
    expect(await build()).toMatch(/rust-missing.*rustup\.rs/);
    writeFileSync(join(folder, "rustc"), "#!/bin/sh\necho ./no/such/library\n");
    chmodSync(join(folder, "rustc"), 0o755);
    expect(await build()).toMatch(/rust-target-missing.*rustup target add wasm32-unknown-unknown/);
  });
});

describe("test", () => {
  async function failuresOf(folder, cases) {
    writeFileSync(
      join(folder, "cases.yaml"),
      JSON.stringify({ skip: CHECKS, cases: cases.map((each) => ({ name: "case", ...each })) }),
    );
    const failures = [];
    for await (const { failure } of runSuite(folder)) failures.push(failure?.split("\n")[1]);
    return failures;
  }

  test("says where each kind of expectation was not met", async () => {
    const run = { with: { column: "name" }, rows: [{ name: "Ada", fare: "1.50" }], types: { fare: "decimal(4,2)" } };
    const wrong = [
      { out: [{ fare: 1.5 }] },
      { out: [{ greeting: "Hi" }] },
      { out: [] },
      { out: [{ greting: "Hi" }] },
      { output: [] },
      { errors: ["blank-name"] },
      { logs: ["greeted"] },
      { files: { "people.csv": "name,city,age\nBob" } },
      { requests: [{ method: "GET" }] },
      { fails: "bad-name" },
    ];
    const cases = [...wrong.map((expect) => ({ ...run, expect })), { ...run, rows: [{ name: "" }], expect: {} }];
    expect(await failuresOf(newProject().folder, cases)).toEqual([
      undefined,
      "case-failed: At out[0].greeting, expected 'Hi' but got 'Hello, Ada!'.",
      expect.stringContaining("At out[0], expected nothing but got {"),
      expect.stringContaining('Did you mean "greeting"?'),
      expect.stringContaining('There is no output "output".'),
      "case-failed: At errors[0], expected 'blank-name' but got nothing.",
      expect.stringContaining('a log line with "greeted"'),
      "case-failed: At people.csv, line 2, expected 'Bob' but got 'Ada,London,36\\n'.",
      expect.stringContaining("At requests[0], expected { method: 'GET' } but got nothing"),
      expect.stringContaining("to fail with bad-name"),
      "case-failed: At errors[0], expected nothing but got 'blank-name'.",
    ]);
  });

  test("answers HTTP from the case, and only under the folder's grant", async () => {
    const { folder } = project();
    cpSync(packagePath("plugins/post-csv"), folder, { recursive: true });
    const post = { with: { url: "https://api.example.com/in" }, rows: [{ id: "7" }] };
    expect(await failuresOf(folder, [{ ...post, expect: {} }])).toEqual([
      expect.stringContaining("https://api.example.com"),
    ]);

    const grant = { digest: "any", http: [{ origin: "https://api.example.com", methods: ["POST"] }] };
    writeFileSync(join(folder, "grants.yaml"), JSON.stringify({ plugins: { "./plugin.wasm": grant } }));
    const cases = [
      { ...post, expect: { requests: [{ method: "POST", body: "id\n7\n" }] } },
      { ...post, http: [{ url: "https://api.example.com/in", status: 400 }], expect: { errors: ["batch-refused"] } },
    ];
    expect(await failuresOf(folder, cases)).toEqual([undefined, undefined]);
  });

  test("gives the line of a mistake in the cases file", async () => {
    const { sluiceway, edit } = newProject();
    edit("cases.yaml", "rows:", "row:");
    expect(await sluiceway("test", "greet")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("cases.yaml:4:5: There is no such key"),
    });
  });
});

test("dev shows each save, lives through a mistake, and ends on Ctrl-C", async () => {
  const { start, edit } = newProject();
  const { child, output, ended } = start(process.execPath, [CLI, "dev", "greet"]);
  const shows = (stream, text) => vi.waitFor(() => expect(output[stream]).toContain(text), { timeout: 100_000 });
  await shows("stdout", "Hello, Ada!");
  edit("plugin.as.ts", '.default("Hello")', ".default(Hello)");
  await shows("stderr", "greet/plugin.as.ts:8:");
  edit("plugin.as.ts", ".default(Hello)", '.default("Welcome")');
  await shows("stdout", "Welcome, Ada!");
  child.kill("SIGINT");
  expect((await ended).status).toBe(0);
});
