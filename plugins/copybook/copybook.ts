// Reads the entries of a copybook into a tree of items.
import { MOST_RECORD_BYTES } from "sluiceway/sdk/formats";
import { Item, Usage } from "./item";
import { Picture, wholeNumber } from "./picture";
import { Entry, entriesOf } from "./words";

/** The names of each usage, in the order of `Usage`. */
const USAGES = [
  ["DISPLAY"],
  ["BINARY", "COMP", "COMP-0", "COMP-4"],
  ["COMP-5"],
  ["COMP-3", "PACKED-DECIMAL"],
  ["COMP-1"],
  ["COMP-2"],
];
/** Words that say nothing about the bytes. */
const NOISE = "IS USAGE SIGN CHARACTER TIMES JUST JUSTIFIED RIGHT BLANK WHEN ZERO ZEROS ZEROES GLOBAL EXTERNAL".split(
  " ",
);
/** Clauses that say nothing about the bytes either, and run up to the next clause. */
const REMARKS = "VALUE VALUES ASCENDING DESCENDING INDEXED OF IN".split(" ");
const CLAUSES =
  "PIC PICTURE REDEFINES OCCURS DEPENDING LEADING TRAILING SEPARATE SYNC SYNCHRONIZED POINTER INDEX".split(" ");
const RENAMES = 66;
const LONE_FIELD = 77;
const CONDITION = 88;

export class Copybook {
  /** The group whose children are the columns. */
  record: Item = new Item(0, 1);
  /** The first thing that is wrong with it. */
  problem: string = "";
  /** The groups that are open, outermost first, and the last item. */
  private path: Item[] = [];
  private named: Map<string, Item> = new Map<string, Item>();
  private words: string[] = [];
  private at: i32 = 0;

  /** `decimalPoint` is empty when nobody has said which mark it is. */
  constructor(private decimalPoint: string) {}

  read(source: string, ieee: bool): Copybook {
    const entries = entriesOf(source);
    this.path = [this.record];
    for (let index = 0; index < entries.length && this.problem === ""; index++) this.add(entries[index]);
    this.check(this.record);
    if (this.problem !== "") return this;
    const tops = this.record.children;
    if (tops.length === 1 && tops[0].level === 1 && tops[0].children.length > 0 && tops[0].occurs === 0)
      this.record = tops[0];
    this.record.settle(ieee);
    if (this.record.size > MOST_RECORD_BYTES)
      this.problem = `Its record is longer than the limit of ${MOST_RECORD_BYTES >> 20} MiB.`;
    else if (this.record.type.fields.length === 0) this.problem = "It names no field.";
    return this;
  }

  private add(entry: Entry): void {
    const level = wholeNumber(entry.words[0]);
    if (level === RENAMES || level === CONDITION) return;
    if (level < 1 || (level > 49 && level !== LONE_FIELD)) {
      this.complain(entry.line, `"${entry.words[0]}" is no level number. Put the text of any COPY in its place`);
      return;
    }
    const item = new Item(level === LONE_FIELD ? 1 : level, entry.line);
    while (this.path[this.path.length - 1].level >= item.level) this.path.pop();
    const group = this.path[this.path.length - 1];
    item.usage = group.usage;
    this.words = entry.words;
    this.at = 1;
    if (this.peek() !== "" && !startsClause(this.peek())) item.name = this.words[this.at++];
    if (item.name.toUpperCase() === "FILLER") item.name = "";
    // Records of level 1 are other views of the same bytes.
    if (item.level === 1 && group.children.length > 0) redefine(item, group.children[0]);
    while (this.at < this.words.length && this.problem === "") this.clause(item, group);
    if (item.picture.signed || item.picture.size === 0) {
      item.signLeads = item.signLeads || group.signLeads;
      item.signIsSeparate = item.signIsSeparate || group.signIsSeparate;
    }
    group.children.push(item);
    this.path.push(item);
    this.named.set(item.name.toUpperCase(), item);
  }

