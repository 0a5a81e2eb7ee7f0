// The files of a state folder. Each is replaced whole, so a crash leaves the old one or the new one.
//
//   run.json            the format's version, the run's name, what it was started with and what earlier runs left
//   followed.json       with --follow: the first file of each folder, and the files set aside
//   run/litter          the hidden files that outputs grow in, a JSON string a line
//   run/N.checkpoint    the last checkpoint of track N, as MessagePack
//   run/*               rows that wait for a later track or for the end of their file

import { existsSync } from "node:fs";
import { appendFile, mkdir, readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { pack } from "msgpackr/pack";
import { unpack } from "msgpackr/unpack";
import type { StepReport } from "../../capabilities/broker/step-facts.ts";
import { runError, usageError } from "../../support/errors.ts";
import { failingAs, shownPath } from "../../support/files.ts";
import { replaceFile } from "../../support/replace-file.ts";
import type { Snapshots } from "../run/runner.ts";
import type { Tally } from "../worker/node-emitter.ts";
import type { Fingerprint } from "./fingerprint.ts";

export const STATE_FORMAT = 2;
const BLANK = Buffer.from(JSON.stringify({ format: STATE_FORMAT }));

export interface RunRecord {
  format: number;
  run: string;
  fingerprint: Fingerprint;
  follow: boolean;
  complete?: boolean;
  /** The first node of each track and the name of each actor, by node, so that an edit renumbers nothing. */
  tracks: string[];
  actors: Record<string, string>;
  /** What the runs before this one left; once it is complete, this one too. */
  history?: History;
}

export interface History {
  /** The last snapshot of each source's and sink's actor. */
  snapshots: Snapshots;
  /** The digest of each source whose rows were appended somewhere, and the sinks that appended them. */
  sources: Record<string, string>;
  sinks: string[];
}

export interface Checkpoint {
  number: number;
  /** Every row has gone through the track. */
  done: boolean;
  /** An endless track stopped here, and its sinks hold nothing back. */
  drained?: boolean;
  snapshots: Snapshots;
  tallies: Record<string, Tally>;
  reports: Record<string, StepReport>;
}

export interface StoredRun {
  record: RunRecord;
  /** By track. */
  checkpoints: Map<number, Checkpoint>;
}

export class StateStore {
  /** Where a run keeps what is of no use after it. */
  readonly runFolder: string;
  private readonly recordPath: string;

  constructor(readonly folder: string) {
    this.runFolder = join(folder, "run");
    this.recordPath = join(folder, "run.json");
  }

  /** Marks the folder as a run's own. Its `run` is cleared from time to time, so that must not be someone else's. */
  async claim(): Promise<void> {
    const text = await readStored(this.recordPath, String);
    if (text === undefined ? existsSync(this.runFolder) : !/^\{"format":\d/.test(text)) {
      const message = "this folder has a `run` or `run.json` that no run made. Give --state a new or empty folder.";
      throw usageError("state-foreign", message, { file: shownPath(this.folder) });
    }
    if (text === undefined) await writeStored(this.recordPath, BLANK);
  }

  async read(): Promise<StoredRun | undefined> {
    const record = await readStored(this.recordPath, (bytes): RunRecord => {
      const { history, ...rest } = JSON.parse(bytes.toString());
      return { ...rest, history: history && unpack(Buffer.from(history, "base64")) };
    });
    if (record && record.format > STATE_FORMAT) {
      throw usageError(
        "state-format",
        `this state has format ${record.format}, and this release reads up to ${STATE_FORMAT}. Use the release that wrote it, or a later one.`,
        { file: shownPath(this.folder) },
      );
    }
    if (!record?.run) return undefined;
    const checkpoints = new Map<number, Checkpoint>();
    for (const name of await this.files()) {
      const [, number] = /^(\d+)\.checkpoint$/.exec(name) ?? [];
      const checkpoint = number && (await readStored(join(this.runFolder, name), (bytes) => unpack(bytes)));
      if (checkpoint) checkpoints.set(Number(number), checkpoint);
    }
    return { record, checkpoints };
  }

  async writeRecord({ format: _, history, ...rest }: RunRecord): Promise<void> {
    const record = { format: STATE_FORMAT, ...rest, history: history && pack(history).toString("base64") };
    await writeStored(this.recordPath, Buffer.from(JSON.stringify(record)));
  }

  writeCheckpoint(track: number, checkpoint: Checkpoint): Promise<void> {
    // The library reuses its buffer, and another track may pack while this one is being written.
    return writeStored(join(this.runFolder, `${track}.checkpoint`), Buffer.from(pack(checkpoint)));
  }

  /** Removes a track's checkpoint, and then the files of the actors with these names. */
  forget(track: number, actors: string[]): Promise<void> {
    return this.keeping(async () => {
      const own = (await this.files()).filter((name) => actors.includes(name.split(".")[0]));
      for (const name of [`${track}.checkpoint`, ...own]) await rm(join(this.runFolder, name), { force: true });
    });
  }

  async makeRunFolder(): Promise<void> {
    await this.keeping(() => mkdir(this.runFolder, { recursive: true, mode: 0o700 }));
  }

  addTemporary(path: string): Promise<void> {
    return this.keeping(() => appendFile(join(this.runFolder, "litter"), `${JSON.stringify(path)}\n`));
  }

  /** Removes the checkpoints, the rows that wait and the outputs that never appeared. */
  clearRun(): Promise<void> {
    return failingAs("clear the state", shownPath(this.folder), async () => {
      const litter = await readStored(join(this.runFolder, "litter"), (bytes) =>
        bytes
          .toString()
          .split("\n")
          .slice(0, -1)
          .map((line): string => JSON.parse(line)),
      );
      for (const path of litter ?? []) await rm(path, { force: true });
      await rm(this.runFolder, { recursive: true, force: true });
    });
  }

  /** Forgets every run. Plugins' caches stay. */
  async reset(): Promise<void> {
    await writeStored(this.recordPath, BLANK);
    await this.clearRun();
    await this.keeping(() => rm(join(this.folder, "followed.json"), { force: true }));
  }

  private async files(): Promise<string[]> {
    return existsSync(this.runFolder) ? this.keeping(() => readdir(this.runFolder)) : [];
  }

  private keeping<Result>(work: () => Promise<Result>): Promise<Result> {
    return failingAs("keep the run's state", shownPath(this.folder), work);
  }
}

export async function readStored<Stored>(path: string, decode: (bytes: Buffer) => Stored): Promise<Stored | undefined> {
  const bytes = await failingAs("read the run's state", shownPath(path), () =>
    readFile(path).catch((error: NodeJS.ErrnoException) =>
      error.code === "ENOENT" ? undefined : Promise.reject(error),
    ),
  );
  try {
    return bytes && decode(bytes);
  } catch {
    throw runError("state-damaged", "this file is damaged. Start over with --reset.", { file: shownPath(path) });
  }
}

export function writeStored(path: string, bytes: Uint8Array): Promise<void> {
  return failingAs("keep the run's state", shownPath(path), () =>
    replaceFile(path, bytes, { mode: 0o600, soleWriter: true }),
  );
}
