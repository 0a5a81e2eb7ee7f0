import type { ConvertOptions } from "../batch/convert/conversion.ts";
import { converter } from "../batch/convert/index.ts";
import { sameType } from "../batch/schema.ts";
import { takeColumn } from "../batch/select.ts";
import { textsOf } from "../batch/texts.ts";
import type { Column, Type } from "../batch/types.ts";
import type { Rejection } from "./payload.ts";
import type { Rejections } from "./rejections.ts";

const LONGEST_QUOTE = 60;

/** How one column is to be converted, as plain data. */
export interface Conversion {
  name: string;
  from: Type;
  to: Type;
  options: ConvertOptions;
}

export type Convert = (column: Column, rejections: Rejections) => Column;

/** Throws a usage error when no value could convert. Messages quote the value unless it is `sensitive`. */
export function prepareConversion({ name, from, to, options }: Conversion, sensitive: boolean): Convert {
  if (sameType(from, to)) return (column) => column;
  const convert = converter(from, to, options);
  return (source, rejections) => {
    const { column, failures } = convert(source);
    if (failures.length > 0) {
      let texts: (string | null)[] | undefined = sensitive ? [] : undefined;
      const textAt = (index: number) => {
        texts ??= textsOf(takeColumn(source, new Int32Array(failures.map(({ row }) => row))));
        return texts[index];
      };
      failures.forEach(({ row, reason }, index) => {
        rejections.add(row, new Unconverted(name, reason, textAt, index));
      });
    }
    return source.styles ? { ...column, styles: source.styles } : column;
  };
}

/** Words its message only when asked, which a row that is discarded never is. */
class Unconverted implements Rejection {
  readonly code = "not-convertible";

  constructor(
    readonly column: string,
    private readonly reason: string,
    private readonly textAt: (index: number) => string | null | undefined,
    private readonly index: number,
  ) {}

  get message(): string {
    return `${quoteValue(this.textAt(this.index))} ${this.reason}`;
  }
}

export function quoteValue(text: string | null | undefined): string {
  if (typeof text !== "string") return "the value";
  return text.length > LONGEST_QUOTE ? `"${text.slice(0, LONGEST_QUOTE).toWellFormed()}…"` : `"${text}"`;
}
