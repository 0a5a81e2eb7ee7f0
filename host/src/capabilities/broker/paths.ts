import { lstatSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { cacheFolder, libraryFolder, packagePath } from "../../support/paths.ts";
import { isWithin, realPath, staysIn } from "../../support/reach.ts";
import { cut, onDisk, Refused } from "../refusal.ts";
import type { BrokerSetup } from "./options.ts";
import type { Principal } from "./principal.ts";

export type Purpose = "list" | "read" | "write";

/** Decides which paths a plugin may use. */
export class PathGuard {
  private readonly setup: BrokerSetup;
  /** They hold secrets or other plugins' data, so no grant reaches them. */
  private readonly hidden: Set<string>;

  constructor(setup: BrokerSetup) {
    this.setup = setup;
    this.hidden = new Set(["/proc", setup.stateFolder, setup.audit].filter((path) => path !== undefined));
  }

  hide(paths: string[]): void {
    for (const path of paths) this.hidden.add(path);
  }

  /** The path with every link resolved, if the plugin may use it. */
  resolve(plugin: Principal, path: string, purpose: Purpose): string {
    const mode = purpose === "write" ? "write" : "read";
    const { grant } = plugin;
    const wanted = resolve(this.setup.folder, path);
    const use = { capability: "files", action: mode, target: wanted } as const;
    const tried = `${mode} ${cut(path)}`;
    const folders = mode === "write" ? grant.write : [...grant.read, ...grant.write];
    const realFolders = folders.flatMap((folder) => realPath(folder) ?? []);
    // This much is decided without a look at the path itself, so a denial cannot tell whether it exists.
    if (![...folders, ...realFolders].some((folder) => isWithin(folder, wanted))) {
      throw plugin.deny(
        use,
        tried,
        plugin.remedy({ [mode]: [{ name: purpose === "list" ? wanted : dirname(wanted) }] }),
      );
    }
    const real = realPath(wanted);
    if (!real || !realFolders.some((folder) => isWithin(folder, real))) {
      throw plugin.deny(use, `${tried}, which leads out of the granted folder`);
    }
    if (!staysIn(this.setup.confine, real)) throw plugin.deny(use, `${tried}, which is outside the working folder`);
    if (this.isOffLimits(plugin, real, mode) || (mode === "write" && isGrantFile(wanted))) {
      throw plugin.deny(use, `${tried}, which no grant can reach`);
    }
    if (mode === "write" && this.setup.readOnly) throw plugin.deny(use, `${tried} while nothing may be changed`);
    const stats = onDisk(tried, () => lstatSync(real, { throwIfNoEntry: false }));
    if (stats && !stats.isFile() && !stats.isDirectory())
      throw new Refused("invalid", `${cut(path)} is not a regular file.`);
    if (mode === "write" && stats?.isFile() && stats.nlink > 1) {
      throw plugin.deny(use, `${tried}, which has a second name that may lie outside the granted folder`);
    }
    plugin.allow({ ...use, target: real });
    return real;
  }

  private isOffLimits({ grant }: Principal, real: string, mode: "read" | "write"): boolean {
    const paths = [...this.hidden];
    if (mode === "write") {
      if (isGrantFile(real)) return true;
      paths.push(...this.setup.protectedPaths, cacheFolder(), libraryFolder(), packagePath("dist"));
      if (grant.file) paths.push(grant.file);
    }
    // Some file systems ignore letter case.
    const lower = real.toLowerCase();
    return paths.some((path) => isWithin((realPath(resolve(path)) ?? resolve(path)).toLowerCase(), lower));
  }
}

/** Also one that does not exist yet, or belongs to another pipeline. */
function isGrantFile(path: string): boolean {
  return basename(path).toLowerCase() === "grants.yaml";
}