  private clause(item: Item, group: Item): void {
    const word = this.take();
    if (usageOf(word) >= 0) item.usage = <Usage>usageOf(word);
    else if (word === "PIC" || word === "PICTURE") this.picture(item, this.takeAfter("IS"));
    else if (word === "REDEFINES") this.redefines(item, group, this.take());
    else if (word === "OCCURS") this.occurs(item);
    else if (word === "DEPENDING") this.depending(item, this.takeAfter("ON"));
    else if (word === "LEADING" || word === "TRAILING") item.signLeads = word === "LEADING";
    else if (word === "SEPARATE") item.signIsSeparate = true;
    else if (REMARKS.includes(word)) this.skipRemark(item);
    else if (word.startsWith("SYNC"))
      this.complain(item.line, "SYNC is not supported. Write its slack bytes as FILLER");
    else if (!NOISE.includes(word))
      this.complain(item.line, `"${word}" is not supported here. Look for a missing full stop`);
  }

  private skipRemark(item: Item): void {
    for (let skipped = 0; this.peek() !== "" && !startsClause(this.peek()); skipped++) {
      if (skipped > 0 && wholeNumber(this.peek()) > 0) this.complain(item.line, "the entry has no full stop");
      this.at++;
    }
  }

  private picture(item: Item, text: string): void {
    const picture = Picture.parse(text, this.decimalPoint === "comma");
    if (!picture) this.complain(item.line, `the picture "${text}" is not supported`);
    else if (picture.doubtful && !picture.isText && this.decimalPoint === "")
      this.complain(
        item.line,
        `the picture "${text}" may have a decimal comma. Set \`decimal-point\` to comma or period`,
      );
    else if (!picture.isText && picture.precision > 38) this.complain(item.line, "a number has at most 38 digits");
    else item.picture = picture;
  }

  private redefines(item: Item, group: Item, name: string): void {
    for (let index = group.children.length - 1; index >= 0; index--) {
      const other = group.children[index];
      if (other.name.toUpperCase() === name) {
        redefine(item, other);
        return;
      }
      if (!other.redefines) break;
    }
    this.complain(item.line, `${name} is not the item before this one at its level`);
  }

  private occurs(item: Item): void {
    item.occurs = wholeNumber(this.take());
    if (this.peek() === "TO") item.occurs = wholeNumber(this.takeAfter("TO"));
    if (item.occurs < 1) this.complain(item.line, "OCCURS needs a count");
  }

  private depending(item: Item, name: string): void {
    const picture = this.named.has(name) ? this.named.get(name).picture : new Picture();
    if (picture.digits > 0 && !picture.isText && picture.scale === 0) item.counter = this.named.get(name);
    else this.complain(item.line, `${name} is no whole number that comes before this item`);
  }

  private check(item: Item): void {
    const picture = item.picture;
    const isGroup = item.children.length > 0;
    if (item.level === 0 && !isGroup) this.complain(1, "there is no entry");
    else if (isGroup && picture.size > 0) this.complain(item.line, "an item with a picture cannot have items under it");
    else if (!isGroup && picture.size === 0 && !item.isFloat) this.complain(item.line, "the field has no picture");
    else if (item.usage !== Usage.Display && picture.edited)
      this.complain(item.line, "the picture does not suit the usage");
    for (let index = 0; index < item.children.length; index++) this.check(item.children[index]);
  }

  private peek(): string {
    return this.at < this.words.length ? this.words[this.at].toUpperCase() : "";
  }

  private take(): string {
    const word = this.peek();
    this.at++;
    return word;
  }

  private takeAfter(optional: string): string {
    if (this.peek() === optional) this.at++;
    return this.take();
  }

  private complain(line: i32, message: string): void {
    if (this.problem === "") this.problem = `Line ${line}: ${message}.`;
  }
}

function redefine(item: Item, other: Item): void {
  item.redefines = true;
  item.shared = true;
  other.shared = true;
}

function usageOf(word: string): i32 {
  const short = word.replace("COMPUTATIONAL", "COMP");
  for (let usage = 0; usage < USAGES.length; usage++) if (USAGES[usage].includes(short)) return usage;
  return -1;
}

function startsClause(word: string): bool {
  return usageOf(word) >= 0 || CLAUSES.includes(word) || REMARKS.includes(word) || word === "USAGE" || word === "SIGN";
}
