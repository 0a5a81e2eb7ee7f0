// Sends what is new in one file after another, and keeps the ledger in step with what was sent.

import type { ActorContext, ActorState } from "../../step-api/actor.ts";
import { type Emitter, isBatch } from "../../step-api/payload.ts";
import { runError } from "../../support/errors.ts";
import type { Resume } from "./chunks.ts";
import type { Input } from "./input.ts";
import { type Entry, entryOf, type Ledger, type Match } from "./ledger.ts";
import { Prefix } from "./prefix.ts";
import { isFinal, type Range, type Reading, send, type Table } from "./reader.ts";
import { hasSampled, type Samples, sampleBytes, sampleRow } from "./samples.ts";

const [LF, CR] = [0x0a, 0x0d];
const WAY_OUT =
  "Undo the change and put new rows at the end or in a new file, or read it all again with --allow-repeats.";

export interface Increment {
  table: Table;
  match?: Match;
  /** Its writer may not be done, so a last record that has not ended stays unread. */
  open: boolean;
  /** Called wherever a checkpoint may fall inside the file. */
  safePoint?(): Promise<void>;
  progress?(bytes: number): void;
}

export class Increments {
  /** The file that a checkpoint would fall inside. */
  private current?: { table: Table; prefix: Prefix; entry?: Entry };

  constructor(
    private readonly job: Omit<Reading, "tables">,
    private readonly ledger: Ledger,
    private readonly context: ActorContext & { state: ActorState },
  ) {}

  /** Resolves to whether all of the file is delivered. */
  async send(increment: Increment, emitter: Emitter<Promise<void>>): Promise<boolean> {
    const { table, match } = increment;
    const { input, start } = table;
    if (match) await this.resend(table, match.entry, emitter);
    const earlier = match ? undefined : this.ledger.at(input.file.path);
    if (earlier && !this.context.state.allowRepeats) {
      const { samples } = earlier;
      if (!samples || (start !== undefined && (await hasSampled(input, start, samples)))) throw edited(input);
    }
    return start === undefined ? this.sendWhole(increment, earlier, emitter) : this.sendRest(increment, start, emitter);
  }

  /** Gives the delivered part of a file once more, to the steps that want everything. */
  async resend(table: Table, entry: Entry, emitter: Emitter<Promise<void>>): Promise<void> {
    const { name, state } = this.context;
    if (!state.resending || entry.sentBy === name) return;
    await state.resending(true);
    for await (const [payload] of this.payloads(table, table.start === undefined ? {} : { end: entry.length }))
      await send(payload, emitter);
    await state.resending(false);
    entry.sentBy = name;
  }

  /** Enters how far the file in hand has come. Nothing may be in flight. */
  async checkpoint(): Promise<void> {
    const { current } = this;
    if (!current) return;
    const resume = this.job.pass.position() as Resume;
    await current.prefix.extend(resume.position, true);
    current.table.input.assertUnchanged();
    current.entry = this.enter(current.table, current.prefix, { resume }, current.entry);
  }

  async close(): Promise<void> {
    await this.current?.prefix.close();
  }

  /** A file that is read in one piece has no checkpoint inside, so that one which fails can be mended. */
  private async sendWhole(
    { table, match, progress }: Increment,
    earlier: Entry | undefined,
    emitter: Emitter<Promise<void>>,
  ): Promise<boolean> {
    const { input } = table;
    const prefix = await (match?.prefix ?? new Prefix(input)).extend(Number.POSITIVE_INFINITY);
    const same = match?.entry.length === prefix.length ? match.entry : undefined;
    if (match && !same && !this.context.state.allowRepeats) throw edited(input);
    let samples: Samples | undefined = same?.samples;
    if (!same || same.resume) {
      for await (const [payload, done] of this.payloads(table, { resume: same?.resume })) {
        if (!same && !samples && isBatch(payload) && payload.rows > 0) {
          samples = { row: sampleRow(payload) };
          if (samples.row === earlier?.samples?.row && !this.context.state.allowRepeats) throw edited(input);
        }
        await send(payload, emitter);
        progress?.(done);
      }
      if (!same && !table.streams) samples ??= {};
    }
    input.assertUnchanged();
    this.enter(table, prefix, { samples, stamp: stampOf(input) }, match?.entry);
    return true;
  }

