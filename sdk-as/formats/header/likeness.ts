// Compares a row with those below it, column by column, to tell names from data.
import { codesMatch, isUsualName, isYear, Kind, kindOf, plainNumber, styleOf, wordsMatch } from "./cells.ts";
import { HeadRow } from "./row.ts";

const COMPARED_ROWS = 30;
/** Wider rows are judged by this many columns. */
const COMPARED_COLUMNS = 256;
const MOST_YEARS_APART = 25;

export enum Likeness {
  /** It has values like those below it. */
  Data,
  /** Text over text, with nothing to tell. */
  Unknown,
  /** Text over text, spelled as names are. */
  LikelyNames,
  /** Words over numbers, dates and the like. */
  Names,
}

export function likenessOf(rows: HeadRow[], at: i32): Likeness {
  const row = rows[at];
  const below: HeadRow[] = [];
  for (let next = at + 1; next < rows.length && below.length < COMPARED_ROWS; next++) {
    // Files that were joined repeat their header.
    if (row.filled === 1 || !isRepeat(row, rows[next])) below.push(rows[next]);
  }
  const evidence = new Evidence(below);
  const columns = Math.min(row.reach, COMPARED_COLUMNS);
  let allWords = true;
  for (let column = 0; column < columns && allWords; column++) allWords = kindOf(row.cell(column)) === Kind.Word;
  for (let column = 0; column < columns; column++) {
    evidence.add(row.cell(column), column);
    // The usual header is known by its first column of numbers.
    if (allWords && evidence.names > 0) break;
  }
  return evidence.likeness(row);
}

/** The share of the first rows' cells that are neither words nor codes. */
export function typedShare(rows: HeadRow[]): f64 {
  let typed: f64 = 0;
  let all: f64 = 0;
  for (let at = 0; at < rows.length && at < COMPARED_ROWS; at++) {
    for (let column = 0; column < rows[at].reach && column < COMPARED_COLUMNS; column++) {
      const kind = kindOf(rows[at].cell(column));
      if (kind !== Kind.Word && kind !== Kind.Code && kind !== Kind.Missing) typed += 1;
      all += 1;
    }
  }
  return typed / Math.max(all, 1);
}

function isRepeat(row: HeadRow, other: HeadRow): bool {
  for (let column = 0; column < row.reach; column++) {
    const text = row.cell(column);
    if (text !== other.cell(column) || (text !== "" && kindOf(text) !== Kind.Word)) return false;
  }
  return true;
}

class Evidence {
  private below: HeadRow[];
  private cells: i32 = 0;
  /** Cells over values of another kind. */
  names: i32 = 0;
  /** Points for words that are spelled unlike the words below them. */
  private hints: i32 = 0;
  /** Words that occur again in their column, or are made like all the others in it. */
  private repeats: i32 = 0;
  /** Cells of the same kind as the values below them, other than words and numbers. */
  private alike: i32 = 0;
  /** Numbers over numbers, and how many of them are years over numbers that are not. */
  private numbers: f64[] = [];
  private years: i32 = 0;
  /** The first value under each of those numbers. */
  private nextNumbers: f64[] = [];
  /** Some value under those numbers is a whole number of up to four digits. */
  private overSmallIntegers: bool = false;

  constructor(below: HeadRow[]) {
    this.below = below;
  }

