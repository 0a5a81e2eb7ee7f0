import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { createReadStream, existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type * as Library from "../../host/src/index.ts";
import { cacheFolder, packagePath } from "../../host/src/support/paths.ts";
import { type CommandOptions, command, type Finished } from "./process.ts";
import type { Comparison, Figure, Target, Timing } from "./results.ts";
import { writeRides } from "./rides.ts";

export interface Case {
  title: string;
  run(bench: Bench): Promise<void>;
}

export function defineCase(definition: Case): Case {
  return definition;
}

export interface Contest {
  name: string;
  rows?: number;
  /** Set in a sweep. */
  size?: string;
  /** Each does the whole job once. It may give `{ seconds }` to time itself, and `{ peakMiB }`. */
  contenders: Record<string, () => unknown>;
  /** Runs off the clock before each turn, as to remove the last output. */
  prepare?(contender: string): unknown;
  /** Throws unless the contenders' last outputs agree. */
  check(): unknown;
  targets?: Target[];
  /** For a job so short or so long that the run's number of rounds does not suit it. */
  rounds?: number;
}

export interface BenchOptions {
  /** Scratch space on a memory file system. */
  folder: string;
  /** Where generated inputs are shared between the cases of a run. */
  inputs: string;
  scale: number;
  rounds: number;
  /** A pattern for the shapes or steps to take, in the cases that have many. */
  only: string;
}

/** What a case measures with. */
export class Bench {
  readonly folder: string;
  readonly rounds: number;
  readonly comparisons: Comparison[] = [];
  readonly figures: Figure[] = [];
  readonly command = command;

  constructor(private readonly options: BenchOptions) {
    this.folder = options.folder;
    this.rounds = options.rounds;
  }

  chosen<Subject extends { name: string }>(subjects: Subject[]): Subject[] {
    return subjects.filter(({ name }) => new RegExp(this.options.only, "i").test(name));
  }

  scaled(rows: number): number {
    return Math.max(1, Math.round(rows * this.options.scale));
  }

  /** The path of a generated input, which `make` writes the first time that the run needs it. */
  async input(name: string, make: (path: string) => unknown): Promise<string> {
    const path = join(this.options.inputs, name);
    if (!existsSync(path)) {
      const draft = join(this.options.inputs, `draft-${name}`);
      await make(draft);
      renameSync(draft, path);
    }
    return path;
  }

  rides(rows: number): Promise<string> {
    return this.input(`rides-${rows}.csv`, (path) => writeRides(path, rows));
  }

  /** Saves a pipeline in the scratch folder, and gives its path. */
  pipeline(name: string, steps: Library.PipelineObject["steps"]): string {
    const path = join(this.folder, `${name}.yaml`);
    writeFileSync(path, JSON.stringify({ steps }, null, 2));
    return path;
  }

  /** The built package, as users import it. */
  library(): Promise<typeof Library> {
    return import(packagePath("dist/index.js"));
  }

  sluiceway(args: string[], options?: CommandOptions): Promise<Finished> {
    return command(process.execPath, [packagePath("dist/cli.cjs"), ...args], options);
  }

  /** Runs SQL in a process of its own, on all cores. */
  duckdb(sql: string): Promise<Finished> {
    return command(process.execPath, [packagePath("bench/peers/duckdb.mjs"), sql]);
  }

  /** The path of a Python that has `requirements`, in an environment of its own that later runs use again. */
  async python(...requirements: string[]): Promise<string> {
    const environment = join(cacheFolder(), "bench", requirements[0].replace(/\W+/g, "-"));
    const python = join(environment, "bin", "python");
    mkdirSync(environment, { recursive: true });
    if (!existsSync(python)) await command("python3", ["-m", "venv", environment]);
    await command(python, ["-m", "pip", "install", "--quiet", ...requirements]);
    return python;
  }

  /** Throws unless the files have the same bytes. */
  async sameFiles(first: string, ...others: string[]): Promise<void> {
    const expected = await digest(first);
    for (const other of others) assert.equal(await digest(other), expected, `${other} differs from ${first}`);
  }

  /** One round to warm up, then timed rounds in which the contenders take turns, so that noise falls on all. */
  async compare(contest: Contest): Promise<Record<string, Timing>> {
    const { name, rows, contenders, targets = [], size, rounds = this.rounds } = contest;
    const names = Object.keys(contenders);
    const timings = Object.fromEntries(names.map((each): [string, Timing] => [each, { seconds: 0, samples: [] }]));
    for (let round = 0; round <= rounds; round++) {
      for (const contender of round % 2 === 0 ? names : names.toReversed()) {
        await contest.prepare?.(contender);
        const start = performance.now();
        const own = (await contenders[contender]()) as Partial<Finished> | undefined;
        const seconds = own?.seconds ?? (performance.now() - start) / 1000;
        const timing = timings[contender];
        if (round > 0) timing.samples.push(seconds);
        if (own?.peakMiB) timing.peakMiB = Math.max(timing.peakMiB ?? 0, own.peakMiB);
      }
    }
    await contest.check();
    for (const timing of Object.values(timings)) timing.seconds = quantile(timing.samples, 0.5);
    this.comparisons.push({ name, rows, size, timings, targets });
    return timings;
  }

  figure(figure: Figure): void {
    this.figures.push(figure);
  }
}

export function quantile(samples: number[], fraction: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const position = (sorted.length - 1) * fraction;
  return (sorted[Math.floor(position)] + sorted[Math.ceil(position)]) / 2;
}

async function digest(path: string): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(path, { highWaterMark: 2 ** 20 }), hash);
  return hash.digest("hex");
}
