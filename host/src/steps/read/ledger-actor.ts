import { setTimeout as sleep } from "node:timers/promises";
import type { Actor, ActorContext, ActorState } from "../../step-api/actor.ts";
import type { Emitter } from "../../step-api/payload.ts";
import { readRange } from "../../store/ranges.ts";
import type { StoredObject } from "../../store/store.ts";
import { shownPath } from "../../support/files.ts";
import { Increments } from "./increments.ts";
import type { Input } from "./input.ts";
import { type Entry, Ledger, type Match } from "./ledger.ts";
import { adopt, type StampedFile } from "./ledger-upgrade.ts";
import type { Reader, Reading, Table } from "./reader.ts";
import type { FolderWatch, Look } from "./watch.ts";
import { hasWriter, isFinished } from "./writers.ts";

const POLL = 200;

export interface LedgerSnapshot {
  ledger?: Entry[];
  /** From version 1 of the state, which knew files by their stamps. */
  stamped?: StampedFile[];
}

interface LedgerReading extends Reading {
  reader: Reader;
  /** Set when the run follows a folder, whose files then take the place of `tables`. */
  watch?: FolderWatch;
  /** Milliseconds after which a last line with no line end counts as whole. */
  stall: number;
  warn(message: string): void;
}

/** Reads only what no earlier run, and no earlier look at a followed folder, has delivered. */
export class LedgerActor implements Actor {
  private readonly ledger: Ledger;
  private readonly increments: Increments;
  private stamped?: StampedFile[];
  /** Followed files whose last line waits for its end, with their stamps then. */
  private readonly unended = new Map<string, string>();

  constructor(
    private readonly job: LedgerReading,
    private readonly context: ActorContext & { state: ActorState },
  ) {
    const { ledger, stamped } = (context.state.saved ?? context.state.previous ?? {}) as LedgerSnapshot;
    this.ledger = new Ledger(ledger);
    this.stamped = stamped ?? undefined;
    this.increments = new Increments(job, this.ledger, context);
  }

  finish(emitter: Emitter<Promise<void>>, safePoint: () => Promise<void>): Promise<void> {
    return this.job.watch ? this.follow(this.job.watch, emitter, safePoint) : this.readTables(emitter, safePoint);
  }

  async snapshot(): Promise<LedgerSnapshot> {
    await this.increments.checkpoint();
    return { ledger: this.ledger.snapshot(), stamped: this.stamped };
  }

  close(): Promise<void> {
    return this.increments.close();
  }

  private async readTables(emitter: Emitter<Promise<void>>, safePoint: () => Promise<void>): Promise<void> {
    const { tables, warn } = this.job;
    const inputs = tables.map(({ input }) => input);
    // A stream is known by its content too, for which it must be read twice.
    for (const input of inputs) if (input.isStream) await input.seekable(this.context.scratch);
    const present = inputs.map(({ file }) => file);
    await this.upgrade(present);
    const unchanged = inputs.map(({ file }) => this.ledger.unchanged(file));
    const matches = await this.match(
      inputs.filter((_, at) => !unchanged[at]),
      present,
    );
    const total = inputs.reduce((sum, { size }) => sum + size, 0) || undefined;
    let before = 0;
    for (const [at, table] of tables.entries()) {
      const { input } = table;
      const entry = unchanged[at];
      if (entry) await this.increments.resend(table, entry, emitter);
      else {
        const open = await this.mayGrow(table);
        const progress = (done: number): void => this.context.progress(before + done, total);
        if (!(await this.increments.send({ table, match: matches.get(input), open, safePoint, progress }, emitter)))
          warn(`The last line of ${input.name} is still being written, so it is left for the next run.`);
      }
      before += input.size;
      this.context.progress(before, total);
      await safePoint();
    }
  }

  /** Waits, if a last line has no line end, until it is known whether its writer has more. */
  private async mayGrow({ input, text }: Table): Promise<boolean> {
    const { local } = input.file;
    const { stall, warn } = this.job;
    if (!local || input.zipped || isFinished(local, stall)) return false;
    if (hasWriter(local)) return true;
    const last = await readRange(input.file, Math.max(0, local.size - 2), 2);
    if (!text || /^$|[\r\n]\0?$|[\]}]$/.test(Buffer.from(last).toString("latin1"))) return false;
    warn(`${input.name} has no line end after its last line. Waiting up to ${stall / 1000} s in case more is written.`);
    const { signal, stopping } = this.context;
    while (!isFinished(local, stall)) {
      if (input.hasChanged() || hasWriter(local) || stopping.aborted) return true;
      await sleep(POLL, undefined, { signal });
    }
    return input.hasChanged();
  }

  /** Checkpoints fall between files, so one that fails leaves no rows behind. */
  private async follow(
    watch: FolderWatch,
    emitter: Emitter<Promise<void>>,
    safePoint: () => Promise<void>,
  ): Promise<void> {
    const { reader, warn } = this.job;
    /** When catching up: the files that were there at the start, and have not been read since. */
    let awaited: Set<string> | undefined;
    for (; ; await watch.pause(this.context.signal)) {
      const look = await watch.look();
      // A stop that came during the pause must not wait for a file that came after it.
      await safePoint();
      await this.upgrade(look.present);
      const files = look.ready.filter((file) => this.isDue(file, watch));
      const inputs = files.map((file) => reader.input(file));
      const matches = await this.match(inputs, look.present);
      for (const [at, file] of files.entries()) {
        const open = !inputs[at].zipped && !watch.isFinished(file);
        const table = await reader.probe(file);
        if (await this.increments.send({ table, match: matches.get(inputs[at]), open }, emitter))
          this.unended.delete(file.path);
        else this.unended.set(file.path, file.version);
        await safePoint();
      }
      await safePoint();
      if (!this.context.catchUp) continue;
      awaited = new Set(this.unread(look).flatMap(({ path }) => (awaited?.has(path) === false ? [] : path)));
      if (awaited.size > 0) continue;
      for (const { name } of look.present.filter(({ path }) => this.unended.has(path)))
        warn(`The last line of ${name} is still being written, so it is left for the next run.`);
      return;
    }
  }

  private isDue(file: StoredObject, watch: FolderWatch): boolean {
    if (this.ledger.unchanged(file)) return false;
    return this.unended.get(file.path) !== file.version || watch.isFinished(file);
  }

  /** What is worth waiting for. A writer that holds its file open may never end its line. */
  private unread({ ready, settling }: Look): StoredObject[] {
    const stalled = ready.filter(({ path, local }) => this.unended.has(path) && !(local && hasWriter(local)));
    return [...settling.filter((file) => !this.ledger.unchanged(file)), ...stalled];
  }

  private async match(inputs: Input[], present: StoredObject[]): Promise<Map<Input, Match>> {
    const matches = inputs.length === 0 ? new Map<Input, Match>() : await this.ledger.match(inputs, present);
    for (const [{ name }, { copyOf }] of matches)
      if (copyOf) this.job.warn(`${name} begins with the delivered rows of ${shownPath(copyOf)}, which are left out.`);
    return matches;
  }

  private async upgrade(present: StoredObject[]): Promise<void> {
    if (!this.stamped) return;
    const { reader, tables } = this.job;
    const probed = new Map(tables.map((table) => [table.input.file, table]));
    const entries = await adopt(this.stamped, present, async (file) => probed.get(file) ?? reader.probe(file));
    const resumed = this.context.state.saved !== undefined;
    for (const entry of entries) this.ledger.put({ ...entry, sentBy: resumed ? this.context.name : undefined });
    this.stamped = undefined;
  }
}
