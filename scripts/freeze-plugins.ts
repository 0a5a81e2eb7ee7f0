// Builds this version's plugins into test/compatibility/VERSION. Run it once for a release, with Rust:
// `npx tsx scripts/freeze-plugins.ts`. The folders of released versions never change.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { brotliCompressSync } from "node:zlib";
import { KINDS } from "../host/src/contract/documents.ts";
import { packagePath } from "../host/src/support/paths.ts";
import { VERSION } from "../host/src/support/version.ts";
import { buildRust } from "../host/src/toolkit/cargo.ts";
import { createProject } from "../host/src/toolkit/create.ts";
import { buildProject } from "../host/src/toolkit/project.ts";

const target = packagePath("test/compatibility", VERSION);
const scratch = mkdtempSync(join(tmpdir(), "sluiceway-freeze-"));
const freeze = (name: string, bytes: Uint8Array): void =>
  writeFileSync(join(target, `${name}.wasm.br`), brotliCompressSync(bytes));

// Small files, with no path of the machine that built them.
const unnamed = [homedir(), packagePath()].map((folder) => `--remap-path-prefix=${folder}=.`);
process.env.CARGO_ENCODED_RUSTFLAGS = ["-Cstrip=debuginfo", ...unnamed].join("\x1f");
process.env.CARGO_TARGET_DIR ??= join(scratch, "target");

mkdirSync(target, { recursive: true });
for (const language of ["as", "rust"] as const) {
  for (const kind of KINDS) {
    const folder = join(scratch, `frozen-${kind}-${language}`);
    createProject(folder, kind, language);
    freeze(`${language}-${kind}`, readFileSync((await buildProject(folder)).path));
  }
}
// It imports every capability.
freeze("rust-everything", await buildRust(packagePath("test/rust/everything")));
rmSync(scratch, { recursive: true });
