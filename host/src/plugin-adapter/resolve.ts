import { existsSync, readdirSync } from "node:fs";
import type { Signer } from "../grants/index.ts";
import { type Component, preparedComponent, readWasmFile } from "../sandbox/component.ts";
import { loadBytes } from "../sandbox/load.ts";
import { usageError } from "../support/errors.ts";
import { suggest } from "../support/nearest.ts";
import { packagePath } from "../support/paths.ts";
import { type Reach, resolvePath } from "../support/reach.ts";

export interface Resolved {
  component: Component;
  signer?: Signer;
  bundled: boolean;
  /** The file it came from, unless it is bundled. */
  path?: string;
}

export function bundledNames(): string[] {
  return readdirSync(packagePath("dist/plugins")).filter((name) => !name.startsWith("."));
}

export async function installedNames(): Promise<string[]> {
  return (await import("../sandbox/library.ts")).installedUses();
}

export function isPluginPath(use: string): boolean {
  return /^[./]|\.wasm$/.test(use);
}

/** Admits a component and checks its signature. */
export async function resolveBytes(bytes: Uint8Array, path?: string): Promise<Resolved> {
  const component = await loadBytes(bytes, path);
  const signer = (await import("../sandbox/signature.ts")).signerOf(bytes, path);
  return { component, signer, bundled: false, path };
}

function resolveFile(path: string): Promise<Resolved> {
  return resolveBytes(readWasmFile(path), path);
}

/** Finds the component for a step's `use`: a path, a bundled name or an installed `name@major`. */
export async function resolvePlugin(use: string, reach: Reach, otherNames: readonly string[]): Promise<Resolved> {
  if (isPluginPath(use)) return resolveFile(resolvePath(reach, use));
  const prepared = packagePath("dist/plugins", use);
  if (/^[a-z0-9-]+$/.test(use) && existsSync(prepared))
    return { component: preparedComponent(prepared), bundled: true };
  const path = (await import("../sandbox/library.ts")).resolveInstalled(use);
  if (path) return resolveFile(path);
  const known = [...otherNames, ...bundledNames(), ...(await installedNames())];
  throw usageError("unknown-plugin", `there is no step or plugin "${use}". ${suggest(use, known)}`);
}
