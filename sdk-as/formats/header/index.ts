// Finds the header among the first rows of a table. A row is left out only on evidence, and where the evidence
// does not settle it, the answer is a question for the user.
//
// This folder is both AssemblyScript and TypeScript: the CSV plugin and the host's xlsx reader share it.
import { isPhrase, isUsualName, wordCount } from "./cells.ts";
import { Likeness, likenessOf, typedShare } from "./likeness.ts";
import { HeadRow } from "./row.ts";

// In `export … from` the compiler drops the extension, and would take the file for a second one.
export { HeadRow, typedShare };

/** How many rows that are not blank the search wants. */
export const HEAD_ROWS = 200;
/** A blank row further down is taken to lie within the table. */
const MOST_BLOCK_ROWS = 10;

/** The `header` property. */
export enum Header {
  Unset,
  Present,
  Absent,
}

export class HeaderSearch {
  /** The index of the header or, in a table without one, of the first row. */
  row: i32 = 0;
  /** Unless it is empty, what the user must settle. It names lines, and never what they hold. */
  question: string = "";
  /** The first property that the question asks for. */
  property: string = "";

  private rows: HeadRow[];
  /** The table's number of cells in a row, and the most that a row of it fills and reaches. */
  private width: i32;
  private filled: i32 = 1;
  private reach: i32 = 1;

  /** `skipped` says that `skip` is set, so the rows start with the table. */
  constructor(rows: HeadRow[], width: i32, header: Header, skipped: bool) {
    this.rows = rows;
    this.width = width;
    for (let at = 0; at < rows.length; at++) {
      if (rows[at].width !== width || rows[at].filled <= this.filled) continue;
      this.filled = rows[at].filled;
      this.reach = rows[at].reach;
    }
    if (rows.length > 0) this.search(header, skipped);
  }

  private search(header: Header, skipped: bool): void {
    if (header === Header.Absent) {
      if (!skipped) this.questionTitles();
      return;
    }
    if (!skipped) this.row = this.countPreamble(header);
    if (header === Header.Unset && this.question === "" && likenessOf(this.rows, this.row) === Likeness.Data)
      this.askForHeader(this.row);
  }

  private countPreamble(header: Header): i32 {
    const rows = this.rows;
    const first = this.countComments();
    const table = this.pastTitles(first);
    if (table === first) {
      if (first > 0 && this.couldBeNames(first - 1)) return this.settleLastComment(first, header);
      return this.settleBlock(first);
    }
    if (!this.startsTable(table)) return first;
    const likeness = likenessOf(rows, table);
    if (likeness === Likeness.Names) return table;
    const apart = this.isSetApart(table);
    // A note beside one row makes all the others look short.
    if (!apart && this.mostFillAtMost(rows[first].filled)) return first;
    if (likeness === Likeness.LikelyNames && rows[table].filled * 2 > this.filled) return table;
    const titled = apart || isPhrase(rows[first].firstText()) || rows[first].isSentence;
    if (likeness === Likeness.Unknown && titled) return table;
    if (apart && header === Header.Present) return table;
    if (!titled && !this.isLoneWord(first, likeness)) return first;
    this.askForSkip(first, table, likeness === Likeness.Data);
    return table;
  }

  /** Whether a row of one value is as likely a title as a header with blank names. */
  private isLoneWord(at: i32, next: Likeness): bool {
    const row = this.rows[at];
    if (row.filled > 1) return false;
    if (row.width !== this.width) return true;
    if (row.cell(0) === "") return next !== Likeness.Data && this.filled > 2;
    // Titles start with a capital.
    const isName = isUsualName(row.cell(0)) || row.cell(0) === row.cell(0).toLowerCase();
    return next !== Likeness.Data || this.filled > 2 || !isName;
  }

  /** Some programs write the names as the last comment. */
  private settleLastComment(first: i32, header: Header): i32 {
    const likeness = likenessOf(this.rows, first);
    if (likeness === Likeness.Data && this.filled > 1 && header === Header.Unset) return first - 1;
    if (likeness === Likeness.Data || (likeness === Likeness.Unknown && this.filled > 1))
      this.askForSkip(first - 1, first, likeness === Likeness.Data);
    return first;
  }

