// The files that the workbench itself lists, reads and writes. None is outside its folder.
import { createHash, randomUUID } from "node:crypto";
import { createReadStream, createWriteStream, existsSync, renameSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { glob } from "tinyglobby";
import { splitName } from "../../formats/file-names.ts";
import { SluicewayError, usageError } from "../../support/errors.ts";
import { failingAs } from "../../support/files.ts";
import { isMapping } from "../../support/plain.ts";
import { resolvePath, staysIn } from "../../support/reach.ts";
import { readTextFile, writeTextFile } from "../../support/yaml.ts";
import type { Draft, Listing } from "./api.ts";

const MOST_LISTED = 2000;
const LISTING = { deep: 4, followSymbolicLinks: false, ignore: ["**/node_modules/**", "**/target/**"] };
const YAML = /\.ya?ml$/i;
const GRANTS = "grants.yaml";

export class Folder {
  constructor(readonly root: string) {}

  /** What the library's calls take for a draft. */
  source({ file, text, params }: Draft) {
    this.pipelinePath(file);
    return [
      { file, text },
      { params, cwd: this.root },
    ] as const;
  }

  /** Where the paths in a pipeline start. */
  beside(file: string): string {
    return dirname(this.pipelinePath(file));
  }

  grantFile(file: string): string {
    return this.inside(join(this.beside(file), GRANTS));
  }

  async list(file: string): Promise<Listing> {
    const all = (await glob("**", { ...LISTING, cwd: this.root })).sort(shallowFirst).slice(0, MOST_LISTED);
    const start = this.beside(file);
    return {
      folder: basename(this.root),
      pipelines: all.filter((name) => YAML.test(name) && this.isPipeline(name)),
      files: all
        .filter((name) => !YAML.test(name))
        .map((name) => relative(start, join(this.root, name)).split(sep).join("/")),
    };
  }

  /** Null when there is no such file. Other YAML is refused, since it may hold secrets. */
  read(file: string): string | null {
    const path = this.pipelinePath(file);
    if (!existsSync(path)) return null;
    const text = readTextFile(path, "pipeline file");
    if (/^[\s{"]*(steps|params|description)"?\s*:/m.test(text) || !/^\s*[^#\s]/m.test(text)) return text;
    throw usageError("not-a-pipeline", `${file} has no "steps", so it is not a pipeline.`);
  }

  save(file: string, text: string, base: string | null): void {
    if (this.read(file) !== base)
      throw usageError("changed-on-disk", `${file} has changed on disk. Nothing was saved.`);
    writeTextFile(this.pipelinePath(file), text, "pipeline file");
  }

  /** Changes when the grant file does, or any file that a text in `values` names: a plugin, data or a property. */
  stamp(file: string, values: unknown): string {
    const start = this.beside(file);
    const hash = createHash("sha256");
    for (const name of new Set([GRANTS, ...textsIn(values)])) {
      const path = resolve(start, name);
      const stats = existsSync(path) && staysIn(this.root, path) ? statSync(path) : undefined;
      if (stats?.isFile()) hash.update(`${stats.size} ${stats.mtimeMs} ${stats.ino}\n`);
    }
    return hash.digest("hex");
  }

  /** Puts a dropped file beside the pipeline and gives its name there. It never replaces a file. */
  async receive(file: string, name: string, body: Readable): Promise<string> {
    const start = this.beside(file);
    if (!/^[^./\\\0][^/\\\0]*$/.test(name) || YAML.test(name))
      throw usageError("bad-name", `"${name}" cannot be added here. Drop a data file or a plugin.`);
    const part = join(start, `.${randomUUID()}.part`);
    const { stem, ending } = splitName(name);
    return failingAs("keep the file", name, async () => {
      await pipeline(body, createWriteStream(part, { flags: "wx" }));
      for (let copy = 1; ; copy++) {
        const free = copy === 1 ? name : `${stem}-${copy}${ending}`;
        const path = this.inside(join(start, free));
        if (!existsSync(path)) renameSync(part, path);
        else if (!(await sameBytes(part, path))) continue;
        return free;
      }
    }).finally(() => rm(part, { force: true }));
  }

  private pipelinePath(file: string): string {
    if (YAML.test(file) && basename(file).toLowerCase() !== GRANTS) return this.inside(file);
    throw usageError("not-a-pipeline", `A pipeline's name ends in .yaml, and is not ${GRANTS}.`);
  }

  private inside(path: string): string {
    return resolvePath({ folder: this.root, confine: this.root }, path);
  }

  private isPipeline(file: string): boolean {
    try {
      return this.read(file) !== null;
    } catch (error) {
      if (error instanceof SluicewayError) return false;
      throw error;
    }
  }
}

function shallowFirst(a: string, b: string): number {
  return a.split("/").length - b.split("/").length || (a < b ? -1 : 1);
}

function textsIn(value: unknown, depth = 8): string[] {
  if (typeof value === "string") return [value];
  if (depth === 0 || !(Array.isArray(value) || isMapping(value))) return [];
  return Object.values(value).flatMap((each) => textsIn(each, depth - 1));
}

async function sameBytes(a: string, b: string): Promise<boolean> {
  const digest = async (path: string): Promise<string> => {
    const hash = createHash("sha256");
    await pipeline(createReadStream(path), hash);
    return hash.digest("hex");
  };
  const other = statSync(b);
  return other.isFile() && statSync(a).size === other.size && (await digest(a)) === (await digest(b));
}
