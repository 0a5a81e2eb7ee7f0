import { tmpdir } from "node:os";
import { join } from "node:path";
import { packagePath } from "../../host/src/support/paths.ts";
import { buildProject } from "../../host/src/toolkit/project.ts";

// The macros behind the SDK take half a minute to compile, so all crates of all tests share them.
process.env.CARGO_TARGET_DIR ??= join(tmpdir(), "sluiceway-cargo-target");

/** Builds a Rust plugin, named from the checkout's root, and gives the path of its component. */
export async function buildCrate(folder: string): Promise<string> {
  return (await buildProject(packagePath(folder))).path;
}
