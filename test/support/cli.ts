import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { packagePath } from "../../host/src/support/paths.ts";

export const CLI = packagePath("dist/cli.cjs");

/** A working folder with these files, in which to run the built command. It is removed after the test. */
export function project(files: Record<string, string | Uint8Array> = {}) {
  const folder = mkdtempSync(join(tmpdir(), "sluiceway-cli-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);

  function start(program: string, args: string[], env: Record<string, string> = {}) {
    const child = spawn(program, args, { cwd: folder, env: { ...process.env, ...env } });
    onTestFinished(() => void child.kill("SIGKILL"));
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text;
      });
    }
    return { child, output, ended: once(child, "close").then(([status]) => ({ status, ...output })) };
  }

  return {
    folder,
    start,
    sluiceway: (...args: string[]) => start(process.execPath, [CLI, ...args]).ended,
    /** Runs a line of bash in which `sluiceway` is the command. */
    shell: (line: string) =>
      start("bash", ["-c", `sluiceway() { "$NODE" "$CLI" "$@"; }; ${line}`], { NODE: process.execPath, CLI }).ended,
    read: (name: string) => readFileSync(join(folder, name), "utf8"),
    files: () => readdirSync(folder).sort(),
  };
}
