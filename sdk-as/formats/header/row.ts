import { isPhrase, isUsualName } from "./cells.ts";

/** One of the first rows of a file or a sheet. Blank rows are left out. Most cells are never asked for. */
export abstract class HeadRow {
  /** From 1. */
  line: i32 = 0;
  /** Its number of cells. A sheet's rows all have as many. */
  width: i32 = 0;
  /** How many cells are not blank. */
  filled: i32 = 0;
  /** The number of cells up to the last that is not blank. */
  reach: i32 = 0;
  /** A blank row comes before it. */
  afterBlank: bool = false;
  /** A space follows each of its delimiters, as in a sentence, and the table has no such spaces. */
  isSentence: bool = false;

  /** Without outer spaces. Past the row's end it is empty. */
  abstract cell(column: i32): string;

  hasPhrase(): bool {
    for (let column = 0; column < this.reach; column++) if (isPhrase(this.cell(column))) return true;
    return false;
  }

  countUsualNames(): i32 {
    let count = 0;
    for (let column = 0; column < this.reach; column++) if (isUsualName(this.cell(column))) count++;
    return count;
  }

  /** The first cell that is not blank. */
  firstText(): string {
    let column = 0;
    while (column < this.reach && this.cell(column) === "") column++;
    return this.cell(column);
  }
}
