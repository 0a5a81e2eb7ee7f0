// Builds a component from a Rust crate, with the user's own cargo.
import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { usageError } from "../support/errors.ts";

const TARGET = "wasm32-unknown-unknown";
const ADD_TARGET = `rustup target add ${TARGET}`;

export interface CargoOptions {
  debug?: boolean;
  /** Gets each line that cargo prints, as it comes. Without it, a failure holds them. */
  onOutput?: (line: string) => void;
}

/** One line of `--message-format json`. */
interface CargoMessage {
  reason: string;
  filenames?: string[];
}

export async function buildRust(folder: string, { debug = false, onOutput }: CargoOptions = {}): Promise<Uint8Array> {
  const file = join(folder, "Cargo.toml");
  await requireTarget(folder);
  const printed: string[] = [];
  const profile = debug ? "dev" : "release";
  const { ok, lines } = await run(
    "cargo",
    ["build", "--lib", "--profile", profile, "--target", TARGET, "--message-format", "json-render-diagnostics"],
    folder,
    onOutput ?? ((line) => printed.push(line)),
  );
  if (!ok) throw usageError("compile-error", "cargo could not build the plugin.", { file, detail: printed.join("\n") });

  // Build scripts and macros can print lines of their own.
  const messages = lines.filter((line) => line.startsWith('{"reason"')).map((line): CargoMessage => JSON.parse(line));
  const artifacts = messages.findLast(({ reason }) => reason === "compiler-artifact")?.filenames;
  const module = artifacts?.find((name) => name.endsWith(".wasm"));
  if (!module)
    throw usageError("compile-error", 'The crate makes no module. Put crate-type = ["cdylib"] under [lib].', { file });
  const core = readFileSync(module);
  if (!WebAssembly.Module.exports(new WebAssembly.Module(core)).some(({ name }) => name.startsWith("sluiceway:"))) {
    throw usageError(
      "compile-error",
      "The crate exports no plugin. Add a line such as `export!(transform: MyStep);`.",
      { file },
    );
  }
  return (await import("./build-component.ts")).componentFrom(core);
}

/** Without this, cargo compiles the macros for half a minute and then says that it cannot find `core`. */
async function requireTarget(folder: string): Promise<void> {
  const complaints: string[] = [];
  const { ok, lines } = await run("rustc", ["--print", "target-libdir", "--target", TARGET], folder, (line) =>
    complaints.push(line),
  );
  if (!ok)
    throw usageError("rust-missing", "rustc does not run. Repair the Rust installation.", {
      detail: complaints.join("\n"),
    });
  if (existsSync(resolve(folder, lines[0] ?? "missing"))) return;
  const advice = `Run \`${ADD_TARGET}\`, or with conda install rust-std-${TARGET}.`;
  throw usageError("rust-target-missing", `This Rust cannot build WebAssembly yet. ${advice}`);
}

function run(
  program: string,
  args: string[],
  cwd: string,
  onError: (line: string) => void,
): Promise<{ ok: boolean; lines: string[] }> {
  return new Promise((done, fail) => {
    const child = spawn(program, args, { cwd, stdio: ["ignore", "pipe", "pipe"] });
    const lines: string[] = [];
    createInterface(child.stdout).on("line", (line) => lines.push(line));
    createInterface(child.stderr).on("line", onError);
    child.on("close", (status) => done({ ok: status === 0, lines }));
    child.on("error", () => {
      const advice = `Install Rust from https://rustup.rs, then run \`${ADD_TARGET}\`.`;
      fail(usageError("rust-missing", `Building this plugin takes ${program}, which cannot be started. ${advice}`));
    });
  });
}
