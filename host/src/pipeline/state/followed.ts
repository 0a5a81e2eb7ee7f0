import { join } from "node:path";
import type { FirstFile, FollowMemory } from "../../step-api/step.ts";
import type { StoredObject } from "../../store/store.ts";
import { formatProblem, type Problem } from "../../support/errors.ts";
import { readStored, writeStored } from "./store.ts";

/** What a run knows of the folders that it follows, across restarts. */
export class Followed implements FollowMemory {
  /** The files at each step's last look. */
  private readonly seen = new Map<string, StoredObject[]>();
  private readonly proposed: Record<string, FirstFile> = {};
  /** Files that kept failing. Each is left where it is, and tried again once it changes or the run starts anew. */
  private readonly aside = new Map<string, { stamp: string; problem: Problem }>();

  private constructor(
    readonly path: string,
    /** By step. */
    private firsts: Record<string, FirstFile>,
  ) {}

  static async open(folder: string, afresh: boolean): Promise<Followed> {
    const path = join(folder, "followed.json");
    const firsts = afresh ? undefined : await readStored(path, (bytes) => JSON.parse(bytes.toString()).firsts);
    return new Followed(path, firsts ?? {});
  }

  /** Why the files that are still set aside failed. */
  get problems(): Problem[] {
    return [...this.seen.values()].flat().flatMap((file) => this.problemOf(file) ?? []);
  }

  admit(step: string, files: StoredObject[]): StoredObject[] {
    this.seen.set(step, files);
    return files.filter((file) => !this.problemOf(file));
  }

  recall(step: string): FirstFile | undefined {
    return Object.hasOwn(this.firsts, step) ? this.firsts[step] : undefined;
  }

  propose(step: string, first: FirstFile): void {
    this.proposed[step] = first;
  }

  /** The plan has proved right, so its columns hold from now on. */
  async begin(): Promise<void> {
    this.firsts = { ...this.proposed, ...this.firsts };
    await this.save();
  }

  /** The followed file that a message names. */
  find(name: string | undefined): StoredObject | undefined {
    return [...this.seen.values()].flat().find((file) => file.name === name);
  }

  async setAside({ path, version }: StoredObject, problem: Problem): Promise<void> {
    this.aside.set(path, { stamp: version, problem });
    await this.save();
  }

  private problemOf({ path, version }: StoredObject): Problem | undefined {
    const known = this.aside.get(path);
    return known?.stamp === version ? known.problem : undefined;
  }

  private save(): Promise<void> {
    const reasons = [...this.aside].map(([path, { problem }]) => [path, { reason: formatProblem(problem) }]);
    const stored = { setAside: Object.fromEntries(reasons), firsts: this.firsts };
    return writeStored(this.path, Buffer.from(`${JSON.stringify(stored, null, 2)}\n`));
  }
}
