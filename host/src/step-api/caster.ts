import { takeBatch } from "../batch/select.ts";
import type { BatchData, Column } from "../batch/types.ts";
import { type Conversion, type Convert, prepareConversion } from "./conversion.ts";
import { nullMarker } from "./nulls.ts";
import type { Operator } from "./operator.ts";
import type { Emitter } from "./payload.ts";
import { columnAt, Rejections } from "./rejections.ts";
import { type RetrySpec, rejectUnmended, withoutError } from "./retry.ts";

export interface CastSpec {
  casts: (Conversion & { index: number })[];
  sensitive: string[];
  /** Which output columns something reads; by default all. */
  live?: boolean[];
  /** Values that become null in every column, before any is converted. */
  nulls?: string[];
  /** Set for a file that has a column `_error`. `live` then counts the columns that leave. */
  retry?: RetrySpec;
}

/** Converts columns in place, for `cast` and for the `types` of a source. */
export class Caster implements Operator {
  private readonly casts: { index: number; convert: Convert }[];
  private readonly markNulls?: (column: Column) => Column;

  constructor(private readonly spec: CastSpec) {
    if (spec.nulls?.length) this.markNulls = nullMarker(spec.nulls);
    const sensitive = new Set(spec.sensitive);
    this.casts = spec.casts.map((cast) => ({
      index: cast.index,
      convert: prepareConversion(cast, sensitive.has(cast.name)),
    }));
  }

  process(batch: BatchData, emitter: Emitter): void {
    const rejections = new Rejections();
    emitter.emit("out", this.convert(batch, rejections));
    rejections.send(batch, emitter);
  }

  /** The rows that convert; the others go into `rejections`. */
  convert(batch: BatchData, rejections: Rejections): BatchData {
    const columns = batch.columns.map((column) => column && (this.markNulls?.(column) ?? column));
    const marked = { ...batch, columns };
    const { live, retry } = this.spec;
    if (retry) rejectUnmended(batch, retry, rejections);
    for (const { index, convert } of this.casts) columns[index] = convert(columnAt(marked, [index]), rejections);
    const leaving = withoutError(columns, retry);
    const converted = { ...batch, columns: live ? leaving.map((column, at) => (live[at] ? column : null)) : leaving };
    const kept = rejections.others(batch.rows);
    return kept ? takeBatch(converted, kept) : converted;
  }
}
