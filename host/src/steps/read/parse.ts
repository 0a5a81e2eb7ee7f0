import { readColumns, readIndexes } from "../../batch/codec.ts";
import { concatBatches, nullColumn, takeBatch } from "../../batch/select.ts";
import type { BatchData, Origin } from "../../batch/types.ts";
import type { Reply, RowError } from "../../contract/documents.ts";
import { readReply } from "../../contract/read.ts";
import type { Guest } from "../../plugin-adapter/guest.ts";
import { blame, PluginOperator, type PluginSpec } from "../../plugin-adapter/operator.ts";
import { badReply } from "../../plugin-adapter/replies.ts";
import { type Alignment, align } from "../../step-api/alignment.ts";
import { Caster, type CastSpec } from "../../step-api/caster.ts";
import type { OperatorContext } from "../../step-api/operator.ts";
import type { Block, Emitter, Rejection } from "../../step-api/payload.ts";
import { Rejections, rowRange } from "../../step-api/rejections.ts";
import { runError } from "../../support/errors.ts";
import { ChunkReader } from "./chunk-reader.ts";
import type { Chunk, ChunkFile, Pull } from "./chunks.ts";
import { LONGEST_RECORD, SharedCursor } from "./shared-cursor.ts";

export interface ParseSpec extends PluginSpec {
  /** `survey` emits the parser's notes in place of rows. */
  method: "parse" | "survey";
  cursor: SharedArrayBuffer;
  cast: CastSpec;
}

const MOST_IDLE_PULLS = 10_000;
/** For a parser that pauses within a chunk. A chunk of 8 MiB in which every second byte ends a bad record fits. */
const MOST_CALLS = 1000;
const MOST_HELD_BYTES = 2 ** 30;

interface Parsed {
  reply: Uint8Array;
  consumed: number;
  lines: number;
}

/** What a parser made of some bytes, in as many calls as it asked for. */
interface Parsing {
  calls: Parsed[];
  consumed: number;
  lines: number;
}

/** Parses chunks in any order on any worker, and gives each the line numbers of the whole file. */
export class ParseOperator extends PluginOperator<ParseSpec> {
  private readonly cursor: SharedCursor;
  private readonly caster: Caster;
  private readonly reader = new ChunkReader();
  private aligned?: { json: string; alignment: Alignment };
  private begun?: ChunkFile;
  private pulledLine = 1;
  private idlePulls = 0;

  constructor(
    guest: Guest,
    spec: ParseSpec,
    private readonly context: OperatorContext,
  ) {
    super(guest, spec);
    this.cursor = new SharedCursor(spec.cursor);
    this.caster = new Caster(spec.cast);
  }

  process({ bytes, note }: Block<Chunk | Pull>, emitter: Emitter): void {
    if ("pull" in note) this.pull(note, emitter);
    else this.chunk(note, bytes, emitter);
  }

  private chunk(note: Chunk, bytes: Uint8Array, emitter: Emitter): void {
    const result = this.parseChunk(note, bytes);
    if (!result) return;
    let { line } = result;
    for (const { reply, lines } of result.parsed.calls) {
      if (this.spec.method === "survey") emitter.emit("out", { bytes: reply.slice(), note: undefined });
      else
        this.deliver(
          note.file,
          this.guarded(() => readReply(reply)),
          line,
          lines,
          emitter,
        );
      line += lines;
    }
  }

  override snapshot(): Uint8Array {
    // The position in the file is all the state there is, and the reading actor has that.
    return new Uint8Array();
  }

  override restore(): void {}

  override close(): void {
    this.reader.close();
    super.close();
  }

