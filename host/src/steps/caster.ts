import { takeBatch } from "../batch/select.ts";
import type { BatchData } from "../batch/types.ts";
import { type Conversion, type Convert, prepareConversion } from "./conversion.ts";
import { columnAt, Rejections } from "./rejections.ts";
import type { Operator, Turn } from "./step.ts";

export interface CastSpec {
  casts: (Conversion & { index: number })[];
  sensitive: string[];
  /** Which output columns something reads; by default all. */
  live?: boolean[];
}

/** Converts columns in place, for `cast` and for the `types` of a source. */
export class Caster implements Operator {
  private readonly casts: { index: number; convert: Convert }[];

  constructor(private readonly spec: CastSpec) {
    this.casts = spec.casts.map((cast) => ({
      index: cast.index,
      convert: prepareConversion(cast, spec.sensitive.includes(cast.name)),
    }));
  }

  process(batch: BatchData, turn: Turn): void {
    const rejections = new Rejections();
    turn.emit("out", this.convert(batch, rejections));
    rejections.send(batch, turn);
  }

  /** The rows that convert; the others go into `rejections`. */
  convert(batch: BatchData, rejections: Rejections): BatchData {
    const columns = [...batch.columns];
    for (const { index, convert } of this.casts) columns[index] = convert(columnAt(batch, [index]), rejections);
    const { live } = this.spec;
    const converted = { ...batch, columns: live ? columns.map((column, at) => (live[at] ? column : null)) : columns };
    const kept = rejections.others(batch.rows);
    return kept ? takeBatch(converted, kept) : converted;
  }
}
