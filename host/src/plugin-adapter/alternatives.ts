// Needs marked `otherwise`: one column tried as several types in turn, each row on its own.
import type { Column } from "../batch/types.ts";
import type { Convert } from "../step-api/conversion.ts";
import { Rejections } from "../step-api/rejections.ts";

const ADVICE =
  "No other reading fits either. Give the column a type with `types`, its spelling with `locale` or `pattern`, or what stands for no value with `nulls`.";

/** A column for each conversion. A row is null in all but the first that takes it, and rejected if none does. */
export function convertInTurn(source: Column, converts: Convert[], rejections: Rejections): Column[] {
  const failures = converts.map(() => new Rejections());
  let left = source;
  const columns = converts.map((convert, at) => {
    const column = convert(left, failures[at]);
    left = { ...source, validity: failures[at].bitmap(source.length) };
    return column;
  });
  const [first, last] = [failures[0], failures[failures.length - 1]];
  for (let row = 0; last.size > 0 && row < source.length; row++) {
    const reason = last.has(row) && first.reasonFor(row);
    if (!reason) continue;
    rejections.add(row, { ...reason, message: `${reason.message.replace(/\.?$/, ".")} ${ADVICE}` });
  }
  return columns;
}