  private parseChunk(chunk: Chunk, given: Uint8Array): { parsed: Parsing; line: number } | undefined {
    const { file, ticket, last } = chunk;
    const { own, start, certain } = this.region(chunk, given);
    if (ticket === undefined) return { parsed: this.parse(file, own, last), line: chunk.line ?? 1 };
    const guess = certain ? this.tryParse(file, own, last) : undefined;
    const { cursor } = this;
    let broken = true;
    // A chunk that fails before its turn never passes the cursor; those behind it give up when the run halts.
    if (!cursor.take(ticket, () => this.context.pause(0))) return void cursor.pass(ticket, true);
    try {
      if (chunk.line !== undefined) cursor.set(chunk.line, start, new Uint8Array());
      const { line, position } = cursor.reached;
      if (position + cursor.leftover.length !== start) throw badReply("`boundary` gave two answers for one window");
      const guessHolds = cursor.leftover.length === 0;
      if (!guessHolds && !cursor.extend(own)) {
        const message = `this record is longer than ${LONGEST_RECORD / 2 ** 20} MiB. Look for a quote that is never closed.`;
        throw runError("record-too-long", message, { file: file.name, line });
      }
      const bytes = guessHolds ? own : cursor.leftover;
      const parsed = guessHolds
        ? (guess ?? this.parse(file, bytes, last))
        : (last || cursor.worthTrying) && this.parse(file, bytes, last);
      if (parsed) cursor.set(line + parsed.lines, start + own.length, bytes.subarray(parsed.consumed));
      broken = false;
      return parsed ? { parsed, line } : undefined;
    } finally {
      cursor.pass(ticket, broken);
    }
  }

  /** The bytes from this chunk's guessed first record to the next chunk's. */
  private region(chunk: Chunk, given: Uint8Array): { own: Uint8Array; start: number; certain: boolean } {
    const { file, offset, length, before, after } = chunk;
    const bytes = file.direct ? this.reader.read(file.name, file.direct, offset, length + after) : given;
    const from = before > 0 ? this.boundary(file, bytes.subarray(0, before)) : undefined;
    const to = length + ((after > 0 && this.boundary(file, bytes.subarray(length))) || 0);
    return { own: bytes.subarray(from ?? 0, to), start: offset + (from ?? 0), certain: from !== undefined };
  }

  private boundary(file: ChunkFile, window: Uint8Array): number | undefined {
    return this.calling(file, () => {
      const at = this.guest.call<number | undefined>("parser", "boundary", window);
      if (at !== undefined && at > window.length) throw badReply("`boundary` points outside its window");
      return at;
    });
  }

  /** Bytes from a wrong guess may be nonsense, so a failure counts only when they are parsed in their turn. */
  private tryParse(file: ChunkFile, bytes: Uint8Array, last: boolean): Parsing | undefined {
    try {
      return this.parse(file, bytes, last);
    } catch {
      return undefined;
    }
  }

  private parse(file: ChunkFile, bytes: Uint8Array, last: boolean): Parsing {
    return this.calling(file, () => {
      const { method } = this.spec;
      const parsing: Parsing = { calls: [], consumed: 0, lines: 0 };
      for (;;) {
        const parsed = this.guest.borrow<Parsed>("parser", method, bytes.subarray(parsing.consumed), last);
        parsing.calls.push(parsed);
        parsing.consumed += parsed.consumed;
        parsing.lines += parsed.lines;
        if (parsing.consumed > bytes.length) throw badReply("it consumed more bytes than it got");
        if (parsing.consumed === bytes.length) return parsing;
        const { more, errors }: Reply = method === "parse" ? readReply(parsed.reply) : {};
        if (!more) {
          // A fatal error explains itself, and may leave the rest unread.
          if (last && !errors?.some(({ fatal }) => fatal)) throw badReply("it left the end of the file unread");
          return parsing;
        }
        if (parsed.consumed === 0) throw badReply("it asked to be called again without consuming a byte");
        const held = parsing.calls.reduce((sum, { reply }) => sum + reply.length, 0);
        if (parsing.calls.length > MOST_CALLS || held > MOST_HELD_BYTES)
          throw runError("too-large", "too many records of one chunk are rejected. Lower `batchBytes`.");
        // A borrowed reply does not outlast the next call.
        parsed.reply = parsed.reply.slice();
      }
    });
  }

