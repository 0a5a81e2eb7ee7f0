// Finds a component's prepared form. All that a first sight needs is in prepare.ts, loaded only then.
import { resolve } from "node:path";
import { cacheFolder } from "../support/paths.ts";
import { type Component, digestOf, generation, readPrepared, readWasmFile } from "./component.ts";

/** Prepares the component at `path`, unless the user's cache already has these very bytes. */
export async function loadComponent(path: string): Promise<Component> {
  return loadBytes(readWasmFile(path), path);
}

/** `path` names the component in errors. */
export async function loadBytes(bytes: Uint8Array, path?: string): Promise<Component> {
  const digest = digestOf(bytes);
  const folder = resolve(cacheFolder(), "components", generation(), digest.slice("sha256:".length));
  const known = readPrepared(folder);
  return known?.digest === digest ? known : (await import("./prepare.ts")).prepare(bytes, folder, path);
}