  add(text: string, column: i32): void {
    const kind = kindOf(text);
    if (kind === Kind.Missing) return;
    this.cells++;
    const values: string[] = [];
    let words = 0;
    let same = 0;
    for (let at = 0; at < this.below.length; at++) {
      const value = this.below[at].cell(column);
      const other = kindOf(value);
      if (other === Kind.Missing) continue;
      values.push(value);
      if (other === Kind.Word) words++;
      if (other === kind && (kind !== Kind.Code || codesMatch(text, value))) same++;
    }
    // One word among them may be a row of units.
    const overValues = values.length > 0 && (words * 4 <= values.length || (words === 1 && values.length === 3));
    const isAlike = values.length > 0 ? same * 2 >= values.length : this.below.length === 0 && kind !== Kind.Code;
    if (kind === Kind.Word) {
      if (values.includes(text)) this.repeats++;
      else if (allMatch(text, values)) this.repeats++;
      else if (overValues) this.names++;
      else this.hints += isUsualName(text) ? 2 : standsOut(text, values) ? 1 : 0;
    } else if (kind === Kind.Number) {
      if (isAlike) this.addNumber(text, values);
    } else if (isAlike) this.alike++;
    else if (overValues && same === 0 && kindOf(values[values.length - 1]) === Kind.Number) this.names++;
  }

  likeness(row: HeadRow): Likeness {
    const labels = this.numbersAreLabels(row);
    const alike = this.alike + (labels ? 0 : this.numbers.length);
    const names = this.names + (labels ? this.numbers.length : 0);
    if (alike > 0 && alike >= names) return Likeness.Data;
    if (names > 0) return Likeness.Names;
    if (this.repeats > this.hints) return Likeness.Data;
    return this.hints * 2 > this.cells ? Likeness.LikelyNames : Likeness.Unknown;
  }

  private addNumber(text: string, values: string[]): void {
    this.numbers.push(plainNumber(text));
    this.nextNumbers.push(values.length > 0 ? plainNumber(values[0]) : NaN);
    let years = 0;
    for (let at = 0; at < values.length; at++) {
      if (isYear(values[at])) years++;
      if (values[at].length <= 4 && !values[at].includes(".") && !values[at].includes(","))
        this.overSmallIntegers = true;
    }
    if (isYear(text) && years * 2 <= values.length) this.years++;
  }

  /** Whether the numbers name their columns, as years, months or the sizes in a price list do. */
  private numbersAreLabels(row: HeadRow): bool {
    const numbers = this.numbers;
    if (numbers.length === 0) return false;
    let rising = numbers.length > 1;
    let close = true;
    let varies = false;
    for (let at = 1; at < numbers.length; at++) {
      const step = numbers[at] - numbers[at - 1];
      rising = rising && step > 0;
      close = close && Math.abs(step) <= MOST_YEARS_APART;
      varies = varies || step !== 0;
    }
    const besideNames = this.names > 0 || this.hints > 1;
    if (this.years === numbers.length) {
      if (besideNames || (close && varies)) return true;
      return numbers.length === 1 && this.cells > 1 && (this.hints > 0 || !this.overSmallIntegers);
    }
    // Rows of numbers that all go up in even steps are data.
    const enough = numbers.length > 2 || (numbers.length === 2 && numbers[0] === 0 && row.cell(0) === "");
    const series =
      enough && rising && hasEvenSteps(numbers) && (numbers.length === 2 || !hasEvenSteps(this.nextNumbers));
    if (series && this.below.length > 0 && (numbers.length < row.width || !this.overSmallIntegers)) return true;
    return rising && besideNames;
  }
}

function hasEvenSteps(numbers: f64[]): bool {
  for (let at = 2; at < numbers.length; at++)
    if (numbers[at] - numbers[at - 1] !== numbers[1] - numbers[0]) return false;
  return true;
}

function allMatch(text: string, values: string[]): bool {
  for (let at = 0; at < values.length; at++) if (!wordsMatch(text, values[at])) return false;
  return values.length > 1;
}

/** Whether none of two values or more has the style of this text, or a few values recur and it is not among them. */
function standsOut(text: string, values: string[]): bool {
  const style = styleOf(text);
  let alike = 0;
  let distinct = 0;
  for (let at = 0; at < values.length; at++) {
    if (styleOf(values[at]) === style) alike++;
    if (values.indexOf(values[at]) === at) distinct++;
  }
  return values.length > 1 && (alike === 0 || distinct * 6 <= values.length);
}
