// Works out from the start of a file how it was saved.
import { Access, Bytes, decode, encode, Field, fail, Head, hasFailed, Layout, Table, Type, Value } from "sluiceway/sdk";
import {
  allowsColumns,
  COMMA,
  distinctNames,
  ENCODING_ADVICE,
  extensionOf,
  Header,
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
import { Given } from "./given";
import { Sample } from "./sample";

/** With fewer records, a title cannot be told from a header. */
const ENOUGH_RECORDS = 4;
/** Records that fill a sample of this size are too long to wait for several. */
const LARGE_SAMPLE_BYTES = 4 << 20;
const BAR: u8 = 0x7c;
const SEMICOLON: u8 = 0x3b;
/** A comma is the likeliest to be part of the text, so it loses a tie. */
const DELIMITERS: u8[] = [TAB, SEMICOLON, BAR, COMMA];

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
    const samples = bestSamples(part, last, layout.lines, given, given.delimiter || hinted, usualDelimiter(head.name));
    const sample = samples[0];
    const needed = live && sample.search.property !== "skip" ? 2 : size < LARGE_SAMPLE_BYTES ? ENOUGH_RECORDS : 1;
    if (last || sample.count >= needed) {
      if (samples.length > 1) askForDelimiter(sample, samples[1]);
      return describe(layout, sample, given, part, last);
    }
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

/** The sample of the delimiter that fits best, and a second one where nothing tells the two apart. */
function bestSamples(bytes: Bytes, last: bool, lines: i32, given: Given, known: u8, usual: u8): Sample[] {
  let best = [new Sample(bytes, last, lines, given, known || usual)];
  for (let at = 0; at < DELIMITERS.length && !known; at++) {
    const delimiter = DELIMITERS[at];
    if (delimiter === usual || delimiter === given.quote || delimiter === given.escape) continue;
    if (!bytes.includes(String.fromCharCode(delimiter))) continue;
    const one = best[0];
    const other = new Sample(bytes, last, lines, given, delimiter);
    if (other.score > one.score) best = [other];
    if (other.score !== one.score || other.score === 0) continue;
    // Names seldom hold a delimiter, so only a file without them leaves this open.
    const asks = one.search.property === "header" || other.search.property === "header";
    if (given.header === Header.Absent || (asks && other.typedShare !== one.typedShare)) {
      if (other.typedShare === one.typedShare) best.push(other);
      else if (other.typedShare > one.typedShare) best = [other];
    } else if (other.width > one.width || (other.width === one.width && one.delimiter === COMMA)) best = [other];
  }
  return best;
}

function askForDelimiter(one: Sample, other: Sample): void {
  const both = `\`${delimiterName(one.delimiter)}\` and \`${delimiterName(other.delimiter)}\``;
  fail("ambiguous-delimiter", `Both ${both} split the rows evenly. Set \`delimiter\` to the one that is meant.`);
}

function delimiterName(delimiter: u8): string {
  return delimiter === TAB ? "tab" : String.fromCharCode(delimiter);
}

function describe(layout: Layout, sample: Sample, given: Given, bytes: Bytes, last: bool): Layout {
  const index = sample.index;
  const header = sample.header;
  const named = given.header !== Header.Absent;
  const skipSpaces = given.skipSpaces.isNil ? sample.hasSpacedHeader : given.skipSpaces.bool;
  const trailing = given.trailing.isNil ? sample.hasTrailingDelimiter() : given.trailing.bool;
  const width = trailing ? sample.usedWidth() : sample.width;
  const skip = layout.lines + (named ? index.line(header) : 0);
  if (!allowsColumns(width) || (named && !headerIsSound(sample, skip + 1))) return layout;
  if (sample.search.question !== "") fail("ambiguous-header", sample.search.question);

  index.syntax.skipSpaces = skipSpaces;
  const names = named ? sample.names() : new Array<string>(sample.width).fill("");
  setColumns(layout, names, width);
  if (named) {
    const first = min(sample.lastHeading(given.unitsRow) + 1, index.records);
    layout.start += index.start(first);
    layout.lines += index.line(first);
  }
  layout.state.set("oneRow", last && sample.count <= 1 + i32(named));
  layout.state.set("delimiter", sample.delimiter).set("skipSpaces", skipSpaces);
  layout.state.set("trailing", trailing).set("bareCr", hasBareCr(bytes)).set("fields", sample.width);

  const found = layout.found;
  if (!given.delimiter) found.set("delimiter", delimiterName(sample.delimiter));
  if (given.skip < 0) found.setIfAny("skip", skip);
  if (given.skipSpaces.isNil) found.setIfAny("skip-spaces", skipSpaces);
  if (!given.trailing.isNil) return layout;
  // A last column with no name may have its first value anywhere.
  layout.survey = width < sample.width && !last;
  if (layout.survey) {
    layout.state.set("head", Value.list().push(layout.start).push(layout.lines).push(names));
    layout.state.set("found", decode(encode(found)));
  }
  found.setIfAny("trailing-delimiter", trailing);
  return layout;
}

/** The layout after a survey, each of whose notes is how many fields a chunk uses. */
export function settledLayout(table: Table, notes: Bytes[]): Layout {
  const head = table.state.get("head").items;
  const names = head[2].strings;
  let width = table.columns.length;
  for (let at = 0; at < notes.length; at++) width = max(width, load<i32>(notes[at].start));
  const layout = new Layout();
  layout.start = <i32>head[0].integer;
  layout.lines = <i32>head[1].integer;
  layout.state = table.state;
  layout.found = table.state.get("found").setIfAny("trailing-delimiter", width < names.length);
  if (allowsColumns(width)) setColumns(layout, names, width);
  return layout;
}

function setColumns(layout: Layout, names: string[], width: i32): void {
  layout.columns = distinctNames(names.slice(0, width)).map<Field>((name: string) => new Field(name, Type.text, true));
  layout.access = Access.Split;
}

function headerIsSound(sample: Sample, line: i32): bool {
  const index = sample.index;
  if (!sample.hasHeader && !index.unclosed) return true;
  if (!sample.hasHeader || sample.hasFault(sample.header)) {
    fail(
      "unclosed-quote",
      `A quote in the header, on line ${line}, does not enclose a whole name. Correct it, or set \`quote: none\` or \`escape\`.`,
    );
    return false;
  }
  if (isUtf8(index.text(sample.header))) return true;
  fail("bad-encoding", `The header, on line ${line}, is not valid UTF-8. ${ENCODING_ADVICE}`);
  return false;
}
