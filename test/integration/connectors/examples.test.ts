import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packagePath } from "../../../host/src/support/paths.ts";
import { folderWith } from "../../support/run.ts";

const PIPELINE = {
  steps: {
    lines: { use: "log", with: { path: "a.log" } },
    odd: { use: "filter", with: { column: "text", value: "odd" } },
    send: { use: "outbox", with: { folder: "out" } },
  },
};

/** Resolves to whether the run was killed, at its nth file operation of one kind. */
async function doomedRun(folder, fate) {
  const config = packagePath("examples/connectors/config.mjs");
  const plan = JSON.stringify({ pipeline: PIPELINE, config, workers: 1, ...fate });
  const child = spawn(process.execPath, [packagePath("test/integration/crash/doomed-run.mjs"), plan], {
    cwd: folder.path,
    stdio: ["ignore", "ignore", "inherit"],
  });
  const [status, signal] = await once(child, "exit");
  expect(signal ?? status, plan).toBeOneOf([0, "SIGKILL"]);
  return signal !== null;
}

test("the example source and sink deliver each row once, through kills and reruns", async () => {
  const folder = folderWith({ "a.log": "" });
  // Both the engine's checkpoints and the sink's commits are renames.
  const fates = [
    ...[2, 3, 4, 5].flatMap((nth) => [true, false].map((after) => ({ operations: ["rename"], nth, after }))),
    ...[1, 3].map((nth) => ({ operations: ["appendFile"], nth, after: true })),
  ];
  let lines = 0;
  for (const night of [fates.slice(0, 5), fates.slice(5)]) {
    for (const fate of night) {
      appendFileSync(folder.at("a.log"), `odd\n${"even".repeat(20)}\n`.repeat(5000));
      lines += 10_000;
      expect(await doomedRun(folder, fate), JSON.stringify(fate)).toBe(true);
    }
    expect(await doomedRun(folder, { operations: [] })).toBe(false);
    const delivered = folder.list("out").flatMap((name) => folder.rows(`out/${name}`).map(({ line }) => line));
    expect(delivered.sort((a, b) => a - b)).toEqual(Array.from({ length: lines / 2 }, (_, at) => 2 * at + 1));
    expect(folder.list("out").filter((name) => name.startsWith("."))).toEqual([]);
  }
});

test("the examples and a TypeScript connector pass --strict against the published types", () => {
  const files = ["test/integration/connectors/typed.ts", "examples/connectors/config.mjs"];
  const flags = "--ignoreConfig --noEmit --strict --allowJs --checkJs --module nodenext --target es2023 --types node";
  const { status, stdout } = spawnSync(packagePath("node_modules/.bin/tsc"), [...files, ...flags.split(" ")], {
    cwd: packagePath(),
    encoding: "utf8",
  });
  expect([status, stdout]).toEqual([0, ""]);
});
