// A plugin's folder: its source in one of the languages, its cases, and the component built from it.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../sandbox/component.ts";
import { usageError } from "../support/errors.ts";
import { fileProblem } from "../support/files.ts";
import { replaceFileSync } from "../support/replace-file.ts";
import { buildAssemblyScript } from "./build.ts";
import { buildRust, type CargoOptions } from "./cargo.ts";

export const PROJECT_FILES = {
  component: "plugin.wasm",
  cases: "cases.yaml",
  pipeline: "pipeline.yaml",
  grants: "grants.yaml",
} as const;

const ENTRIES = ["plugin.as.ts", "index.ts"];

export interface BuiltProject {
  path: string;
  digest: string;
  size: number;
}

/** Builds the plugin in `folder` to its plugin.wasm, which is left alone when it would not change. */
export async function buildProject(folder: string, options: CargoOptions = {}): Promise<BuiltProject> {
  const bytes = await compile(folder, options);
  const path = join(folder, PROJECT_FILES.component);
  // A host that is running may read it at any moment, and must never see half of it.
  try {
    if (!existsSync(path) || !readFileSync(path).equals(bytes)) replaceFileSync(path, bytes);
  } catch (error) {
    throw usageError(...fileProblem(error, "write the plugin"), { file: path });
  }
  return { path, digest: digestOf(bytes), size: bytes.length };
}

/** The file that says what language a plugin's folder is in. */
export function projectSource(folder: string): string {
  const source = ["Cargo.toml", ...ENTRIES].map((name) => join(folder, name)).find((path) => existsSync(path));
  if (source) return source;
  const message = `This is no folder with a ${ENTRIES[0]} or a Cargo.toml. \`sluiceway new\` makes one.`;
  throw usageError("not-a-plugin-folder", message, { file: folder });
}

async function compile(folder: string, options: CargoOptions): Promise<Uint8Array> {
  const source = projectSource(folder);
  if (source.endsWith(".toml")) return buildRust(folder, options);
  return readFileSync((await buildAssemblyScript(source, options)).path);
}
