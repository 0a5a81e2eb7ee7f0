import { basename } from "node:path";
import type { Layout } from "../../contract/documents.ts";
import { readLayout } from "../../contract/read.ts";
import type { ConfiguredPlugin } from "../../plugin-adapter/configured.ts";
import { blame } from "../../plugin-adapter/operator.ts";
import { badReply } from "../../plugin-adapter/replies.ts";
import type { ActorContext, ActorPart } from "../../step-api/actor.ts";
import type { Alignment } from "../../step-api/alignment.ts";
import type { CastSpec } from "../../step-api/caster.ts";
import type { Usage } from "../../step-api/configured.ts";
import type { OperatorPart } from "../../step-api/operator.ts";
import type { Block, Payload } from "../../step-api/payload.ts";
import type { StepContext } from "../../step-api/step.ts";
import { stamp } from "../../store/local-object.ts";
import type { StoredObject } from "../../store/store.ts";
import { runError, SluicewayError } from "../../support/errors.ts";
import { type Chunk, type ChunkFile, cuts, type Pull, type Resume, startOf } from "./chunks.ts";
import { Input } from "./input.ts";
import type { ParseSpec } from "./parse.ts";
import type { Pass, Range, Reader, Table } from "./reader.ts";
import { LONGEST_RECORD, SharedCursor } from "./shared-cursor.ts";

/** Beyond this many files, it pays to start the plugin on every worker. */
const FEW_PROBES = 100;
const FIRST_HEAD = 64 * 1024;
/** A preview must be quick however large the file, so it settles columns on this much. */
export const PREVIEW_BYTES = 8 * 2 ** 20;
const MOST_NOTE_BYTES = 32 * 2 ** 20;
/** Wide tables get larger chunks, or the cost of each column would outweigh that of its values. */
const COLUMNS_PER_CHUNK = 128;
/** However wide the table, a chunk and its columns must fit a plugin's memory. */
const LARGEST_CHUNK = 16 * 2 ** 20;

type ParsePart = OperatorPart & { operator: "parse" };

export interface ParsedTable extends Table {
  layout: Layout;
}

/** Reads files through a parser plugin. */
export class ParserReader implements Reader<ParsedTable> {
  private probes = 0;
  private latest?: { bytes: Uint8Array; layout: Layout };

  constructor(
    private readonly plugin: ConfiguredPlugin,
    private readonly context: StepContext,
    private readonly encoding: string | undefined,
  ) {}

  input(file: StoredObject): Input {
    return new Input(file, this.encoding);
  }

  probe(file: StoredObject): Promise<ParsedTable> {
    return this.table(this.input(file));
  }

  pass(tables: PassOptions["tables"], cast: CastSpec, usage: Usage): Pass<ParsedTable> & { operator: ParsePart } {
    return new ParserPass(this.plugin, { method: "parse", cast, usage, tables, follow: this.context.follow });
  }

  private async table(input: Input): Promise<ParsedTable> {
    const { follow, scratch } = this.context;
    try {
      let layout = await this.layoutOfHead(input);
      const live = follow && !input.repeatable;
      if (!input.direct && (layout.access === "stream" || (layout.survey && !input.repeatable && !live))) {
        await input.localFile(scratch);
        layout = await this.layoutOfHead(input);
      }
      if (layout.survey && !live) layout = await this.surveyed(input, layout);
      const found = { ...layout.found, ...(layout.tables && { tables: layout.tables }) };
      const streams = layout.access === "stream";
      const start = streams ? undefined : (layout.start ?? 0);
      return { input, layout, columns: layout.columns, found, streams, start, text: this.plugin.role.text };
    } catch (error) {
      const blamed = blame(error, this.plugin.loaded.use);
      throw blamed instanceof SluicewayError ? blamed.at({ file: input.name }) : blamed;
    }
  }

  private async layoutOfHead(input: Input): Promise<Layout> {
    const name = basename(input.file.path);
    const remote = ++this.probes > FEW_PROBES ? this.plugin.nextRemote() : this.plugin.remote;
    // On a live input, waiting for a full head would hold back the first rows.
    for (let size = this.context.follow && !input.repeatable ? 1 : FIRST_HEAD; size <= LONGEST_RECORD; ) {
      const { bytes, whole } = await input.head(size);
      const args = [name, bytes, whole, ...(input.direct ? [] : [undefined])];
      const layout = this.layoutIn(await remote.call("parser", "probe", args, input.direct?.path));
      if (!layout.more) return layout;
      if (whole) throw badReply("it asks for more of a file that has ended");
      size = size < FIRST_HEAD ? bytes.length + 1 : size * 4;
    }
    throw runError(
      "record-too-long",
      `the first ${LONGEST_RECORD / 2 ** 20} MiB hold no whole record. Check the file's \`format\`.`,
    );
  }

  /** Files that look alike share one layout, so that many cost little memory and are matched once. */
  private layoutIn(bytes: Uint8Array): Layout {
    if (!this.latest || Buffer.compare(this.latest.bytes, bytes) !== 0)
      this.latest = { bytes, layout: readLayout(bytes) };
    return this.latest.layout;
  }

