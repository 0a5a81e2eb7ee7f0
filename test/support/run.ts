import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { createHost, SluicewayError } from "../../host/src/index.ts";

/** A folder with these files, removed after the test. */
export function folderWith(files = {}) {
  const path = mkdtempSync(join(tmpdir(), "sluiceway-test-"));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  const folder = {
    path,
    at: (name) => join(path, name),
    read: (name) => readFileSync(join(path, name), "utf8"),
    rows: (name) =>
      folder
        .read(name)
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
    list: (name = ".") => readdirSync(join(path, name)).sort(),
    write(name, content) {
      mkdirSync(dirname(join(path, name)), { recursive: true });
      writeFileSync(join(path, name), content);
    },
  };
  for (const [name, content] of Object.entries(files)) folder.write(name, content);
  return folder;
}

/** A host that is closed after the test. */
export async function testHost(options = {}) {
  const host = await createHost(options);
  onTestFinished(() => host.close());
  return host;
}

/** The SluicewayError that a call fails with. */
export async function failureOf(call) {
  const error = await call.then(
    () => new Error("The call did not fail."),
    (thrown) => thrown,
  );
  if (error instanceof SluicewayError) return error;
  throw error;
}
