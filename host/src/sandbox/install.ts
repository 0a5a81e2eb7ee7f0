// Gets a plugin into the library from a file or an npm package. Nothing of the package's ever runs.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { gunzipSync } from "node:zlib";
import type { Manifest } from "../contract/documents.ts";
import { SluicewayError, usageError } from "../support/errors.ts";
import { FILES, readWasmFile } from "./component.ts";
import { addInstalled, type Installed } from "./library.ts";

const LARGEST_PACKAGE_MIB = 256;
const BLOCK = 512;
// A name in the registry, with a version, range or tag. npm would build a git repository or a folder, which runs scripts.
const REGISTRY_PACKAGE = /^(@[a-z0-9][\w.-]*\/)?[a-z0-9][\w.-]*(@[\w^~<>=*][\w.^~<>=*|+ -]*)?$/i;

/**
 * `source` is a .wasm file, a folder with a plugin.wasm, an npm tarball or a package in the registry.
 * `describe` loads the component at a path in the sandbox, so only a working plugin is installed.
 */
export async function installPlugin(source: string, describe: (path: string) => Promise<Manifest>): Promise<Installed> {
  const scratch = await mkdtemp(join(tmpdir(), "sluiceway-install-"));
  try {
    const bytes = await fetchComponent(source, scratch);
    const copy = join(scratch, FILES.component);
    await writeFile(copy, bytes);
    const manifest = await describe(copy).catch((error) => {
      if (!(error instanceof SluicewayError)) throw error;
      throw usageError(error.code, error.problems[0].message.replaceAll(copy, source), { file: source });
    });
    return addInstalled(bytes, manifest);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function fetchComponent(source: string, scratch: string): Promise<Uint8Array> {
  if (source.endsWith(".wasm")) return readWasmFile(source);
  if (/\.(tgz|tar\.gz)$/.test(source)) return fromTarball(source, source);
  if (/^[./]/.test(source) || existsSync(source)) return readWasmFile(join(source, FILES.component));
  if (!REGISTRY_PACKAGE.test(source)) {
    const kinds = "a .wasm file, a plugin's folder, an npm tarball, or a package name such as @acme/geocode@1";
    throw usageError("bad-source", `"${source}" cannot be installed. Give ${kinds}.`);
  }
  try {
    await promisify(execFile)("npm", [
      "pack",
      "--ignore-scripts",
      "--loglevel=error",
      "--pack-destination",
      scratch,
      source,
    ]);
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: string };
    const detail = (stderr || message).trim().split("\n").slice(0, 4).join("\n");
    throw usageError("package-unavailable", `npm could not fetch "${source}". Check the name and your registry.`, {
      detail,
    });
  }
  return fromTarball(join(scratch, (await readdir(scratch))[0]), source);
}

/** Takes the one file out of the archive in memory, so that no path in it is ever written. */
async function fromTarball(path: string, file: string): Promise<Uint8Array> {
  let archive: Buffer;
  try {
    archive = gunzipSync(await readFile(path), { maxOutputLength: LARGEST_PACKAGE_MIB << 20 });
  } catch (error) {
    const reason = (error as Error).message;
    throw usageError("bad-source", `This is not an npm tarball of at most ${LARGEST_PACKAGE_MIB} MiB (${reason}).`, {
      file,
    });
  }
  for (let at = 0; at + BLOCK <= archive.length; ) {
    const field = (start: number, length: number): string =>
      archive.toString("latin1", at + start, at + start + length).split("\0")[0];
    const [name, prefix, size] = [field(0, 100), field(345, 155), Number.parseInt(field(124, 12), 8)];
    if (!(size >= 0)) break;
    const [, ...inPackage] = name.split("/");
    if (prefix === "" && inPackage.join("/") === FILES.component)
      return archive.subarray(at + BLOCK, at + BLOCK + size);
    at += BLOCK + Math.ceil(size / BLOCK) * BLOCK;
  }
  throw usageError("bad-source", `This package has no ${FILES.component} beside its package.json.`, { file });
}