  private pull({ file, pull }: Pull, emitter: Emitter): void {
    if (this.cursor.finished >= file.id) return;
    if (this.begun?.id !== file.id) {
      this.pulledLine = 1;
      this.begun = undefined;
    }
    const reply = this.calling(file, () => {
      const bytes = this.guest.borrow<Uint8Array | undefined>("parser", "next");
      return bytes && readReply(bytes);
    });
    if (!reply) {
      this.cursor.finished = file.id;
      return;
    }
    const records = (reply.outputs?.[0]?.rows ?? 0) + (reply.errors?.length ?? 0) + (reply.skipped ?? 0);
    this.idlePulls = records > 0 ? 0 : this.idlePulls + 1;
    if (this.idlePulls > MOST_IDLE_PULLS)
      throw blame(badReply("it keeps answering with no records"), this.spec.guest.plugin);
    if (pull === "keep") this.deliver(file, reply, this.pulledLine, records, emitter);
    this.pulledLine += records;
  }

  /** Makes a call about `file`, telling the plugin first when it was on another one or has been started afresh. */
  private calling<Result>(file: ChunkFile, call: () => Result): Result {
    const begun = this.begun !== undefined && this.isAlike(this.begun, file);
    this.begun = undefined;
    const result = this.guarded(() => {
      if (!begun) {
        this.guest.open();
        const handle = file.direct && this.guest.lend(file.direct.path);
        this.guest.call("parser", "begin", file.state, Uint32Array.from(this.alignmentOf(file).wanted), handle);
      }
      return call();
    });
    this.begun = file;
    return result;
  }

  /** A plugin that opens no files cannot tell two with one layout apart, and `begin` costs more than a small one. */
  private isAlike(one: ChunkFile, other: ChunkFile): boolean {
    if (one.id === other.id) return true;
    const opensFiles = this.spec.guest.component.imports.includes("files");
    return !opensFiles && one.alignment === other.alignment && Buffer.compare(one.state, other.state) === 0;
  }

  private alignmentOf({ alignment: json }: ChunkFile): Alignment {
    if (this.aligned?.json !== json) this.aligned = { json, alignment: JSON.parse(json) };
    return this.aligned.alignment;
  }

  private deliver(file: ChunkFile, reply: Reply, firstLine: number, lineCount: number, emitter: Emitter): void {
    const { name } = file;
    const alignment = this.alignmentOf(file);
    const { outputs: [{ rows, buffers } = { rows: 0 }] = [], errors = [] } = reply;
    const batch = this.guarded((): BatchData => {
      const read = rows > 0 ? readColumns(buffers ?? [], alignment.types, rows) : [];
      const lines = reply.lines && readIndexes(reply.lines, rows, lineCount + 1);
      return { rows, columns: align(alignment, name, rows, read), origin: { file: name, firstLine, lines } };
    });
    const fatal = errors.find((error) => error.fatal);
    if (fatal) throw runError(fatal.code, fatal.message, { file: name, line: firstLine + fatal.row });
    const rejections = new Rejections();
    const converted = this.caster.convert(batch, rejections);
    emitter.skip(reply.skipped ?? 0);
    emitter.emit("out", converted);
    if (errors.length > 0)
      emitter.reject(...withUnparsed(rejections.of(batch), errors, alignment, { file: name, firstLine }));
    else rejections.send(batch, emitter);
  }
}

/** Puts records that did not parse, as rows of nulls, among the rows that did not convert, in line order. */
function withUnparsed(
  [rejected, reasons]: [BatchData, Rejection[]],
  errors: RowError[],
  alignment: Alignment,
  origin: Origin,
): [BatchData, Rejection[]] {
  const columns = alignment.columns.map((column) => column && nullColumn(column.type, errors.length));
  const joined = concatBatches([
    { rows: rejected.rows, columns: rejected.columns },
    { rows: errors.length, columns },
  ]);
  const lines = Int32Array.from([...(rejected.origin?.lines ?? []), ...errors.map(({ row }) => row)]);
  const order = rowRange(joined.rows).sort((a, b) => lines[a] - lines[b]);
  const all = [...reasons, ...errors];
  return [takeBatch({ ...joined, origin: { ...origin, lines } }, order), Array.from(order, (at) => all[at])];
}
