import { createReadStream } from "node:fs";
import { basename } from "node:path";
import { takeBatch } from "../../batch/select.ts";
import { textsOf } from "../../batch/texts.ts";
import type { BatchData, Schema } from "../../batch/types.ts";
import type { Properties } from "../../contract/documents.ts";
import type { HostFormat } from "../../formats/index.ts";
import type { Actor, ActorContext } from "../../step-api/actor.ts";
import type { Block } from "../../step-api/payload.ts";
import { columnAt } from "../../step-api/rejections.ts";
import type { SharedEnd } from "../../store/shared-end.ts";
import { releaseBuffer } from "../../support/buffer-pool.ts";
import { runError } from "../../support/errors.ts";
import { failingAs, shownPath } from "../../support/files.ts";
import { ByteContent, type Bytes, type Frame, TableContent } from "./content.ts";
import type { ExportNote } from "./export.ts";
import { FileSet, type Layout } from "./file-set.ts";
import { type Partitioning, partitions } from "./partitions.ts";
import type { StalePartitions } from "./stale-partitions.ts";

export interface Destination extends Layout {
  partitioning: Partitioning;
  stale?: StalePartitions;
}

/** Puts an exporter's bytes into files. With `end`, the workers append the rows themselves where they can. */
export async function exportedFiles(
  destination: Destination,
  end: SharedEnd | undefined,
  context: ActorContext,
): Promise<Actor> {
  const frame: Frame = { head: [], separator: [], foot: [] };
  const files = await byteFiles(destination, frame, context);
  return fileActor(files, destination, context, async (payload) => {
    const { bytes, note } = payload as Block<ExportNote>;
    if (note.role === "rows" || note.role === "tail")
      await (await files.file(note.partition ?? "")).add({ bytes, rows: note.role === "rows" });
    else frame[note.role].push(bytes);
    releaseBuffer(bytes);
    // A stateful exporter gives its head only once, so the next checkpoint must hold it.
    const single =
      note.role === "head" && isSingle(destination) && !(end && context.state?.onlyNew)
        ? await files.file("")
        : undefined;
    if (end) await single?.share?.(end);
  });
}

/** Writes batches through one of the host's own formats. */
export async function tableFiles(
  destination: Destination,
  format: HostFormat,
  schema: Schema,
  properties: Properties,
  context: ActorContext,
): Promise<Actor> {
  const codec = await format.load();
  const omits = new Set(destination.partitioning.flatMap(({ path, omitted }) => (omitted ? path : [])));
  const stored = <Item>(all: readonly Item[]): Item[] => all.filter((_, index) => !omits.has(index));
  const omitted = schema.filter((_, index) => omits.has(index));
  const files = await new FileSet<BatchData>(
    destination,
    (output, file, stage, saved) => {
      const start = () =>
        codec.writer(stored(schema), properties, { file, omitted, write: (bytes) => output.append(bytes) });
      return TableContent.open(output, start, stored, stage, saved);
    },
    context,
  ).resume();
  return fileActor(files, destination, context, async (payload) => {
    const batch = payload as BatchData;
    for (const [key, rows] of partitions(destination.partitioning, batch, undefined)) {
      await (await files.file(key)).add(rows ? takeBatch(batch, rows) : batch);
    }
  });
}

/** Copies the files in a column, each under its own name. */
export async function copiedFiles(layout: Layout, column: number, context: ActorContext): Promise<Actor> {
  const files = await byteFiles(layout, { head: [], separator: [], foot: [] }, context);
  return fileActor(files, undefined, context, async (payload) => {
    for (const path of textsOf(columnAt(payload as BatchData, [column]))) {
      if (path === null) continue;
      const [name, file] = [basename(path), shownPath(path)];
      if (files.has(name))
        throw runError("repeated-file", `another file named ${name} has been copied. Copy one folder at a time.`, {
          file,
        });
      const content = await files.file(name);
      await failingAs("read the file", file, async () => {
        for await (const bytes of createReadStream(path)) await content.add({ bytes, rows: false });
      });
    }
  });
}

function byteFiles(layout: Layout, frame: Frame, context: ActorContext): Promise<FileSet<Bytes>> {
  return new FileSet<Bytes>(
    layout,
    (output, _file, _stage, saved) => new ByteContent(output, frame, saved),
    context,
  ).resume();
}

export function isSingle(destination: Destination | undefined): boolean {
  return destination?.partitioning.length === 0 && !destination.roll;
}

function fileActor<Piece>(
  files: FileSet<Piece>,
  destination: Destination | undefined,
  context: ActorContext,
  process: Actor["process"],
): Actor {
  return {
    process,
    async finish() {
      // No rows still make a file, with its header.
      if (isSingle(destination) && !context.state?.onlyNew) await files.file("");
      await files.finish();
      await destination?.stale?.check(files.targets(), context);
    },
    snapshot: () => files.snapshot(),
    checkpointed: (checkpoint) => files.checkpointed(checkpoint),
    visibleUpTo: () => files.visibleUpTo(),
    async commit() {
      const own = files.targets();
      await files.publish();
      await destination?.stale?.remove(own);
    },
    close: () => files.close(),
  };
}
