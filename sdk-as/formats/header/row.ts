import { isPhrase } from "./cells.ts";

/** One of the first rows of a file or a sheet. Blank rows are left out. */
export class HeadRow {
  /** From 1. */
  line: i32;
  /** Without outer spaces. A sheet's rows all have as many. */
  cells: string[];
  /** A blank row comes before it. */
  afterBlank: bool = false;
  /** A space follows each of its delimiters, as in a sentence, and the table has no such spaces. */
  isSentence: bool = false;
  /** How many cells are not blank. */
  filled: i32 = 0;
  /** The number of cells up to the last that is not blank. */
  reach: i32 = 0;

  constructor(line: i32, cells: string[]) {
    this.line = line;
    this.cells = cells;
    for (let column = 0; column < cells.length; column++) {
      if (cells[column] === "") continue;
      this.filled++;
      this.reach = column + 1;
    }
  }

  cell(column: i32): string {
    return column < this.cells.length ? this.cells[column] : "";
  }

  hasPhrase(): bool {
    for (let column = 0; column < this.reach; column++) if (isPhrase(this.cells[column])) return true;
    return false;
  }

  /** The first cell that is not blank. */
  firstText(): string {
    let column = 0;
    while (column < this.reach && this.cells[column] === "") column++;
    return this.cell(column);
  }
}
