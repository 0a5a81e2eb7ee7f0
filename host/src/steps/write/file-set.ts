import { join } from "node:path";
import type { ActorContext } from "../../step-api/actor.ts";
import { realPath } from "../../store/listing.ts";
import { type ByteStore, STANDARD, type Upload } from "../../store/store.ts";
import { runError } from "../../support/errors.ts";
import { shownPath } from "../../support/files.ts";
import type { Content } from "./content.ts";
import { Numbering, type Numbers } from "./numbering.ts";

const MOST_FILES = 10_000;
const MOST_OPEN_FILES = 64;

export interface Layout {
  store: ByteStore;
  /** The full path of the file for a key. */
  target(key: string): string;
  /** On endless input, a file is finished at this size or age, and the next gets the next number. */
  roll?: { bytes: number; milliseconds: number };
}

/** `stage` is a path in the state folder, when the run keeps checkpoints. */
export type OpenContent<Piece> = (
  output: Upload,
  file: string,
  stage?: string,
  saved?: number,
) => Content<Piece> | Promise<Content<Piece>>;

interface File<Piece> {
  key: string;
  target: string;
  token: string;
  since: number;
  /** The last checkpoint before its first row. */
  after: number;
  output: Upload;
  /** Absent in a finished file that a checkpoint brought back. */
  content?: Content<Piece>;
}

type SavedFile = Pick<File<never>, "key" | "target" | "token" | "since" | "after"> & {
  length: number;
  content?: number;
};

interface Saved {
  made: number;
  numbers: Numbers;
  growing: SavedFile[];
  finished: SavedFile[];
}

/** The files of one `write` step: one, or one for each partition and each roll. None shows before it is whole. */
export class FileSet<Piece> {
  private made = 0;
  private readonly growing = new Map<string, File<Piece>>();
  private finished: File<Piece>[] = [];
  private readonly recent = new Set<File<Piece>>();
  /** Files that a checkpoint may name, which must outlast a failure. */
  private readonly kept = new Set<File<Piece>>();
  private readonly numbering: Numbering;
  private checkpoint: number;

  constructor(
    private readonly layout: Layout,
    private readonly openContent: OpenContent<Piece>,
    private readonly context: ActorContext,
  ) {
    const { state } = context;
    this.checkpoint = state?.checkpoint ?? 0;
    this.numbering = new Numbering(layout.store, ((state?.saved ?? state?.previous) as Saved | undefined)?.numbers);
  }

  async resume(): Promise<this> {
    const saved = this.context.state?.saved as Saved | undefined;
    if (!saved) return this;
    this.made = saved.made;
    for (const file of saved.growing) this.growing.set(file.key, await this.open(file, file));
    for (const file of saved.finished)
      this.finished.push({ ...file, content: undefined, output: await this.output(file, file.length) });
    for (const file of this.all()) this.kept.add(file);
    if (this.layout.roll) await this.publish();
    return this;
  }

  has(key: string): boolean {
    return this.growing.has(key);
  }

  /** The files that are still to be published. */
  targets(): string[] {
    return this.all().map(({ target }) => target);
  }

  async file(key: string): Promise<Content<Piece>> {
    let file = this.growing.get(key);
    if (!file) {
      if (this.growing.size >= MOST_FILES)
        throw runError(
          "too-many-files",
          `it would write over ${MOST_FILES} files at once. Partition by a column with fewer values, or copy fewer files.`,
        );
      file = await this.open({
        key,
        target: await this.nextTarget(key),
        token: `${this.context.name}-${++this.made}`,
        since: Date.now(),
        after: this.checkpoint,
      });
      this.growing.set(key, file);
    }
    await this.using(file);
    return file.content as Content<Piece>;
  }

  async finish(): Promise<void> {
    for (const file of [...this.growing.values()]) await this.seal(file);
  }

  async snapshot(): Promise<Saved> {
    const growing: SavedFile[] = [];
    for (const file of [...this.growing.values()]) {
      await this.using(file);
      if (this.isDue(file)) await this.seal(file);
      else growing.push(saved(file, await file.content?.checkpoint()));
    }
    for (const file of this.all()) this.kept.add(file);
    return {
      made: this.made,
      numbers: this.numbering.snapshot(),
      growing,
      finished: this.finished.map((file) => saved(file)),
    };
  }

  async checkpointed(checkpoint: number): Promise<void> {
    this.checkpoint = checkpoint;
    if (this.layout.roll) await this.publish();
  }

  visibleUpTo(): number | undefined {
    const waiting = this.all().filter(({ target }) => target !== STANDARD);
    return waiting.length > 0 ? Math.min(...waiting.map(({ after }) => after)) : undefined;
  }

  async publish(): Promise<void> {
    for (; this.finished.length > 0; this.finished.shift()) {
      const [file] = this.finished;
      if (this.layout.roll) await this.numbering.place(file.output, file.target, this.layout.target(file.key));
      else await file.output.publish();
      await file.content?.close(true);
      this.kept.delete(file);
    }
  }

  async close(): Promise<void> {
    for (const file of this.all()) {
      const keep = this.kept.has(file);
      await file.content?.close(!keep);
      await (keep ? file.output.pause() : file.output.discard());
    }
  }

  private all(): File<Piece>[] {
    return [...this.growing.values(), ...this.finished];
  }

  private isDue({ content, since }: File<Piece>): boolean {
    const { roll } = this.layout;
    if (!roll) return false;
    return (
      this.context.stopping.aborted || (content?.size ?? 0) >= roll.bytes || Date.now() - since >= roll.milliseconds
    );
  }

  private async seal(file: File<Piece>): Promise<void> {
    await file.content?.end();
    await file.output.sync();
    await this.pause(file);
    this.growing.delete(file.key);
    this.finished.push(file);
  }

  private async open(file: Omit<SavedFile, "length">, saved?: SavedFile): Promise<File<Piece>> {
    const output = await this.output(file, saved?.length);
    const { state } = this.context;
    if (output.hidden !== undefined && !saved) await state?.addTemporary(output.hidden);
    const stage = state && join(state.folder, `${file.token}.staged`);
    const opened = { ...file, output, content: await this.openContent(output, file.target, stage, saved?.content) };
    await this.using(opened);
    return opened;
  }

  private output({ target, token }: Omit<SavedFile, "length">, length?: number): Promise<Upload> {
    return this.layout.store.put(target, token, length);
  }

  private async nextTarget(key: string): Promise<string> {
    const target = this.layout.target(key);
    if (this.layout.roll) return this.numbering.next(target);
    const existing = await this.layout.store.stat(target);
    // It gets only new rows, such as those that a table refused, and must not replace an earlier run's.
    if (this.context.state?.onlyNew && existing && !existing.stream) return this.numbering.next(target);
    // The planner has checked the path as written, but not the files that partitions and copies put under it.
    if (existing && this.context.isInput(realPath(target))) {
      throw runError("overwrites-input", "this run reads that file. Write somewhere else.", {
        file: shownPath(target),
      });
    }
    return target;
  }

  private async using(file: File<Piece>): Promise<void> {
    this.recent.delete(file);
    this.recent.add(file);
    if (this.recent.size <= MOST_OPEN_FILES) return;
    const [oldest] = this.recent;
    await this.pause(oldest);
  }

  private async pause(file: File<Piece>): Promise<void> {
    this.recent.delete(file);
    await file.content?.pause?.();
    await file.output.pause();
  }
}

function saved({ key, target, token, since, after, output }: File<never>, content?: number): SavedFile {
  return { key, target, token, since, after, length: output.length, ...(content !== undefined && { content }) };
}
