import { Bytes, Chunk, fail, Head, Layout, Parser, parser, plugin, Text, Writer } from "sluiceway/sdk";
import { allowsColumns, rejectRest } from "sluiceway/sdk/formats";
import { ASCII, charactersOf, codePageNames } from "./code-pages";
import { Copybook } from "./copybook";
import { Decoder } from "./decoder";
import { DESCRIPTOR, describedLength, hasDescriptors, isAsciiText, Lines } from "./framing";

plugin({
  name: "copybook",
  version: "1.0.0",
  description: "Reads mainframe files by their COBOL copybook.",
  category: ["Formats"],
});

const step = parser<CopybookParser>({ extensions: ["ebcdic", "ebc"], text: false });
const copybook = step.file("copybook", "The COBOL copybook that describes a record.").required().reshapes();
const codePage = step.choice(
  "code-page",
  "The character set of text and zoned numbers. By default `cp037`.",
  codePageNames(),
);
const records = step.choice(
  "records",
  "By default `fixed`. `variable` ones have a descriptor word each, `blocked` ones also one a block, and `lines` a line end.",
  ["fixed", "variable", "blocked", "lines"],
);
const decimalPoint = step
  .choice("decimal-point", "`comma` for a program that has DECIMAL-POINT IS COMMA.", ["period", "comma"])
  .reshapes();
const floats = step.choice("floats", "How COMP-1 and COMP-2 are stored.", ["ibm", "ieee"]).default("ibm").reshapes();
const trim = step
  .choice("trim", "What goes from the end of text: `padding` is spaces and control characters.", [
    "padding",
    "spaces",
    "none",
  ])
  .default("padding");

const NO_LINE_END = "No line end follows the record. Check the copybook and `records`.";
const HEX_DIGITS = "0123456789abcdef";
const BAD_DESCRIPTOR =
  "A descriptor word is not valid. Check `records`, and that the file was copied with its descriptors.";

class CopybookParser extends Parser {
  private page: string = codePage.or("cp037");
  private book: Copybook = new Copybook(decimalPoint.or("")).read(
    copybook.value.bytes.toString(),
    floats.value === "ieee",
  );
  private decoder: Decoder = new Decoder(this.book.record, this.page, floats.value === "ieee", trim.value);
  private lines: Lines = new Lines(
    charactersOf(this.page),
    this.page !== ASCII,
    this.book.record.size,
    this.book.record.isText,
  );
  private padded: Writer = new Writer();

  constructor() {
    super();
    if (copybook.isSet && this.book.problem !== "")
      copybook.issue(`${copybook.value.name}: ${this.book.problem}`, "bad-copybook");
  }

  probe(head: Head): Layout {
    if (!codePage.isSet && this.book.record.isText && isAsciiText(head.bytes))
      fail("which-code-page", "The file looks like ASCII text. Set `code-page: ascii`, or name its EBCDIC code page.");
    if (!records.isSet) this.refuseUnlessFixed(head);
    const layout = new Layout();
    layout.columns = this.book.record.type.fields;
    allowsColumns(layout.columns.length);
    return layout;
  }

  parse(chunk: Chunk): void {
    if (records.or("fixed") === "lines") this.parseLines(chunk);
    else this.parseLengths(chunk);
  }

  private refuseUnlessFixed(head: Head): void {
    const size = this.book.record.size;
    if (hasDescriptors(head.bytes, head.whole, size, true)) ask("blocks with descriptor words", "blocked");
    else if (hasDescriptors(head.bytes, head.whole, size, false)) ask("a descriptor word before each", "variable");
    else if (this.lines.areIn(head.bytes, head.whole)) ask("a line end after each", "lines");
  }

  private parseLines(chunk: Chunk): void {
    let rest = chunk.bytes;
    while (!rest.isEmpty && !chunk.pause()) {
      const length = this.lines.lengthOf(rest);
      const end = this.lines.endAt(rest, length);
      if (end === 0 && length + 1 >= rest.length && !chunk.last) return;
      if (end === 0 && length < rest.length) {
        rejectRest(chunk, chunk.lines, "bad-record", NO_LINE_END, Text.from(""));
        return;
      }
      if (length > 0) this.record(chunk, rest.slice(0, length), this.book.record.isText);
      else {
        chunk.skipped++;
        chunk.lines++;
      }
      chunk.consumed += length + end;
      rest = rest.slice(length + end);
    }
  }

  private parseLengths(chunk: Chunk): void {
    const size = this.book.record.size;
    const fixed = records.or("fixed") === "fixed";
    const blocked = records.or("fixed") === "blocked";
    let rest = chunk.bytes;
    while (rest.length >= (fixed ? size : DESCRIPTOR)) {
      if (chunk.pause()) return;
      const length = fixed ? size : describedLength(rest, blocked);
      if (length > rest.length) break;
      const content = rest.slice(fixed ? 0 : DESCRIPTOR, length);
      if (length < 0 || (blocked && !this.block(chunk, content))) {
        rejectRest(chunk, chunk.lines, "bad-descriptor", BAD_DESCRIPTOR, Text.from(""));
        return;
      }
      if (!blocked) this.record(chunk, content);
      chunk.consumed += length;
      rest = rest.slice(length);
    }
    if (!chunk.last || rest.isEmpty) return;
    const expected = fixed
      ? `The copybook describes ${size} bytes a record. Check it, or set \`records\`.`
      : "Check `records`.";
    rejectRest(
      chunk,
      chunk.lines,
      "cut-record",
      `The file ends ${rest.length} bytes into a record. ${expected}`,
      Text.from(""),
    );
  }

  /** Returns whether its records fill it exactly. */
  private block(chunk: Chunk, rest: Bytes): bool {
    while (rest.length >= DESCRIPTOR) {
      const length = describedLength(rest, false);
      if (length < 0 || length > rest.length) return false;
      this.record(chunk, rest.slice(DESCRIPTOR, length));
      rest = rest.slice(length);
    }
    return rest.isEmpty;
  }

  private record(chunk: Chunk, bytes: Bytes, isTrimmed: bool = false): void {
    const decoder = this.decoder;
    if (decoder.check(isTrimmed ? this.withSpaces(bytes) : bytes, bytes.length))
      decoder.fill(this.table.builders, chunk.add(chunk.lines));
    else chunk.reject(chunk.lines, decoder.code, decoder.message, hex(bytes));
    chunk.lines++;
  }

  private withSpaces(line: Bytes): Bytes {
    const padded = this.padded.clear().write(line);
    const missing = max(this.book.record.size - line.length, 0);
    return padded.fill(this.page === ASCII ? 0x20 : 0x40, missing).slice(0, padded.length);
  }
}

function ask(sign: string, value: string): void {
  fail(
    "which-records",
    `The records seem to come with ${sign}. Set \`records: ${value}\`, or \`records: fixed\` if that is data.`,
  );
}

function hex(bytes: Bytes): Text {
  const out = new Writer();
  for (let at = 0; at < bytes.length; at++) {
    out.byte(HEX_DIGITS.charCodeAt(bytes.byteAt(at) >> 4)).byte(HEX_DIGITS.charCodeAt(bytes.byteAt(at) & 15));
  }
  return out.toText();
}
