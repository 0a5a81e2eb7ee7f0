// Works out from the start of a file how it was saved.
import { Access, Bytes, Field, fail, Head, hasFailed, Layout, Type, Value } from "sluiceway/sdk";
import {
  allowsColumns,
  COMMA,
  distinctNames,
  ENCODING_ADVICE,
  extensionOf,
  hasBareCr,
  isUtf8,
  lineEnd,
  MOST_RECORD_BYTES,
  nextLine,
  SAMPLE_BYTES,
  TAB,
  textStart,
  tooLong,
} from "sluiceway/sdk/formats";
import { Sample } from "./sample";

/** With fewer records, a title cannot be told from a header. */
const ENOUGH_RECORDS = 4;
const BAR: u8 = 0x7c;
const SEMICOLON: u8 = 0x3b;
/** A comma is the likeliest to be part of the text, so it loses a tie. */
const DELIMITERS: u8[] = [TAB, SEMICOLON, BAR, COMMA];

/** What the user has set. The rest is found. */
export class Given {
  /** 0 when it is not set. */
  delimiter: u8 = 0;
  /** 0 for none. */
  quote: u8 = 0;
  header: bool = true;
  /** -1 when it is not set. */
  skip: i32 = -1;
  skipSpaces: Value = new Value();
  trailing: Value = new Value();
}

export function usualDelimiter(file: string): u8 {
  const extension = extensionOf(file);
  return extension === "tsv" || extension === "tab" ? TAB : extension === "psv" ? BAR : COMMA;
}

export function layoutOf(head: Head, given: Given): Layout {
  const layout = new Layout();
  const bytes = head.bytes;
  layout.start = textStart(head);
  if (layout.start < 0) return layout;

  const hinted = hintedDelimiter(bytes.slice(layout.start, lineEnd(bytes, layout.start)));
  for (; layout.lines < max(given.skip, i32(hinted !== 0 && given.skip < 0)); layout.lines++) {
    const next = nextLine(bytes, layout.start);
    if (next < 0 && !head.whole) return needingMore(layout);
    layout.start = next < 0 ? bytes.length : next;
    if (next < 0) break;
  }

  // The sample has a size of its own, so that what is found does not depend on how much the host has read.
  // Only a live input has a shorter head, and there a header and one row must do.
  const live = !head.whole && bytes.length < SAMPLE_BYTES;
  let size = SAMPLE_BYTES;
  while (true) {
    const last = head.whole && bytes.length <= size;
    const part = bytes.slice(layout.start, size);
    const sample = bestSample(part, last, given, given.delimiter || hinted, usualDelimiter(head.name));
    const needed = live ? 2 : size === SAMPLE_BYTES ? ENOUGH_RECORDS : 1;
    if (last || sample.count >= needed) return describe(layout, sample, given, part);
    size *= 4;
    if (size > MOST_RECORD_BYTES) fail("record-too-long", `${tooLong()} Look for an unclosed quote in the header.`);
    if (hasFailed() || (size > bytes.length && !head.whole)) return needingMore(layout);
  }
}

function needingMore(layout: Layout): Layout {
  layout.more = true;
  return layout;
}

/** The delimiter of Excel's `sep=;` line, or 0. */
function hintedDelimiter(line: Bytes): u8 {
  const hint = line.length === 7 && line.startsWith('"') && line.endsWith('"') ? line.slice(1, -1) : line;
  if (hint.length < 5 || !hint.slice(0, 4).toLowerCase().equals("sep=") || hint.byteAt(4) >= 0x80) return 0;
  // A spreadsheet that saves the file again pads this line like any other.
  for (let at = 5; at < hint.length; at++) if (hint.byteAt(at) !== hint.byteAt(4)) return 0;
  return hint.byteAt(4);
}

function bestSample(bytes: Bytes, last: bool, given: Given, known: u8, usual: u8): Sample {
  let best = new Sample(bytes, last, given, known || usual);
  if (known) return best;
  for (let at = 0; at < DELIMITERS.length; at++) {
    const delimiter = DELIMITERS[at];
    if (delimiter === usual || delimiter === given.quote || !bytes.includes(String.fromCharCode(delimiter))) continue;
    const other = new Sample(bytes, last, given, delimiter);
    const winsTie = other.width > best.width || (other.width === best.width && best.delimiter === COMMA);
    if (other.score > best.score || (other.score === best.score && other.score > 0 && winsTie)) best = other;
  }
  return best;
}

function describe(layout: Layout, sample: Sample, given: Given, bytes: Bytes): Layout {
  const index = sample.index;
  const header = sample.header;
  const skipSpaces = given.skipSpaces.isNil ? sample.hasHeader && sample.isSpaced(header) : given.skipSpaces.bool;
  const trailing = given.trailing.isNil ? sample.hasTrailingDelimiter() : given.trailing.bool;
  const width = trailing ? sample.usedWidth() : sample.width;
  const skip = layout.lines + (given.header ? index.line(header) : 0);
  if (!allowsColumns(width) || !headerIsSound(sample, given, skip + 1)) return layout;

  index.syntax.skipSpaces = skipSpaces;
  const names = given.header ? sample.names(width) : new Array<string>(width).fill("");
  layout.columns = distinctNames(names).map<Field>((name: string) => new Field(name, Type.text, true));
  layout.access = Access.Split;
  if (given.header) {
    layout.start += index.start(min(header + 1, index.records));
    layout.lines += index.line(min(header + 1, index.records));
  }
  layout.state.set("delimiter", sample.delimiter).set("quote", given.quote).set("skipSpaces", skipSpaces);
  layout.state.set("trailing", trailing).set("bareCr", hasBareCr(bytes));

  const found = layout.found;
  if (!given.delimiter)
    found.set("delimiter", sample.delimiter === TAB ? "tab" : String.fromCharCode(sample.delimiter));
  if (given.skip < 0) found.setIfAny("skip", skip);
  if (given.skipSpaces.isNil) found.setIfAny("skip-spaces", skipSpaces);
  if (given.trailing.isNil) found.setIfAny("trailing-delimiter", trailing);
  return layout;
}

function headerIsSound(sample: Sample, given: Given, line: i32): bool {
  const index = sample.index;
  if (!given.header || (!sample.hasHeader && !index.unclosed)) return true;
  if (!sample.hasHeader || sample.hasFault(sample.header)) {
    fail(
      "unclosed-quote",
      `A quote in the header, on line ${line}, does not enclose a whole name. Correct it, or set \`quote: none\`.`,
    );
    return false;
  }
  if (isUtf8(index.text(sample.header))) return true;
  fail("bad-encoding", `The header, on line ${line}, is not valid UTF-8. ${ENCODING_ADVICE}`);
  return false;
}
