// Builds a component from an AssemblyScript file, unless the cache has one made from the very same sources.

import { createHash } from "node:crypto";
import { mkdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { JCO_VERSION } from "../sandbox/bindings.ts";
import { contractSource, digestOf } from "../sandbox/component.ts";
import { usageError } from "../support/errors.ts";
import { cacheFolder } from "../support/paths.ts";
import { replaceFileSync } from "../support/replace-file.ts";
import { LIBRARY_EDITS, REVISION } from "./build-recipe.ts";
import { readSource, sourcePath } from "./build-sources.ts";
import { compileApart } from "./build-thread.ts";
import { COMPILERS, requireCompiler } from "./compilers.ts";

export interface BuildOptions {
  /** Leaves out optimisation, so that the build is quick and every function has its own stack frame. */
  debug?: boolean;
  /** Is told when the compiler has to be fetched. */
  onOutput?: (line: string) => void;
}

export interface Build {
  /** The component, in the cache. */
  path: string;
  /** Every file that it was made from. */
  sources: string[];
}

export async function buildAssemblyScript(
  entry: string,
  { debug = false, onOutput }: BuildOptions = {},
): Promise<Build> {
  const folder = dirname(resolve(entry));
  const name = basename(entry);
  const text = readSource(folder, name);
  if (text === null) throw usageError("source-not-found", "There is no such file. Check the path.", { file: entry });

  // Which files a build reads is known only after it, so the entry's key leads to that list and the list to the result.
  const version = COMPILERS.assemblyscript;
  const entryKey = hash([REVISION, LIBRARY_EDITS, version, JCO_VERSION, debug, contractSource(), name, text]);
  const listPath = cachePath(`${entryKey}.json`);
  const buildOf = (sources: Map<string, string | null>): Build => ({
    path: cachePath(`${hash([entryKey, [...sources].sort()])}.wasm`),
    sources: [...sources.keys()].map((source) => sourcePath(folder, source)),
  });
  const known = buildOf(new Map(readList(listPath).map((source) => [source, readSource(folder, source)])));
  if (isIntact(known.path)) return known;

  const compiler = await requireCompiler("assemblyscript", onOutput);
  const { component, sources } = await compileApart({ folder, entry: name, debug }, compiler);
  const build = buildOf(sources);
  writeCached(build.path, component);
  writeCached(`${build.path}.digest`, digestOf(component));
  writeCached(listPath, JSON.stringify([...sources.keys()]));
  return build;
}

function cachePath(name: string): string {
  return join(cacheFolder(), "builds", name);
}

function hash(parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex");
}

function isIntact(path: string): boolean {
  try {
    return digestOf(readFileSync(path)) === readFileSync(`${path}.digest`, "utf8");
  } catch {
    return false;
  }
}

/** A list that is missing or damaged only costs a build. */
function readList(path: string): string[] {
  try {
    return JSON.parse(readFileSync(path, "utf8")).map(String);
  } catch {
    return [];
  }
}

/** Other builds share the cache, and must never see half a file. */
function writeCached(path: string, content: string | Uint8Array): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  replaceFileSync(path, content);
}
