// Finds a component's prepared form. All that a first sight needs is in prepare.ts, loaded only then.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Kind } from "../contract/documents.ts";
import { usageError } from "../support/errors.ts";
import { cacheFolder, packagePath } from "../support/paths.ts";

/** Rises whenever admission, the transpiler's version or the stored files change. */
export const FORMAT = 3;
export const FILES = {
  component: "plugin.wasm",
  bindings: "bindings.js",
  facts: "component.json",
  manifest: "manifest.bin",
};
const LARGEST_MIB = 64;

/** An admitted and transpiled component, as plain data. */
export interface Component {
  digest: `sha256:${string}`;
  folder: string;
  kinds: Kind[];
  /** Capabilities by bare name, such as `http`, and WASI interfaces without a version, such as `wasi:io/streams`. */
  imports: string[];
  /** The files in `folder` that hold its core modules. */
  modules: string[];
}

export type Stored = Omit<Component, "folder"> & { format: number };

/** Prepares the component at `path`, unless the user's cache already has these very bytes. */
export async function loadComponent(path: string): Promise<Component> {
  const bytes = readWasmFile(path);
  const generation = `${FORMAT}-${sha256(contractSource()).slice(0, 12)}`;
  const folder = resolve(cacheFolder(), "components", generation, sha256(bytes));
  return readPrepared(folder) ?? (await import("./prepare.ts")).prepare(bytes, folder, { file: path, mode: 0o700 });
}

/** Prepares a component into `folder`, for `preparedComponent`. */
export async function prepareComponent(bytes: Uint8Array, folder: string): Promise<Component> {
  return (await import("./prepare.ts")).prepare(bytes, resolve(folder));
}

export function preparedComponent(folder: string): Component {
  const component = readPrepared(resolve(folder));
  if (component) return component;
  throw usageError("plugin-not-built", "No built plugin is here. Run `npm run build`, or reinstall.", { file: folder });
}

/** Whatever is missing, damaged or of another version counts as absent, and is made again. */
function readPrepared(folder: string): Component | undefined {
  try {
    const stored: Stored = JSON.parse(readFileSync(join(folder, FILES.facts), "utf8"));
    const whole = [FILES.bindings, ...stored.modules].every((name) => existsSync(join(folder, name)));
    return whole && stored.format === FORMAT ? { ...stored, folder } : undefined;
  } catch {
    return undefined;
  }
}

export function readWasmFile(file: string): Uint8Array {
  let problem: string;
  try {
    const stats = statSync(file);
    if (stats.isFile() && stats.size <= LARGEST_MIB << 20) return readFileSync(file);
    problem = stats.isFile() ? `it is larger than ${LARGEST_MIB} MiB` : "it is not a file; name the .wasm file itself";
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code !== "ENOENT") problem = message;
    else throw usageError("plugin-not-found", "There is no such file. Check the path, or build it first.", { file });
  }
  throw usageError("bad-plugin", `This cannot be a plugin: ${problem}.`, { file });
}

/** The whole of wit/ as one document. */
export function contractSource(): string {
  const texts = readdirSync(packagePath("wit"))
    .filter((name) => name.endsWith(".wit"))
    .sort()
    .map((name) => readFileSync(packagePath("wit", name), "utf8"));
  const declaresPackage = (text: string): number => Number(/^package /m.test(text));
  return texts.sort((a, b) => declaresPackage(b) - declaresPackage(a)).join("\n");
}

export function digestOf(bytes: Uint8Array): Component["digest"] {
  return `sha256:${sha256(bytes)}`;
}

function sha256(content: Uint8Array | string): string {
  // Loading node:crypto takes milliseconds that a run of bundled plugins need not spend.
  return process.getBuiltinModule("node:crypto").createHash("sha256").update(content).digest("hex");
}
