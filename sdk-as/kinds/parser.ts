import { Builder } from "../columns/builder";
import { builderFor } from "../columns/factory";
import { Field } from "../columns/type";
import { Literal } from "../step/literal";
import { MakerOf } from "../step/maker";
import { Output } from "../step/output";
import { addError } from "../step/reply";
import { Mode } from "../step/role";
import { Step } from "../step/step";
import { encode } from "../values/msgpack";
import { Bytes, Text } from "../values/text";
import { Value } from "../values/value";
import { Writer } from "../values/writer";
import { Format, FormatRole } from "./format";

export enum Access {
  /** Chunks are parsed in parallel, from where `boundary` guesses that a record starts. */
  Split,
  /** Chunk after chunk. */
  Sequential,
  /** The parser reads the file itself, in `next`. */
  Stream,
}

/** The start of a file. */
export class Head {
  name: string = "";
  bytes: Bytes = Text.from("");
  /** The bytes are all there is. */
  whole: bool = false;
  /** A handle for opening the file, or -1 where the input cannot seek. */
  file: i32 = -1;
}

/** What a file holds and how to read it. */
@final
export class Layout {
  /** The head was too short to tell: the host probes again with more. */
  more: bool = false;
  columns: Field[] = [];
  access: Access = Access.Sequential;
  /** The parser's own notes, which `begin` gets on every worker. */
  state: Value = Value.map();
  /** Bytes and lines before the first record. */
  start: i32 = 0;
  lines: i32 = 0;
  /** The columns are only those of the head; a survey of the whole file settles them. */
  survey: bool = false;
  /** The tables in the file, of which the `table` property picks one. */
  tables: string[] = [];
  /** By property name, values that were taken from the file. */
  found: Value = Value.map();

  toValue(): Value {
    return Value.map()
      .set("columns", this.columns)
      .set("state", Value.bytes(encode(Value.list().push(this.columns).push(this.state))))
      .set("access", ["split", "sequential", "stream"][this.access])
      .setIfAny("more", this.more)
      .setIfAny("start", this.start)
      .setIfAny("lines", this.lines)
      .setIfAny("survey", this.survey)
      .setIfAny("tables", this.tables)
      .setIfAny("found", this.found);
  }
}

/** The file that is being read. */
@final
export class Table {
  /** For each column of the layout its builder, or null where nothing reads it. */
  readonly builders: Array<Builder | null> = [];
  /** Has the wanted columns only. Put a builder of your own in its `builders` to write straight into the reply. */
  readonly output: Output = new Output("out");

  constructor(
    readonly columns: Field[],
    /** Rising indexes of the columns that something reads. */
    readonly wanted: i32[],
    readonly state: Value,
    /** A handle for opening the file, or -1. */
    readonly file: i32,
  ) {
    for (let index = 0; index < columns.length; index++) this.builders.push(null);
    for (let index = 0; index < wanted.length; index++) {
      const builder = builderFor(columns[wanted[index]].type);
      this.builders[wanted[index]] = builder;
      this.output.builders.push(builder);
    }
  }
}

/** About as many rejected records as one reply should hold. */
const MOST_REJECTED = 20_000;

/** Bytes that begin with a record, and what the parser made of them. Lines count from 0 in each chunk. */
@final
export class Chunk {
  /** Set to the bytes used, up to the end of the last whole record. The host brings the rest again. */
  consumed: i32 = 0;
  /** Set to the lines in the bytes used; in a format without lines, the records. */
  lines: i32 = 0;
  /** Set to the empty records that were left out. */
  skipped: i32 = 0;
  /** Each row's line as an int32. Empty while they are 0, 1, 2 and so on. */
  readonly rowLines: Writer = new Writer();
  /** `pause` has said to stop. */
  paused: bool = false;
  /** False in a survey, which has no reply to put rejected records in. */
  reports: bool = true;
  private rejected: i32 = 0;

  constructor(
    /** At least 64 readable bytes follow them. */
    readonly bytes: Bytes,
    /** The file ends here, so every byte must be consumed, unless `pause` says to stop. */
    readonly last: bool,
    readonly output: Output,
  ) {}

  /** Adds a row that began on `line`, and returns the row to set in the builders. */
  @inline
  add(line: i32): i32 {
    const row = this.output.rows++;
    if (line !== row || this.rowLines.length) this.noteLine(row, line);
    return row;
  }

  /** Turns a record away. With `fatal`, nothing after it can be trusted and the step fails. */
  reject(line: i32, code: string, message: string, record: Text, column: string = "", fatal: bool = false): void {
    if (!this.reports) return;
    this.rejected++;
    addError(line, code, message, column, 2).text("record").text(record).text("fatal").value(Value.of(fatal));
  }

  /**
   * Ask before each record. Once so many were rejected that more might not fit in memory, it is true: set
   * `consumed` and `lines` and return, even from the last chunk. The host calls again with the rest.
   */
  @inline
  pause(): bool {
    if (this.rejected < MOST_REJECTED) return false;
    this.paused = true;
    return true;
  }

  private noteLine(row: i32, line: i32): void {
    for (let earlier = this.rowLines.length >> 2; earlier < row; earlier++) this.rowLines.put<i32>(earlier);
    this.rowLines.put<i32>(line);
  }
}

/** Turns the bytes of a file into rows. Chunks come in any order, so nothing may be kept between them. */
export abstract class Parser extends Step {
  /** The file of the calls that follow `begin`. */
  table: Table = new Table([], [], new Value(), -1);

  abstract probe(head: Head): Layout;

  begin(_table: Table): void {}

  /** Access `Split`: guesses where a record starts in bytes from the middle of the file, or returns -1. */
  boundary(_window: Bytes): i32 {
    return -1;
  }

  /** Access `Split` and `Sequential`: parses the whole records of a chunk. */
  parse(_chunk: Chunk): void {}

  /** For a layout marked `survey`: like `parse`, but writes a note of the columns that these records need. */
  survey(_chunk: Chunk, _note: Writer): void {}

  /** Returns the final layout, from the distinct notes of `survey` in file order. */
  settle(_notes: Bytes[]): Layout {
    throw new Error("A parser whose layout asks for a survey must have `settle`.");
  }

  /** Access `Stream`: adds rows that it reads from `table.file`. Returns true to be called again for more. */
  next(_chunk: Chunk): bool {
    return false;
  }
}

/** Declares that the plugin is a parser. */
export function parser<T extends Parser>(format: Literal<Format>): FormatRole {
  const role = new FormatRole("parser", Mode.Stateless, new MakerOf<Step, T>());
  role.format = format;
  return role;
}
