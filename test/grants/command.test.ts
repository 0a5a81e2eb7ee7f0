import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../../host/src/support/paths.ts";
import { project } from "../support/cli.ts";
import { buildFixture } from "../support/plugin.ts";
import { server } from "../support/server.ts";

const pipelineOf = (use, url) => `steps:
  rows: { use: read, with: { path: in.csv } }
  post: { use: ${use}, with: { url: "${url}" } }
`;

test("a run stops for a missing grant, and goes through once it is granted", async () => {
  const api = await server();
  const here = project({ "in.csv": "a\n1\n", "p.yaml": pipelineOf("post-csv", api.origin) });
  const lines = `plugins:\n  post-csv:\n    http:\n      - { origin: "${api.origin}", methods: [POST] }\n`;
  for (const command of ["validate", "run"]) {
    expect(await here.sluiceway(command, "p.yaml")).toMatchObject({
      status: 3,
      stderr: expect.stringContaining(lines),
    });
  }
  expect(await here.sluiceway("grant", "p.yaml")).toMatchObject({
    status: 3,
    stderr: expect.stringContaining("add --yes"),
  });
  expect([api.requests, here.files()]).toEqual([[], ["in.csv", "p.yaml"]]);

  const granted = await here.sluiceway("grant", "p.yaml", "--yes");
  expect(granted).toMatchObject({ status: 0, stderr: expect.stringContaining(`send POST requests to ${api.origin}`) });
  expect(here.read("grants.yaml")).toBe(lines);
  expect(await here.sluiceway("run", "p.yaml")).toMatchObject({ status: 0 });
  expect(api.requests).toMatchObject([{ body: "a\n1\n" }]);
});

test("an upgrade shows the difference in requests and pins the new digest", async () => {
  const here = project({
    "in.csv": "a\n1\n",
    "post.wasm": readFileSync(packagePath("dist/plugins/post-csv/plugin.wasm")),
    "old.yaml": pipelineOf("./post.wasm", "https://old.example.test"),
    "new.yaml": pipelineOf("./post.wasm", "https://new.example.test"),
    "grants.yaml": "# Ask before changing.\n",
  });
  await here.sluiceway("grant", "old.yaml", "--yes");
  const [before] = here.read("grants.yaml").match(/sha256:\w+/);
  appendFileSync(join(here.folder, "post.wasm"), Buffer.from([0, 2, 1, 0x78]));
  const { stderr } = await here.sluiceway("grant", "new.yaml", "--yes");
  expect(stderr).toMatch(
    new RegExp(`was ${before}.*newly asks to:.*new\\.example.*does not ask for this.*old\\.example`, "s"),
  );
  expect(here.read("grants.yaml")).toContain("# Ask before changing.");
  expect(here.read("grants.yaml")).not.toContain(before);
  expect(await here.sluiceway("explain", "new.yaml")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("old.example.test"),
  });
});

test("a plugin that needs a grant to configure itself is granted in rounds", async () => {
  const here = project({
    "in.csv": "a\n1\n",
    "needy.wasm": readFileSync(await buildFixture("test/capabilities/needy.as.ts")),
    "p.yaml": "steps:\n  rows: { use: read, with: { path: in.csv } }\n  last: { use: ./needy.wasm }\n",
  });
  expect(await here.sluiceway("validate", "p.yaml")).toMatchObject({ status: 3 });
  const granted = await here.shell("REGION=south sluiceway grant p.yaml --yes --required-only");
  expect(granted).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('REGION (it says: "to choose a server")'),
  });
  expect(here.read("grants.yaml")).toMatch(/\n {4}env: \[REGION\]\n {4}read: \[\.\/maps\]\n$/);
});

test("whoever grants a secret need not hold it", async () => {
  const settings = "settings: { post-csv: { token: { env: NOT_SET_HERE } } }\n";
  const here = project({ "in.csv": "a\n1\n", "p.yaml": settings + pipelineOf("post-csv", "https://api.example.test") });
  expect(await here.sluiceway("grant", "p.yaml", "--yes")).toMatchObject({ status: 0 });
  expect(here.read("grants.yaml")).toContain("secrets: [token]");
});

test("a pipeline that cannot be read is not taken to need nothing", async () => {
  const here = project({ "p.yaml": pipelineOf("post-csv", "https://api.example.test") });
  expect(await here.sluiceway("grant", "p.yaml", "--yes")).toMatchObject({ stderr: expect.stringContaining("in.csv") });
  expect(here.files()).toEqual(["p.yaml"]);
});
