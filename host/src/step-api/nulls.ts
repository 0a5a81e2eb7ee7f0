// The `nulls` of `read`: words such as `NA` that a file has in place of a missing value.
import { allocateInts, offsetsOf, valuesOf } from "../batch/layout.ts";
import { takeColumn } from "../batch/select.ts";
import { textsOf } from "../batch/texts.ts";
import type { Column } from "../batch/types.ts";
import type { Property } from "../contract/documents.ts";

export const NULLS: Property = {
  name: "nulls",
  kind: "list",
  item: { kind: "text" },
  label: "Missing values",
  help: "What the file has in place of a missing value, such as `NA`. Each is read as null, in every column.",
};

const NUMBER = /^-?\d+(\.\d+)?$/;
const NUMBER_KINDS = /^(u?int\d+|float\d+|decimal|number)$/;

/** Returns a function that makes null the values of a column that are one of `words`. */
export function nullMarker(words: readonly string[]): (column: Column) => Column {
  const numbers = words.filter((word) => NUMBER.test(word));
  const texts = words.map((word) => Buffer.from(word));
  const json = [...words.map((word) => JSON.stringify(word)), ...numbers].map((word) => Buffer.from(word));
  return (column) => {
    const { kind } = column.type;
    if (kind === "text" || kind === "json") return nullIf(column, bytesAmong(column, kind === "text" ? texts : json));
    return numbers.length > 0 && NUMBER_KINDS.test(kind) ? nullIf(column, numberAmong(column, numbers)) : column;
  };
}

function nullIf(column: Column, matches: (row: number) => boolean): Column {
  let rows: Int32Array | undefined;
  for (let row = 0; row < column.length; row++) {
    if (!matches(row)) continue;
    rows ??= allocateInts(column.length).map((_, index) => index);
    rows[row] = -1;
  }
  return rows ? takeColumn(column, rows) : column;
}

function bytesAmong(column: Column, words: readonly Uint8Array[]): (row: number) => boolean {
  const offsets = offsetsOf(column);
  const values = valuesOf(column);
  return (row) => {
    const start = offsets[row];
    const length = offsets[row + 1] - start;
    for (const word of words) {
      if (word.length !== length) continue;
      let at = 0;
      while (at < length && word[at] === values[start + at]) at++;
      if (at === length) return true;
    }
    return false;
  };
}

/** A stored number has no spelling of its own, so `-999` also stands for `-999.00`. */
function numberAmong(column: Column, words: readonly string[]): (row: number) => boolean {
  const shortest = (text: string): string => (text.includes(".") ? text.replace(/\.?0*$/, "") : text);
  const wanted = new Set(words.map(shortest));
  const texts = textsOf(column);
  return (row) => wanted.has(shortest(texts[row] ?? ""));
}
