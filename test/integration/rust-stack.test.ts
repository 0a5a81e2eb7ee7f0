import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CappedCode, CoreInstance } from "../../host/src/sandbox/core-instance.ts";
import { DEFAULT_LIMITS } from "../../host/src/sandbox/instance.ts";
import { pluginFolder } from "../support/wat.ts";

const { folder } = pluginFolder();

// As in a worker.
Error.stackTraceLimit = 40;

test.each(["-Copt-level=0", "-Copt-level=3", "-Csymbol-mangling-version=v0"])(
  "a Rust panic under %s shows the author's functions, files and lines",
  (flag) => {
    const output = join(folder, "clumsy.wasm");
    const flags = ["--target=wasm32-unknown-unknown", "--crate-type=cdylib", "--edition=2024", flag];
    execFileSync("rustc", [...flags, "-Cdebuginfo=line-tables-only", "-o", output, "clumsy.rs"], {
      cwd: join(import.meta.dirname, "toolchains"),
    });
    const code = new CappedCode(new Map([["main", readFileSync(output)]]), DEFAULT_LIMITS.memory);
    const guest = new CoreInstance(code, { step: "one", plugin: "clumsy" });
    const { run } = guest.instantiate("main").exports;
    expect(run(2)).toBe(4);

    const { detail } = (() => {
      try {
        return run(3);
      } catch (error) {
        return guest.fail(error).problems[0];
      }
    })();
    expect(detail).toMatch(/^ {2}at clumsy::pick \(clumsy\.rs:5\)\n {2}at run \(clumsy\.rs:10\)$/);
  },
);
