// The per-value work of the PostgreSQL steps, which runs on the workers.
import { isValid, valuesOf } from "../../batch/layout.ts";
import { takeBatch } from "../../batch/select.ts";
import type { BatchData } from "../../batch/types.ts";
import { Caster, type CastSpec } from "../../step-api/caster.ts";
import type { Conversion } from "../../step-api/conversion.ts";
import type { Operator } from "../../step-api/operator.ts";
import { columnAt, Rejections } from "../../step-api/rejections.ts";
import type { Bounds } from "./bounds.ts";
import { countLines, decodeLines, encodeLines } from "./copy-text.ts";
import { literals } from "./literals.ts";
import { losslessConversion } from "./lossless.ts";

export interface EncodeSpec {
  /** One for each column that is written. `index` is its place in the input. */
  columns: (Conversion & { index: number; bounds: Bounds; isKey: boolean })[];
  sensitive: string[];
}

export interface DecodeSpec {
  /** Which of the step's columns the lines hold. */
  selected: boolean[];
  cast: CastSpec;
}

/** Gives batches with one column, of COPY lines, which keep their rows' origin. */
export function copyEncoder({ columns, sensitive }: EncodeSpec): Operator {
  const converts = columns.map((column) => losslessConversion(column, sensitive.includes(column.name)));
  return {
    process(batch: BatchData, turn) {
      const rejections = new Rejections();
      const texts = columns.map(({ name, index, bounds, isKey }, at) => {
        const refuse = (row: number, reason: string): void =>
          rejections.add(row, { code: "not-storable", column: name, message: `the value ${reason}` });
        const column = converts[at](columnAt(batch, [index]), rejections);
        for (let row = 0; isKey && row < batch.rows; row++)
          if (!isValid(column.validity, row)) refuse(row, "is null, and a key needs a value.");
        return literals(column, bounds, refuse);
      });
      const lines = { ...batch, columns: [encodeLines(texts, batch.rows)] };
      const kept = rejections.others(batch.rows);
      turn.emit("out", kept ? takeBatch(lines, kept) : lines);
      rejections.send(batch, turn);
    },
  };
}

/** Takes batches whose one value is a stretch of COPY lines. */
export function copyDecoder({ selected, cast }: DecodeSpec): Operator {
  const caster = new Caster(cast);
  const width = selected.filter(Boolean).length;
  return {
    process(piece: BatchData, turn) {
      const bytes = valuesOf(columnAt(piece, [0]));
      const rows = countLines(bytes);
      const decoded = decodeLines(bytes, rows, width).values();
      const columns = selected.map((present) => (present && decoded.next().value) || null);
      caster.process({ rows, columns, origin: piece.origin }, turn);
    },
  };
}
