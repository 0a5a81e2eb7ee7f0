// Finds a component's prepared form. All that a first sight needs is in prepare.ts, loaded only then.
import { resolve } from "node:path";
import { usageError } from "../support/errors.ts";
import { cacheFolder } from "../support/paths.ts";
import { type Component, digestOf, generation, LARGEST_MIB, readPrepared, readWasmFile } from "./component.ts";

/** Prepares the component at `path`, unless the user's cache already has these very bytes. */
export async function loadComponent(path: string): Promise<Component> {
  return loadBytes(readWasmFile(path), path);
}

/** `path` names the component in errors. */
export async function loadBytes(bytes: Uint8Array, path?: string): Promise<Component> {
  if (bytes.length > LARGEST_MIB << 20)
    throw usageError("bad-plugin", `This cannot be a plugin: it is larger than ${LARGEST_MIB} MiB.`, { file: path });
  const digest = digestOf(bytes);
  const folder = resolve(cacheFolder(), "components", generation(), digest.slice("sha256:".length));
  const known = readPrepared(folder);
  return known?.digest === digest ? known : (await import("./prepare.ts")).prepare(bytes, folder, path);
}
