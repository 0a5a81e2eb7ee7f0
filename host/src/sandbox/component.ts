// A component's prepared form, and how it is checked when it is read.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { crc32 } from "node:zlib";
import type { Kind } from "../contract/documents.ts";
import { runError, usageError } from "../support/errors.ts";
import { packagePath } from "../support/paths.ts";
import { EDITS, JCO_OPTIONS, JCO_VERSION } from "./bindings.ts";

/** Rises whenever admission or the stored files change. */
const FORMAT = 5;
/** All that decides a component's prepared form, besides the component and the contract. */
const RECIPE = JSON.stringify([
  FORMAT,
  JCO_VERSION,
  JCO_OPTIONS,
  EDITS.map(({ find, replace }) => `${find}${replace}`),
]);
export const FILES = {
  component: "plugin.wasm",
  bindings: "bindings.js",
  facts: "component.json",
  manifest: "manifest.bin",
};
export const LARGEST_MIB = 64;

/** An admitted and transpiled component, as plain data. */
export interface Component {
  digest: `sha256:${string}`;
  folder: string;
  kinds: Kind[];
  /** Capabilities by bare name, such as `http`, and WASI interfaces without a version, such as `wasi:io/streams`. */
  imports: string[];
  /** The files in `folder` that hold its core modules. */
  modules: string[];
  /** The CRC-32 of the bindings and of each module, plain and metered, by file. */
  checksums: Record<string, number>;
}

type Facts = Omit<Component, "folder">;

/** The file that holds a core module as rewritten to count fuel. */
export function meteredFile(module: string): string {
  return module.replace(/wasm$/, "metered.wasm");
}

/** Names the cache's folder for what this recipe makes under this contract. */
export function generation(): string {
  return `${FORMAT}-${sha256(RECIPE + contractSource()).slice(0, 12)}`;
}

/** A component whose prepared form was copied to `folder`, as the build does with the bundled plugins. */
export function preparedComponent(folder: string): Component {
  const component = readPrepared(resolve(folder));
  if (component) return component;
  const message = "No built plugin is here, or it is damaged. Run `npm run build`, or reinstall.";
  throw usageError("plugin-not-built", message, { file: folder });
}

/** Whatever is missing, damaged or made by another recipe counts as absent, and is made again. */
export function readPrepared(folder: string): Component | undefined {
  try {
    const { facts, checksum } = JSON.parse(readFileSync(join(folder, FILES.facts), "utf8"));
    if (checksum !== checksumOf(facts)) return undefined;
    const component: Component = { ...facts, folder };
    for (const name in component.checksums) readCode(component, name);
    return component;
  } catch {
    return undefined;
  }
}

export function checksumOf(facts: Facts): number {
  return crc32(RECIPE + JSON.stringify(facts));
}

/** The bindings or a module, checked at every read: a worker may load them long after the component was found. */
export function readCode({ folder, checksums }: Component, name: string): Buffer {
  const file = join(folder, name);
  const bytes = existsSync(file) ? readFileSync(file) : undefined;
  if (bytes && crc32(bytes) === checksums[name]) return bytes;
  const message = "A prepared plugin was damaged or removed while in use. Start again, which prepares it anew.";
  throw runError("cache-damaged", message, { file });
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
