// The stored state of a run. Each file is replaced whole, so a crash leaves the old one or the new one.
//
//   run.json            the format's version, the run's name and what it was started with
//   followed.json       with --follow: the first file of each folder, and the files set aside
//   run/litter          the hidden files that outputs grow in, a JSON string a line
//   run/N.checkpoint    the last checkpoint of track N, as MessagePack
//   run/*               rows that wait for a later track or for the end of their file
import { existsSync } from "node:fs";
import { appendFile, mkdir, open, readFile, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pack } from "msgpackr/pack";
import { unpack } from "msgpackr/unpack";
import type { StepReport } from "../../capabilities/hub/step-facts.ts";
import type { ActorState } from "../../steps/step.ts";
import { runError, usageError } from "../../support/errors.ts";
import { failingAs, shownPath, syncFolder, writeFully } from "../../support/files.ts";
import { newRunName } from "../run/execution.ts";
import type { Snapshots } from "../run/runner.ts";
import type { Tally } from "../worker/outlet.ts";
import { difference, type Fingerprint, pluginEntry } from "./fingerprint.ts";

const STATE_FORMAT = 1;
const BLANK = Buffer.from(JSON.stringify({ format: STATE_FORMAT }));

export interface Checkpoint {
  number: number;
  /** Every row has gone through the track. */
  done: boolean;
  snapshots: Snapshots;
  tallies: Record<string, Tally>;
  reports: Record<string, StepReport>;
}

interface RunRecord {
  format: number;
  run: string;
  fingerprint: Fingerprint;
  complete?: boolean;
}

export interface JournalOptions {
  /** A later process may resume from it. */
  lasting: boolean;
  /** Doing the whole run again would deliver nothing twice. */
  repeatable: boolean;
  /** Plugins that were swapped while the run went on. */
  swapped: readonly string[];
}

export class Journal {
  private readonly tracks: TrackJournal[] = [];

  private constructor(
    private readonly folder: string,
    private readonly record: RunRecord,
    private readonly lasting: boolean,
    readonly resumed: boolean,
  ) {}

  /**
   * Goes on with the stored run, or begins one. A complete run is begun anew only if something has
   * changed or it is `repeatable`: else a crash just after its end would deliver every row twice.
   */
  static async open(folder: string, fingerprint: Fingerprint, options: JournalOptions): Promise<Journal> {
    const stored = await readRecord(folder);
    if (stored && options.swapped.length > 0) {
      for (const use of options.swapped) stored.fingerprint[pluginEntry(use)] = fingerprint[pluginEntry(use)];
      await replaceFile(join(folder, "run.json"), Buffer.from(JSON.stringify(stored)));
    }
    const changed = stored && difference(stored.fingerprint, fingerprint);
    if (stored && !stored.complete && changed) {
      throw usageError(
        "state-mismatch",
        `${changed} since this state was saved. Undo that to resume, or start over with --reset.`,
        { file: shownPath(folder) },
      );
    }
    if (stored && !changed && !(stored.complete && options.repeatable))
      return new Journal(folder, stored, options.lasting, true);
    if (stored) await resetState(folder);
    const record = { format: STATE_FORMAT, run: newRunName(), fingerprint };
    await failingAs("keep the run's state", shownPath(folder), () =>
      mkdir(join(folder, "run"), { recursive: true, mode: 0o700 }),
    );
    await replaceFile(join(folder, "run.json"), Buffer.from(JSON.stringify(record)));
    return new Journal(folder, record, options.lasting, false);
  }

  get run(): string {
    return this.record.run;
  }

  get wasComplete(): boolean {
    return this.record.complete === true;
  }

  async track(number: number): Promise<TrackJournal> {
    const folder = join(this.folder, "run");
    const path = join(folder, `${number}.checkpoint`);
    const last = await readStored(path, (bytes) => unpack(bytes) as Checkpoint);
    const litter = (file: string): Promise<void> =>
      failingAs("keep the run's state", shownPath(folder), () =>
        appendFile(join(folder, "litter"), `${JSON.stringify(file)}\n`),
      );
    this.tracks[number] = new TrackJournal(
      path,
      { folder, checkpoint: last?.number ?? 0, lasting: this.lasting, onlyNew: false, litter },
      last,
    );
    return this.tracks[number];
  }

  /** An endless run that was stopped is never complete. */
  async complete(): Promise<void> {
    if (!this.tracks.every((track) => track.last?.done)) return;
    await replaceFile(join(this.folder, "run.json"), Buffer.from(JSON.stringify({ ...this.record, complete: true })));
  }
}

export class TrackJournal {
  constructor(
    private readonly path: string,
    readonly state: ActorState,
    public last?: Checkpoint,
  ) {}

  get next(): number {
    return (this.last?.number ?? 0) + 1;
  }

  async record(checkpoint: Omit<Checkpoint, "number">): Promise<void> {
    const next = { ...checkpoint, number: this.next };
    // The library reuses its buffer, and another track may pack while this one is being written.
    await replaceFile(this.path, Buffer.from(pack(next)));
    this.last = next;
  }
}

/** Marks the folder as a run's own. Its `run` is cleared from time to time, so that must not be someone else's. */
export async function claimFolder(folder: string): Promise<void> {
  const path = join(folder, "run.json");
  const text = await readStored(path, String);
  if (text === undefined ? existsSync(join(folder, "run")) : !/^\{"format":\d/.test(text)) {
    const message = "this folder has a `run` or `run.json` that no run made. Give --state a new or empty folder.";
    throw usageError("state-foreign", message, { file: shownPath(folder) });
  }
  if (text === undefined) await replaceFile(path, BLANK);
}

/** Forgets the run in a claimed folder. Plugins' caches stay. */
export function resetState(folder: string): Promise<void> {
  return failingAs("clear the state", shownPath(folder), async () => {
    await replaceFile(join(folder, "run.json"), BLANK);
    const litter = await readStored(join(folder, "run", "litter"), (bytes) =>
      bytes
        .toString()
        .split("\n")
        .slice(0, -1)
        .map((line): string => JSON.parse(line)),
    );
    for (const path of litter ?? []) await rm(path, { force: true });
    for (const name of ["run", "followed.json"]) await rm(join(folder, name), { recursive: true, force: true });
  });
}

async function readRecord(folder: string): Promise<RunRecord | undefined> {
  const record = await readStored(join(folder, "run.json"), (bytes) => JSON.parse(bytes.toString()) as RunRecord);
  if (record && record.format !== STATE_FORMAT) {
    throw usageError(
      "state-format",
      `this state has format ${record.format}, and this release reads ${STATE_FORMAT}. Use the release that wrote it, or a later one.`,
      { file: shownPath(folder) },
    );
  }
  return record?.run ? record : undefined;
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

export function replaceFile(path: string, bytes: Uint8Array): Promise<void> {
  return failingAs("keep the run's state", shownPath(path), async () => {
    const file = await open(`${path}.new`, "w", 0o600);
    try {
      await writeFully(file, bytes, 0);
      await file.datasync();
    } finally {
      await file.close();
    }
    await rename(`${path}.new`, path);
    await syncFolder(dirname(path));
  });
}
