import { execFile } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { packagePath } from "../../host/src/support/paths.ts";

// Variables of the `npm run` that started the tests would tie npm to the checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local_prefix)/.test(name)),
);

/** Runs a program, and fails with all it printed if it does. */
export async function exec(cwd: string, program: string, ...args: string[]) {
  return promisify(execFile)(program, args, { cwd, env }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
}

/** A new project outside the checkout with Sluiceway installed: as built, or as committed. The caller removes it. */
export async function installPackage(from: "tarball" | "git"): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), "sluiceway-user-"));
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
  const pack = async () => {
    const { stdout } = await exec(
      packagePath(),
      "npm",
      "pack",
      "--ignore-scripts",
      "--silent",
      "--pack-destination",
      folder,
    );
    return `./${stdout.trim().split("\n").at(-1)}`;
  };
  const commit = async () =>
    `git+file://${packagePath()}#${(await exec(packagePath(), "git", "rev-parse", "HEAD")).stdout.trim()}`;
  await exec(
    folder,
    "npm",
    "install",
    "--no-audit",
    "--no-fund",
    "--prefer-offline",
    await (from === "git" ? commit() : pack()),
  );
  return folder;
}