  private async surveyed(input: Input, layout: Layout): Promise<Layout> {
    const table = { input, layout, columns: layout.columns };
    const usage = { live: {}, sensitive: [] };
    const pass = new ParserPass(this.plugin, {
      method: "survey",
      cast: { casts: [], sensitive: [] },
      usage,
      tables: [{ streams: layout.access === "stream" }],
      follow: false,
    });
    const limit =
      this.context.purpose === "preview" || this.context.purpose === "form" ? PREVIEW_BYTES : Number.POSITIVE_INFINITY;
    const feed: ActorPart = {
      actor: (context) => ({
        async finish(turn) {
          for await (const [payload, done] of pass.payloads(table, { wanted: [], types: [], columns: [] }, context)) {
            await turn.emit("out", payload);
            if (done > limit) return;
          }
        },
      }),
    };
    const notes = new Map<string, Uint8Array>();
    let size = 0;
    await this.context.scan([feed, pass.operator], (payload) => {
      const { bytes } = payload as Block;
      const key = Buffer.from(bytes).toString("latin1");
      if (!notes.has(key)) size += bytes.length;
      if (size > MOST_NOTE_BYTES)
        throw runError("too-many-shapes", "its records have too many different fields to make one table.");
      notes.set(key, bytes);
    });
    const { remote } = this.plugin;
    // Sent together, so that no call about another file comes between them.
    const begun = remote.call("parser", "begin", [layout.state, new Uint32Array(), undefined]);
    return readLayout((await Promise.all([begun, remote.call("parser", "settle", [[...notes.values()]])]))[1]);
  }
}

interface PassOptions {
  method: ParseSpec["method"];
  cast: CastSpec;
  usage: Usage;
  tables: readonly Pick<Table, "streams">[];
  follow: boolean;
}

class ParserPass implements Pass<ParsedTable> {
  readonly operator: ParsePart;
  private readonly cursor = new SharedCursor();
  private aligned?: { alignment: Alignment; json: string };
  private files = 0;
  private tickets = 0;
  /** The cut at which the next chunk starts, or how many pulls have been sent. */
  private sent: { offset: number } | { pulls: number } = { offset: 0 };

  constructor(
    plugin: ConfiguredPlugin,
    private readonly options: PassOptions,
  ) {
    const { method, cast, usage, tables } = options;
    const mode = tables.some(({ streams }) => streams) ? "serial" : "stateless";
    const spec: ParseSpec = { ...plugin.spec(usage, mode), method, cast, cursor: this.cursor.buffer };
    this.operator = { operator: "parse", spec, mode, waits: plugin.waits };
  }

  async *payloads(
    { input, layout }: ParsedTable,
    alignment: Alignment,
    context: ActorContext,
    { resume, end, open = false }: Range = {},
  ): AsyncIterable<[Payload, number]> {
    const direct = input.direct && {
      path: input.direct.path,
      inode: input.direct.local.ino,
      stamp: open ? undefined : stamp(input.direct.local),
    };
    if (this.aligned?.alignment !== alignment) this.aligned = { alignment, json: JSON.stringify(alignment) };
    const file: ChunkFile = {
      id: ++this.files,
      name: input.name,
      state: layout.state,
      alignment: this.aligned.json,
      direct,
    };
    if (layout.access === "stream") {
      yield* this.pulls(file, (resume as { pulls: number } | undefined)?.pulls ?? 0);
      return input.assertUnchanged();
    }
    const from = (resume as Resume | undefined) ?? startOf(layout);
    const size = Math.min(
      LARGEST_CHUNK,
      context.batchBytes * Math.max(1, Math.ceil(layout.columns.length / COLUMNS_PER_CHUNK)),
    );
    let line: number | undefined = from.line;
    for await (const { bytes, note } of cuts(
      input,
      from,
      size,
      layout.access === "split",
      this.options.follow && !input.repeatable,
      end,
    )) {
      // Workers check a file that they read themselves.
      if (!open && input.direct !== input.file) input.assertUnchanged();
      const last = note.last && !open;
      const ticket = line !== undefined && last ? undefined : this.tickets++;
      const chunk: Chunk = { ...note, last, file, line, ticket };
      const offset = note.offset + note.length;
      line = undefined;
      this.sent = { offset };
      yield [{ bytes, file: input.name, note: chunk }, input.plain ? offset : input.consumed];
    }
  }

  position(): unknown {
    return "pulls" in this.sent ? this.sent : { ...this.cursor.reached, ...this.sent };
  }

  private *pulls(file: ChunkFile, given: number): Iterable<[Block<Pull>, number]> {
    for (let pulls = 1; this.cursor.finished < file.id; pulls++) {
      this.sent = { pulls: Math.max(pulls, given) };
      yield [{ bytes: new Uint8Array(), file: file.name, note: { file, pull: pulls > given ? "keep" : "drop" } }, 0];
    }
  }
}
