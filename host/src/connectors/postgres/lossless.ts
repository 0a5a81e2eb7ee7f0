// Converts a column to a table's type, and rejects each value that would read differently afterwards.
import { converter } from "../../batch/convert/index.ts";
import { isFloat, isScaled } from "../../batch/convert/numbers.ts";
import { asBuffer, isValid, offsetsOf, valuesOf } from "../../batch/layout.ts";
import { textsOf } from "../../batch/texts.ts";
import type { Column, Type } from "../../batch/types.ts";
import { columnFromValues } from "../../batch/values.ts";
import { type Conversion, type Convert, prepareConversion } from "../../step-api/conversion.ts";
import { Rejections } from "../../step-api/rejections.ts";
import { arePlainNumbers } from "./literals.ts";

const TEXT: Type = { kind: "text" };
const [ZERO, ONE, NINE, POINT] = Buffer.from("019.");
/** Postcodes, account and phone numbers. In a `json` column they are quoted. */
const CODE = /^["\s]*([+-]?0\d|\+\d+["\s]*$)/;
/** Within what `numeric` holds. */
const NUMERIC = /^(-?\d{1,9999}(\.\d{1,6000})?(e[+-]?\d{1,4})?|NaN|-?Infinity)$/i;

/** The result has the type `to`, or is text that the server reads as that type. */
export function losslessConversion(conversion: Conversion, sensitive: boolean): Convert {
  const { name, from, to, options } = conversion;
  const convert = prepareConversion({ ...conversion, options: { ...options, exact: true } }, sensitive);
  if (!isScaled(to) && !isFloat(to)) return convert;
  const isText = from.kind === "text" || from.kind === "json";
  const hasPoint = !options.locale && (options.decimalMark ?? ".") === ".";
  const serverKeeps = to.kind === "number" ? (text: string) => NUMERIC.test(text) : isFloat(to) && floatSpelling(to);
  return (given, rejections) => {
    for (const row of isText ? codes(given) : [])
      rejections.add(row, {
        code: "not-storable",
        column: name,
        message:
          "the value would lose its leading zero or plus sign as a number. Make the table's column text, or give the input's column a numeric type with `types`.",
      });
    if (isText && !hasPoint) return convert(given, rejections);
    if (arePlainNumbers(given, to)) return given;
    if (!serverKeeps) return convert(given, rejections);
    const failed = new Rejections();
    const column = convert(given, failed);
    if (failed.size === 0) return column;
    // Our conversion is narrower than the server's, so some of these can go as they are.
    const [before, after] = [given, column].map((each) => textsOf(converter(each.type, TEXT)(each).column));
    const [, reasons] = failed.of({ rows: given.length, columns: [] });
    for (let row = 0, at = 0; row < given.length; row++) {
      if (!failed.has(row)) continue;
      const reason = reasons[at++];
      if (serverKeeps(before[row] ?? "")) after[row] = before[row];
      else rejections.add(row, reason);
    }
    return columnFromValues(TEXT, after);
  };
}

function codes(text: Column): number[] {
  const [bytes, offsets, rows]: [Buffer, Int32Array, number[]] = [asBuffer(valuesOf(text)), offsetsOf(text), []];
  for (let row = 0; row < text.length; row++) {
    const start = offsets[row];
    const first = bytes[start];
    if ((first >= ONE && first <= NINE) || offsets[row + 1] - start < 2) continue;
    if (first === ZERO && bytes[start + 1] === POINT) continue;
    if (isValid(text.validity, row) && CODE.test(bytes.toString("latin1", start, offsets[row + 1]))) rows.push(row);
  }
  return rows;
}

/** Programs print floats with more digits than they need, as in 0.10000000000000001. That is still the same float. */
function floatSpelling({ kind }: Type): (text: string) => boolean {
  const digitsOf = (text: string): string => text.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");
  return (text) => {
    const float = kind === "float32" ? Math.fround(Number(text)) : Number(text);
    const digits = digitsOf(text);
    if (!NUMERIC.test(text) || digits.length === 0 || digits.length > 100) return false;
    return digitsOf(float.toPrecision(digits.length)) === digits;
  };
}
