// Walks the records of a chunk, and turns away those that are not sound.
import { Bytes, Chunk, Text } from "sluiceway/sdk";
import {
  CLOSE_BRACKET,
  COMMA,
  CR,
  isUtf8,
  JsonTape,
  JsonToken,
  LF,
  lineEnd,
  MOST_NESTING,
  MOST_RECORD_BYTES,
  readable,
  rejectEncoding,
  rejectRest,
  tooLong,
} from "sluiceway/sdk/formats";
import { Outline } from "./outline";

export enum Framing {
  /** A record a line. A broken one costs only its line. */
  Lines,
  /** Records one after another, each on any number of lines. */
  Values,
  /** The items of the array that is the whole file. */
  Array,
  /** The items of an array within the file's one object. */
  Table,
}

/** Where a `Table` lies. */
export class Place {
  /** The objects around it. */
  depth: i32 = 1;
  /** It was taken for the file's only array of records before the end of the file was seen. */
  presumed: bool = false;
}

const CUT_SHORT = "The file ends in the middle of its JSON. Check that all of it was copied.";

export class Records {
  /** The line on which the record in hand starts. */
  line: i32 = 0;
  /** The sound records so far. */
  count: i32 = 0;
  /** The first fault of syntax or size, for a caller that has no rows to report it with. */
  fault: string = "";
  faultCode: string = "";
  faultLine: i32 = -1;
  private bytes: Bytes;
  private allValid: bool;

  constructor(
    private tape: JsonTape,
    private framing: Framing,
    private place: Place,
    private chunk: Chunk,
  ) {
    this.bytes = chunk.bytes;
    this.allValid = isUtf8(chunk.bytes);
    tape.open(chunk.bytes);
    tape.spansLines = framing !== Framing.Lines;
  }

  /** The record in hand. */
  get root(): JsonToken {
    return this.tape.root;
  }

  /** It has the keys of the record before, with the notes that were made on them. */
  get repeats(): bool {
    return this.tape.repeats;
  }

  /** Any type that held the records before it holds this one too. */
  get familiar(): bool {
    return this.tape.familiar;
  }

  /** Moves to the next sound record. Once it returns false, the chunk knows what was consumed. */
  next(): bool {
    while (this.advance()) {
      const source = this.root.source;
      if (!this.allValid && !isUtf8(source)) rejectEncoding(this.chunk, this.line, source);
      else if (this.tape.hasLoneSurrogate) this.reject("bad-escape", "A \\u escape stands for half of a character.");
      else {
        this.count++;
        return true;
      }
      this.tape.forget();
    }
    if (this.chunk.paused) return false;
    const rest = this.bytes.slice(this.chunk.consumed);
    const advice = "If the rows are in an array within it, name that with `table`.";
    if (rest.length > MOST_RECORD_BYTES) this.abandon(this.line, "record-too-long", `${tooLong()} ${advice}`, rest);
    return false;
  }

  reject(code: string, message: string): void {
    this.chunk.reject(this.line, code, message, this.root.source);
    this.tape.forget();
  }

  private advance(): bool {
    const tape = this.tape;
    const inArray = this.framing >= Framing.Array;
    while (true) {
      const first = tape.peek(true);
      this.chunk.consumed = tape.position;
      this.chunk.lines = tape.line;
      this.line = tape.line;
      if (first < 0) return inArray && this.stop();
      if (inArray && first === CLOSE_BRACKET) return this.close();
      if (this.chunk.pause()) return false;
      const sound = tape.read();
      const next = sound ? tape.peek(inArray) : 0;
      if (inArray) {
        tape.position += i32(next === COMMA);
        return next === COMMA || next === CLOSE_BRACKET || this.stop();
      }
      if (next < 0) return this.chunk.last;
      if (this.framing === Framing.Values) return sound || this.stop();
      if (next === LF || next === CR) return true;
      if (!this.rejectLine()) return false;
    }
  }

  /** Returns false when the line goes on past the chunk. */
  private rejectLine(): bool {
    const start = this.chunk.consumed;
    const end = lineEnd(this.bytes, start);
    if (end === this.bytes.length && !this.chunk.last) return false;
    const record = this.bytes.slice(start, end);
    const problem =
      this.tape.position >= end
        ? "The line ends in the middle of a JSON value. If records span lines, set `layout: values`."
        : this.problem(`at character ${this.bytes.slice(start, this.tape.position).characters + 1}`);
    this.note(this.line, "bad-json", problem);
    this.chunk.reject(this.line, "bad-json", problem, readable(record));
    this.tape.position = end;
    this.tape.forget();
    return true;
  }

  /** Ends the walk, at a fault or where the bytes end within a record. */
  private stop(): bool {
    const cut = this.tape.position >= this.bytes.length;
    if (cut && !this.chunk.last) return false;
    const rest: Text = this.bytes.slice(this.chunk.consumed);
    this.abandon(this.tape.line, "bad-json", cut ? CUT_SHORT : this.problem("on this line"), rest);
    return false;
  }

  /** The closing bracket stays unconsumed until the file ends, so that no later chunk is taken for more items. */
  private close(): bool {
    if (!this.chunk.last) return false;
    const tape = this.tape;
    tape.position++;
    const rest = new Outline(tape);
    const isTable = this.framing === Framing.Table;
    if (isTable && !rest.readRest(this.place.depth)) return this.stop();
    if (tape.peek(true) >= 0) {
      const message = isTable
        ? "More follows the end of the object. If each object is a record, set `layout: values` and no `table`."
        : "More follows the end of the array. If each line is an array, set `layout: lines`.";
      this.abandon(tape.line, "bad-json", message, this.bytes.slice(tape.position));
    } else if (this.place.presumed && rest.records.length > 0) {
      this.abandon(
        tape.line,
        "which-table",
        `More records follow, under "${rest.records[0].path}". Set \`table\` to the array that holds the rows.`,
        Text.from(""),
      );
    }
    this.chunk.consumed = this.bytes.length;
    return false;
  }

  private abandon(line: i32, code: string, message: string, rest: Text): void {
    this.note(line, code, message);
    rejectRest(this.chunk, line, code, message, rest);
  }

  private note(line: i32, code: string, message: string): void {
    if (this.faultLine >= 0) return;
    this.faultLine = line;
    this.faultCode = code;
    this.fault = message;
  }

  private problem(place: string): string {
    if (this.tape.tooDeep) return `The record is nested deeper than the limit of ${MOST_NESTING} levels.`;
    return `The JSON is not valid ${place}. ${adviceOn(this.bytes, this.tape.position)}`;
  }
}

/** Names the slips that other languages and editors bring into JSON. */
function adviceOn(bytes: Bytes, position: i32): string {
  const rest = bytes.slice(position);
  if (rest.startsWith("NaN") || rest.startsWith("Infinity"))
    return "JSON has no NaN or Infinity: write null or a string.";
  if (rest.startsWith("//") || rest.startsWith("/*") || rest.startsWith("#")) return "JSON has no comments.";
  if (rest.startsWith("'")) return "JSON strings take double quotes.";
  const closes = rest.startsWith("}") || rest.startsWith("]");
  if (closes && bytes.slice(0, position).trim().endsWith(",")) return "No comma may follow the last item.";
  return "Correct it, or set `format` if the file is not JSON.";
}