  /** Rows as wide as the table may be titles too, if a row of names follows them. */
  private settleBlock(first: i32): i32 {
    const rows = this.rows;
    const text = rows[first].firstText();
    const single = this.filled === 1;
    const next = this.pastBlock(first);
    if (next < rows.length - 1 && rows[next].filled === this.filled) {
      const likeness = likenessOf(rows, next);
      const named = likeness === Likeness.Names || likeness === Likeness.LikelyNames;
      if (single && named && isPhrase(text)) return next;
      const doubtful = single ? named || (next === first + 1 && wordCount(text) > 1) : likeness === Likeness.Names;
      if (doubtful) this.askForSkip(first, next, !named);
    } else if (this.couldLabelNext(first)) this.askForSkip(first, first + 1, false);
    return first;
  }

  /** Whether the next row reads more like names than this one. It may also be a row of units. */
  private couldLabelNext(at: i32): bool {
    const rows = this.rows;
    if (at + 3 >= rows.length || rows[at + 1].filled !== this.filled) return false;
    const text = rows[at].firstText();
    const usual = rows[at + 1].countUsualNames() * 2 > this.filled && rows[at].countUsualNames() === 0;
    const labels = this.filled === 1 ? wordCount(text) > 1 : this.filled === 2 && text.endsWith(":");
    if (!usual && !labels) return false;
    if (usual && rows[at + 2].countUsualNames() === 0) return true;
    const likeness = likenessOf(rows, at + 1);
    return labels && (likeness === Likeness.Names || (likeness === Likeness.LikelyNames && isPhrase(text)));
  }

  /** Without a header nothing is left out unasked, but a title must not pass for a row either. */
  private questionTitles(): void {
    const rows = this.rows;
    const comments = this.countComments();
    const table = this.filled === 1 && comments === 0 ? this.pastBlock(0) : this.pastTitles(comments);
    if (table === 0 || table === rows.length) return;
    const text = rows[0].firstText();
    if (this.filled === 1) {
      if (comments === 0 && (table > 1 || wordCount(text) === 1)) return;
    } else if (comments === 0 && !this.isSetApart(table)) {
      if (rows[0].filled > 1 || rows.length < 3 || this.mostFillAtMost(1)) return;
      const likeness = likenessOf(rows, table - 1);
      const alone = this.countFillingAtMost(1) === table - 1;
      if (likeness === Likeness.Data || !(alone || likeness === Likeness.Names || isPhrase(text))) return;
    }
    this.row = table;
    this.property = "skip";
    this.question =
      `Line ${rows[0].line} could be a title or a row. Set \`skip: ${rows[table].line - 1}\` if the table starts on ` +
      `line ${rows[table].line}, or \`skip: ${rows[0].line - 1}\` to read every row.`;
  }

  private askForHeader(at: i32): void {
    const line = this.rows[at].line;
    const skip = at > 0 ? ` and \`skip: ${line - 1}\`` : "";
    this.property = "header";
    this.question =
      `Line ${line} reads like data, not like the names of columns. Set \`header: false\`${skip} if it is a row, ` +
      "or `header: true` if it has the names. If they come further down, set `skip` to the lines above them.";
  }

  private askForSkip(first: i32, table: i32, couldBeData: bool): void {
    const upper = this.rows[first].line;
    const lower = this.rows[table].line;
    const second = couldBeData
      ? `. If the table starts on line ${lower}, set \`skip: ${lower - 1}\`, with \`header: true\` or \`header: false\`.`
      : `, or \`skip: ${lower - 1}\` if line ${lower} has them.`;
    this.property = "skip";
    this.question = `Line ${upper} could be a title or the header. Set \`skip: ${upper - 1}\` if it has the names${second}`;
  }

  private countComments(): i32 {
    let count = 0;
    while (count < this.rows.length - 1 && this.isComment(this.rows[count])) count++;
    return count;
  }

