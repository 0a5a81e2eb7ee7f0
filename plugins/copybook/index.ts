import { Bytes, Chunk, Head, Layout, Parser, parser, plugin, Text, Writer } from "sluiceway/sdk";
import { allowsColumns, rejectRest } from "sluiceway/sdk/formats";
import { codePageNames } from "./code-pages";
import { Copybook } from "./copybook";
import { Decoder } from "./decoder";

plugin({
  name: "copybook",
  version: "1.0.0",
  description: "Reads mainframe files by their COBOL copybook.",
  category: ["Formats"],
});

const step = parser<CopybookParser>({ extensions: ["ebcdic", "ebc"], text: false });
const copybook = step.file("copybook", "The COBOL copybook that describes a record.").required().reshapes();
const codePage = step
  .choice("code-page", "The character set of text and zoned numbers.", codePageNames())
  .default("cp037");
const records = step
  .choice("records", "`variable` ones have a descriptor word each, and `blocked` ones also one a block.", [
    "fixed",
    "variable",
    "blocked",
  ])
  .default("fixed");
const floats = step.choice("floats", "How COMP-1 and COMP-2 are stored.", ["ibm", "ieee"]).default("ibm").reshapes();
const trim = step
  .choice("trim", "What goes from the end of text: `padding` is spaces and control characters.", [
    "padding",
    "spaces",
    "none",
  ])
  .default("padding");

const DESCRIPTOR = 4;
const HEX_DIGITS = "0123456789abcdef";
const BAD_DESCRIPTOR =
  "A descriptor word is not valid. Check `records`, and that the file was copied with its descriptors.";

class CopybookParser extends Parser {
  private book: Copybook = new Copybook().read(copybook.value.bytes.toString(), floats.value === "ieee");
  private decoder: Decoder = new Decoder(this.book.record, codePage.value, floats.value === "ieee", trim.value);

  constructor() {
    super();
    if (copybook.isSet && this.book.problem !== "")
      copybook.issue(`${copybook.value.name}: ${this.book.problem}`, "bad-copybook");
  }

  probe(_head: Head): Layout {
    const layout = new Layout();
    layout.columns = this.book.record.type.fields;
    allowsColumns(layout.columns.length);
    return layout;
  }

  parse(chunk: Chunk): void {
    const size = this.book.record.size;
    const fixed = records.value === "fixed";
    const blocked = records.value === "blocked";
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

  private record(chunk: Chunk, bytes: Bytes): void {
    const decoder = this.decoder;
    if (decoder.check(bytes)) decoder.fill(this.table.builders, chunk.add(chunk.lines));
    else chunk.reject(chunk.lines, decoder.code, decoder.message, hex(bytes));
    chunk.lines++;
  }
}

/** The length in a descriptor word, which counts the word itself, or -1. A long block's takes all four bytes. */
function describedLength(bytes: Bytes, isBlock: bool): i32 {
  let word = 0;
  for (let at = 0; at < DESCRIPTOR; at++) word = (word << 8) | bytes.byteAt(at);
  const length = isBlock && word < 0 ? word & i32.MAX_VALUE : (word & 0xffff) === 0 ? word >>> 16 : -1;
  return length < DESCRIPTOR ? -1 : length;
}

function hex(bytes: Bytes): Text {
  const out = new Writer();
  for (let at = 0; at < bytes.length; at++) {
    out.byte(HEX_DIGITS.charCodeAt(bytes.byteAt(at) >> 4)).byte(HEX_DIGITS.charCodeAt(bytes.byteAt(at) & 15));
  }
  return out.toText();
}
