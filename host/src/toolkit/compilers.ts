// Compilers are many times the size of the host, and most who install it build nothing. So each is fetched on first use.
import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { copyFile, mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import manifest from "../../../package.json" with { type: "json" };
import { runError } from "../support/errors.ts";
import { failingAs } from "../support/files.ts";
import { cacheFolder, packagePath } from "../support/paths.ts";

/** The version of each, by its npm package. */
export const COMPILERS = { assemblyscript: manifest.devDependencies.assemblyscript };

export type Compiler = keyof typeof COMPILERS;

/** Where its package is or will be: beside Sluiceway if the very version is installed there, or else in the cache. */
export function compilerFolder(name: Compiler): string {
  const installed = (createRequire(packagePath("package.json")).resolve.paths(name) ?? [])
    .map((modules) => join(modules, name))
    .find((folder) => versionIn(folder) === COMPILERS[name]);
  return installed ?? join(cachedProject(name), "node_modules", name);
}

/** The compiler's folder, once it is there. */
export async function requireCompiler(name: Compiler, onOutput?: (line: string) => void): Promise<string> {
  const folder = compilerFolder(name);
  if (versionIn(folder)) return folder;
  onOutput?.(`Fetching ${name} ${COMPILERS[name]} with npm. This happens once.`);
  const project = cachedProject(name);
  await failingAs("keep the compiler", project, async () => {
    await mkdir(dirname(project), { recursive: true, mode: 0o700 });
    // It appears whole or not at all, and of two builds that fetch at once the first wins.
    const partial = await mkdtemp(`${project}.`);
    try {
      await install(name, partial);
      if (!versionIn(folder)) await rm(project, { recursive: true, force: true });
      await rename(partial, project).catch((error) => versionIn(folder) ?? Promise.reject(error));
    } finally {
      await rm(partial, { recursive: true, force: true });
    }
  });
  return folder;
}

/** The lock file has each package's hash, and no package's script runs. */
async function install(name: Compiler, project: string): Promise<void> {
  await copyFile(packagePath("dist/compilers", name, "package.json"), join(project, "package.json"));
  await copyFile(packagePath("dist/compilers", name, "lock.json"), join(project, "package-lock.json"));
  const flags = ["--prefix=.", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline", "--loglevel=error"];
  try {
    // On Windows npm is a script, which only a shell starts.
    await promisify(execFile)("npm", ["ci", ...flags], { cwd: project, shell: process.platform === "win32" });
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: string };
    const advice = `Run \`sluiceway fetch\` while your registry can be reached, or install ${name}@${COMPILERS[name]} beside Sluiceway.`;
    const detail = (stderr || message).trim().split("\n").slice(0, 4).join("\n");
    throw runError("compiler-unavailable", `npm could not fetch the compiler. ${advice}`, { detail });
  }
}

function cachedProject(name: Compiler): string {
  return resolve(cacheFolder(), "compilers", `${name}-${COMPILERS[name]}`);
}

function versionIn(folder: string): string | undefined {
  const file = join(folder, "package.json");
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")).version : undefined;
}