  /** `#,name` and `# of items,total` are headers. */
  private isComment(row: HeadRow): bool {
    const text = row.cell(0);
    if (!text.startsWith("#")) return false;
    if (row.width !== this.width) return true;
    return (text === "#" || text.startsWith("# ")) && (row.filled === 1 || row.isSentence);
  }

  private couldBeNames(at: i32): bool {
    const row = this.rows[at];
    if (row.filled !== this.filled || row.width !== this.width || row.cell(0) === "#") return false;
    // The `#` counts as a word.
    for (let column = 0; column < row.reach; column++) {
      if (wordCount(row.cell(column)) > (column === 0 ? 4 : 3)) return false;
    }
    return true;
  }

  private pastTitles(at: i32): i32 {
    while (this.filled > 1 && at < this.rows.length && this.couldBeTitle(at)) at++;
    return at;
  }

  /** The row after a short block that ends in a blank row, or else the number of rows. */
  private pastBlock(first: i32): i32 {
    const rows = this.rows;
    let next = first + 1;
    while (next < rows.length && !rows[next].afterBlank) next++;
    if (next > first + MOST_BLOCK_ROWS || next === rows.length || !this.isSetApart(next)) return rows.length;
    // In one column a blank row is a missing value, and those seldom come alone.
    for (let at = next + 1; this.filled === 1 && at < rows.length; at++) if (rows[at].afterBlank) return rows.length;
    return next;
  }

  private couldBeTitle(at: i32): bool {
    const row = this.rows[at];
    if (row.filled === 1 || this.groupsNames(at)) return true;
    const sparse = row.filled * 2 <= this.filled;
    if (row.width !== this.width) return sparse || row.isSentence || this.blankBeforeTable(at);
    const short = row.reach < this.reach;
    if (short && sparse) return true;
    const isFact = row.filled === 2 && row.cell(0).endsWith(":") && !row.cell(1).endsWith(":");
    if (!short && !isFact && !row.isSentence) return false;
    const next = this.pastBlock(at);
    if (next === this.rows.length) return row.isSentence && row.hasPhrase() && this.hasNames(at + 1);
    for (let other = at + 1; other < next; other++) if (this.rows[other].filled > row.filled + 1) return false;
    return (!short || next === at + 1 || row.filled === 2) && likenessOf(this.rows, next) !== Likeness.Data;
  }

  /** A sparse row of headings over a full row of names. */
  private groupsNames(at: i32): bool {
    const rows = this.rows;
    if (rows[at].filled * 2 > this.filled || at + 1 === rows.length) return false;
    return rows[at + 1].filled === this.filled && rows[at + 1].reach === this.width && this.hasNames(at + 1);
  }

  private hasNames(at: i32): bool {
    return at < this.rows.length && likenessOf(this.rows, at) === Likeness.Names;
  }

  /** Whether a blank row lies between this row and the first of the table's width. */
  private blankBeforeTable(at: i32): bool {
    while (at < this.rows.length && this.rows[at].width !== this.width) at++;
    return at < this.rows.length && this.isSetApart(at);
  }

  /** A blank row comes before it and none after, which would suggest one after every row. */
  private isSetApart(at: i32): bool {
    return this.rows[at].afterBlank && !(at + 1 < this.rows.length && this.rows[at + 1].afterBlank);
  }

  /** Whether most of the rows under this one have the table's width. */
  private startsTable(at: i32): bool {
    let fitting = 0;
    for (let next = at + 1; next < this.rows.length; next++) if (this.rows[next].width === this.width) fitting++;
    return at < this.rows.length && fitting * 2 >= this.rows.length - at - 1;
  }

  private mostFillAtMost(cells: i32): bool {
    const count = this.countFillingAtMost(cells);
    return count > 0 && count * 2 >= this.rows.length - 1;
  }

  /** The first row is not counted. */
  private countFillingAtMost(cells: i32): i32 {
    let count = 0;
    for (let at = 1; at < this.rows.length; at++) if (this.rows[at].filled <= cells) count++;
    return count;
  }
}