  private async sendRest(increment: Increment, start: number, emitter: Emitter<Promise<void>>): Promise<boolean> {
    const { table, match, open, safePoint, progress } = increment;
    const { input } = table;
    const prefix = match?.prefix ?? new Prefix(input);
    // A file that may grow meanwhile is read up to a fixed end, and its bytes are compared afterwards.
    const whole = open ? await prefix.copy().extend(Number.POSITIVE_INFINITY) : undefined;
    const resume = match && prefix.length > start ? await this.resumeOf(table, match) : undefined;
    const current = { table, prefix, entry: match?.entry };
    this.current = current;
    const isNew = resume !== null;
    for await (const [payload, done] of isNew ? this.payloads(table, { resume, end: whole?.length, open }) : []) {
      await send(payload, emitter);
      progress?.(done);
      if (!open && !isFinal(payload)) await safePoint?.();
    }
    let reached: Resume | undefined;
    if (whole && isNew) {
      await this.context.drain();
      reached = this.job.pass.position() as Resume;
      if (reached.position === whole.length) reached = undefined;
    }
    await prefix.extend(reached?.position ?? whole?.length ?? Number.POSITIVE_INFINITY);
    if (!whole) input.assertUnchanged();
    else if (input.hasChanged() && (await new Prefix(input).extend(whole.length)).digest !== whole.digest)
      input.assertUnchanged();
    this.current = undefined;
    this.enter(table, prefix, reached ? { resume: reached } : { stamp: stampOf(input) }, current.entry);
    return !reached;
  }

  /** Where the records after the delivered ones begin; null if there are none. */
  private async resumeOf({ input, text }: Table, { entry, prefix }: Match): Promise<Resume | null> {
    const next = await prefix.copy().extend(prefix.length + 2);
    const added = [...next.tail.subarray(next.tail.length - (next.length - prefix.length))];
    if (added.length === 0) return null;
    if (entry.resume) return entry.resume as Resume;
    const last = prefix.tail.at(-1);
    // The line end of a last line that had none is not an empty row.
    let ending = 0;
    if (text && last !== LF) {
      if (last !== CR && added[ending] === CR) ending++;
      if (added[ending] === LF) ending++;
      if (last !== CR && ending === 0 && !this.context.state.allowRepeats) throw continued(input, prefix.lineFeeds + 1);
    }
    const position = prefix.length + ending;
    return { position, offset: position, line: prefix.lineFeeds + 1 + Number(ending > 0) };
  }

  private enter({ input, start }: Table, prefix: Prefix, facts: Partial<Entry>, replaced?: Entry): Entry {
    const samples = start === undefined ? undefined : sampleBytes(prefix, start);
    const entry = entryOf(input, prefix, { samples, sentBy: this.context.name, ...facts });
    this.ledger.put(entry, replaced);
    return entry;
  }

  private payloads(table: Table, range: Range): ReturnType<Reading["pass"]["payloads"]> {
    return this.job.pass.payloads(table, this.job.alignmentOf(table), this.context, range);
  }
}

function stampOf({ file }: Input): string | undefined {
  return file.stream ? undefined : file.version;
}

function edited({ name }: Input): Error {
  const message = `rows of this file were delivered, and then that part of it changed, so reading it would repeat them. ${WAY_OUT}`;
  return runError("input-edited", message, { file: name });
}

function continued({ name }: Input, line: number): Error {
  const message =
    "this line had no line end when it was delivered, and its writer has added to it since. Correct the delivered row, and put the line end back after its old text. Raise `stall` for such a writer.";
  return runError("input-edited", message, { file: name, line });
}
