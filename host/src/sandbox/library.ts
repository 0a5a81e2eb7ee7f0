// The user's installed plugins: one file for each, NAME@VERSION.wasm, so a broken one affects no other.

import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { usageError } from "../support/errors.ts";
import { suggest } from "../support/nearest.ts";
import { libraryFolder } from "../support/paths.ts";
import { replaceFileSync } from "../support/replace-file.ts";

const LAYOUT = "v1";
const FILE_NAME = /^([^@]+)@((\d+)\.\d+\.\d+)(-[^+]+)?(\+.+)?\.wasm$/;

export interface Installed {
  name: string;
  version: string;
  /** What a step's `use` says to get the newest of its major version: `name@major`. */
  use: string;
  path: string;
}

/** By name, and then the newest first. */
export function listInstalled(): Installed[] {
  const folder = join(libraryFolder(), LAYOUT);
  const entries = (existsSync(folder) ? readdirSync(folder) : []).flatMap((file) => {
    const [, name, release, major, preview = "", build = ""] = FILE_NAME.exec(file) ?? [];
    if (name === undefined) return [];
    const installed = { name, version: release + preview + build, use: `${name}@${major}`, path: join(folder, file) };
    return [{ installed, release, preview }];
  });
  const compare = (a: string, b: string): number => a.localeCompare(b, "en", { numeric: true });
  entries.sort(
    (a, b) =>
      compare(a.installed.name, b.installed.name) ||
      compare(b.release, a.release) ||
      Number(b.preview === "") - Number(a.preview === "") ||
      compare(b.preview, a.preview),
  );
  return entries.map(({ installed }) => installed);
}

/** Each `name@major` that a step can use. */
export function installedUses(): string[] {
  return [...new Set(listInstalled().map(({ use }) => use))];
}

/** The file of the newest installed version for `name@major`. */
export function resolveInstalled(use: string): string | undefined {
  return listInstalled().find((installed) => installed.use === use)?.path;
}

/** Adds a component under the name and version of its checked manifest. A version's bytes never change. */
export function addInstalled(bytes: Uint8Array, { name, version }: { name: string; version: string }): Installed {
  const folder = join(libraryFolder(), LAYOUT);
  const path = join(folder, `${name}@${version}.wasm`);
  if (existsSync(path) && !readFileSync(path).equals(bytes)) {
    const advice = `Give the new one a higher version, or run \`sluiceway uninstall ${name}@${version}\` first.`;
    throw usageError("already-installed", `Another build of ${name} ${version} is installed. ${advice}`);
  }
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    replaceFileSync(path, bytes, { flush: true });
  } catch (error) {
    const advice = "Make room there, or set SLUICEWAY_LIBRARY to a folder that you can write.";
    throw usageError("library-unwritable", `Cannot add to the plugin library (${(error as Error).message}). ${advice}`);
  }
  return { name, version, use: `${name}@${version.split(".")[0]}`, path };
}

/** Removes every version that `name`, `name@major` or `name@version` covers. */
export function removeInstalled(which: string): Installed[] {
  const all = listInstalled();
  const spellings = ({ name, version, use }: Installed): string[] => [name, use, `${name}@${version}`];
  const removed = all.filter((installed) => spellings(installed).includes(which));
  if (removed.length === 0) {
    const known = all.map(({ name, version }) => `${name}@${version}`);
    throw usageError("unknown-plugin", `No installed plugin is "${which}". ${suggest(which, known)}`);
  }
  for (const { path } of removed) rmSync(path);
  return removed;
}
