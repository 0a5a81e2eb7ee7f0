// Rows that describe a table and are none of its data: units under the header, and a closing total.
import { Kind, kindOf, plainNumber } from "./cells.ts";
import { HeadRow } from "./row.ts";

/** How many of its neighbours such a row is compared with. */
export const NEIGHBOURS = 30;
const COMPARED_COLUMNS = 256;
/** A total of rounded values may fall short of their sum. */
const ROUNDING = 0.99;

const TOTAL_WORDS: string[] = (
  "total|totals|grand total|overall total|sum|summe|gesamt|gesamtsumme|gesamtergebnis|insgesamt|totaal|totale|totalt|" +
  "total général|total general|total geral|totaux|somme|suma|summa|razem|итого|всего|合計|合计|总计"
).split("|");
const UNITS: string[] = (
  "% $ € £ ¥ usd eur gbp chf jpy mm cm m km in ft mi miles mg g kg t lb lbs oz ml l m2 m3 m² m³ ha ms s sec min h " +
  "hours days years k degc degf deg v mv kv ma w kw mw wh kwh mwh hz pa hpa kpa bar mbar psi ppm ppb rpm mph db pcs"
).split(" ");

export const TOTAL_QUESTION =
  "The last row reads like the total of those above it. Set `total-row: skip` to leave it out, or `total-row: keep` if it is data.";

export function unitsQuestion(row: HeadRow): string {
  return `Line ${row.line} reads like the columns' units. Set \`units-row: skip\` to leave it out, or \`units-row: keep\` if it is data.`;
}

/** Whether a row is a word for total and then nothing but numbers. */
export function isLabelledTotal(row: HeadRow): bool {
  if (row.filled < 2 || !isTotalWord(row.firstText())) return false;
  let numbers = 0;
  for (let column = labelColumn(row) + 1; column < row.reach; column++) {
    const kind = kindOf(row.cell(column));
    if (kind === Kind.Number) numbers++;
    else if (kind !== Kind.Missing) return false;
  }
  return numbers > 0;
}

/** Whether some of the rows above a labelled total allow it to be one. `Total` may be a category, or a company. */
export function couldSum(row: HeadRow, above: HeadRow[]): bool {
  const label = labelColumn(row);
  const parts: HeadRow[] = [];
  for (let at = 0; at < above.length; at++) {
    const text = above[at].cell(label);
    if (text === row.cell(label)) return false;
    if (!text.toLowerCase().includes("total") && !text.toLowerCase().includes("summe")) parts.push(above[at]);
  }
  for (let column = label + 1; column < row.reach && column < COMPARED_COLUMNS; column++) {
    if (kindOf(row.cell(column)) === Kind.Number && reachesSum(row.cell(column), parts, column)) return true;
  }
  return false;
}

/** Whether a row has no number or date, as no row of units has. */
export function hasOnlyWords(row: HeadRow): bool {
  for (let column = 0; column < row.reach && column < COMPARED_COLUMNS; column++) {
    const kind = kindOf(row.cell(column));
    if (kind === Kind.Number || kind === Kind.Grouped) return false;
  }
  return true;
}

/** Whether a row has a unit over a column of numbers, and nothing that could be a value of its column. */
export function isUnitsRow(row: HeadRow, below: HeadRow[]): bool {
  if (!hasOnlyWords(row)) return false;
  let units = 0;
  for (let column = 0; column < row.reach && column < COMPARED_COLUMNS; column++) {
    const text = row.cell(column);
    if (kindOf(text) === Kind.Missing) continue;
    if (holdsOnly(Kind.Number, below, column)) units += isUnit(text) ? 1 : 0;
    else if (!isBracketed(text) && !holdsOnly(Kind.Grouped, below, column)) return false;
  }
  return units > 0;
}

function isTotalWord(text: string): bool {
  return TOTAL_WORDS.includes((text.endsWith(":") ? text.slice(0, -1) : text).trim().toLowerCase());
}

function labelColumn(row: HeadRow): i32 {
  let column = 0;
  while (column < row.reach && row.cell(column) === "") column++;
  return column;
}

/** Other rows may lie further up, so only a number below the sum speaks against a total. */
function reachesSum(total: string, parts: HeadRow[], column: i32): bool {
  let sum: f64 = 0;
  for (let at = 0; at < parts.length; at++) {
    const text = parts[at].cell(column);
    if (kindOf(text) !== Kind.Number) continue;
    if (!(plainNumber(text) >= 0)) return true;
    sum += plainNumber(text);
  }
  // A point before three digits may mark thousands.
  const isGrouped = total.length > 4 && total.charAt(total.length - 4) === ".";
  const value = plainNumber(isGrouped ? total.replaceAll(".", "") : total);
  return !(value >= 0 && value < sum * ROUNDING);
}

function holdsOnly(kind: Kind, rows: HeadRow[], column: i32): bool {
  let count = 0;
  for (let at = 0; at < rows.length && at < NEIGHBOURS; at++) {
    const other = kindOf(rows[at].cell(column));
    if (other === kind) count++;
    else if (other !== Kind.Missing) return false;
  }
  return count > 1;
}

function isUnit(text: string): bool {
  return isBracketed(text) || text.startsWith("°") || UNITS.includes(text.toLowerCase().split("/")[0]);
}

function isBracketed(text: string): bool {
  return (text.startsWith("(") && text.endsWith(")")) || (text.startsWith("[") && text.endsWith("]"));
}
