import { existsSync, readdirSync } from "node:fs";
import type { Signer } from "../grants/index.ts";
import { type Component, preparedComponent, readWasmFile } from "../sandbox/component.ts";
import { loadBytes } from "../sandbox/load.ts";
import { usageError } from "../support/errors.ts";
import { suggest } from "../support/nearest.ts";
import { packagePath } from "../support/paths.ts";
import { type Reach, resolvePath } from "../support/reach.ts";
import { PLUGIN_BYTES, type Plugin } from "./plugin.ts";

export interface Resolved {
  component: Component;
  signer?: Signer;
  bundled: boolean;
  /** The file it came from, unless it is bundled. */
  path?: string;
}

/** Where the plugins of one pipeline come from. */
export interface PluginSources extends Reach {
  /** From `host.load`, by `use`. */
  given?: Readonly<Record<string, Plugin>>;
  /** For a tenant: all that it may name besides what ships. The embedder wrote these, so paths start at its `reach`. */
  listed?: { uses: readonly string[]; reach: Reach };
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
async function resolveBytes(bytes: Uint8Array, path?: string): Promise<Resolved> {
  const component = await loadBytes(bytes, path);
  const signer = (await import("../sandbox/signature.ts")).signerOf(bytes, path);
  return { component, signer, bundled: false, path };
}

function resolveFile(path: string): Promise<Resolved> {
  return resolveBytes(readWasmFile(path), path);
}

/** Finds the component for a step's `use`: a loaded plugin, a path, a bundled name or an installed `name@major`. */
export async function resolvePlugin(
  use: string,
  sources: PluginSources,
  otherNames: readonly string[],
): Promise<Resolved> {
  const { given = {}, listed } = sources;
  const bytes = Object.hasOwn(given, use) ? PLUGIN_BYTES.get(given[use]) : undefined;
  if (bytes) return resolveBytes(bytes);
  if (listed && !listed.uses.includes(use) && !bundledNames().includes(use))
    throw usageError(
      "step-not-allowed",
      `"${use}" is not among the plugins that are allowed here. ${suggest(use, listed.uses)}`,
    );
  if (isPluginPath(use)) return resolveFile(resolvePath(listed?.reach ?? sources, use));
  const prepared = packagePath("dist/plugins", use);
  if (/^[a-z0-9-]+$/.test(use) && existsSync(prepared))
    return { component: preparedComponent(prepared), bundled: true };
  const path = (await import("../sandbox/library.ts")).resolveInstalled(use);
  if (path) return resolveFile(path);
  const known = listed ? [] : [...otherNames, ...Object.keys(given), ...bundledNames(), ...(await installedNames())];
  throw usageError("unknown-plugin", `there is no step or plugin "${use}". ${suggest(use, known)}`);
}
