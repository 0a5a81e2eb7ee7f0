// The functions by which a query converts untyped text, and what is said of a value that does not convert.
import { type Convert, chain } from "../../batch/convert/conversion.ts";
import { converter } from "../../batch/convert/index.ts";
import { sliceColumn } from "../../batch/select.ts";
import { textsOf } from "../../batch/texts.ts";
import type { Type } from "../../batch/types.ts";
import { columnFromValues } from "../../batch/values.ts";
import { quoteValue } from "../../step-api/conversion.ts";
import { type Place, runError, type SluicewayError } from "../../support/errors.ts";
import { duckdb } from "./bindings.ts";
import type { SqlFunction } from "./functions.ts";
import type { TableColumn } from "./messages.ts";
import type { Reader } from "./operands.ts";
import { readVector } from "./read-vector.ts";

const TEXT: Type = { kind: "text" };

export class Unreadable {
  constructor(
    readonly columns: TableColumn[],
    readonly text: string,
    private readonly reason: string,
  ) {}

  explained({ name }: TableColumn, place: Place, discreet: boolean): SluicewayError {
    const advice =
      "The query orders this column or computes with it. Where it is read, list a mark for no value under `nulls`, " +
      `or declare the column as text with \`types\`.`;
    const message = `${quoteValue(discreet ? undefined : this.text)} ${this.reason}. ${advice}`;
    return runError("not-convertible", message, { ...place, column: name });
  }
}

export function readerFunction({ name, to, options, columns, lenient }: Reader): SqlFunction {
  // DuckDB has no number whose scale differs from row to row, so it gets the plain text of one.
  const returns = to.kind === "number" ? TEXT : to;
  const read = converter(TEXT, to, options);
  const convert = returns === to ? read : keepingHex(chain(read, converter(to, TEXT, {})));
  return {
    name,
    takes: [TEXT],
    returns,
    call(input) {
      const texts = readVector(duckdb.data_chunk_get_vector(input, 0), TEXT, duckdb.data_chunk_get_size(input));
      const { column, failures } = convert(texts);
      if (lenient || failures.length === 0) return column;
      const [{ row, reason }] = failures;
      throw new Unreadable(columns, textsOf(sliceColumn(texts, row, row + 1))[0] as string, reason);
    },
  };
}

/** `0x1F` is the same in every locale, and only DuckDB reads it. */
function keepingHex(respell: Convert): Convert {
  return (source) => {
    const { column, failures } = respell(source);
    if (failures.length === 0) return { column, failures };
    const written = textsOf(source);
    const isHex = (row: number): boolean => /^0x/i.test(written[row] ?? "");
    const texts = textsOf(column).map((text, row) => (isHex(row) ? written[row] : text));
    return { column: columnFromValues(TEXT, texts), failures: failures.filter(({ row }) => !isHex(row)) };
  };
}
