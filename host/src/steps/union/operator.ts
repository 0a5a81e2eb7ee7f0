import { formatType } from "../../batch/schema.ts";
import { nullColumn } from "../../batch/select.ts";
import type { BatchData, Column, Type } from "../../batch/types.ts";
import { prepareConversion } from "../../step-api/conversion.ts";
import type { Operator } from "../../step-api/operator.ts";
import type { Emitter } from "../../step-api/payload.ts";
import { columnAt, Rejections } from "../../step-api/rejections.ts";
import { runError } from "../../support/errors.ts";

export interface UnionSpec {
  /** For each output column that something reads: its place in each input that has it. */
  columns: ({ name: string; type: Type; from: Map<string, number> } | null)[];
}

/** Gives each input's batches the columns of the union. */
export class UnionOperator implements Operator {
  constructor(private readonly spec: UnionSpec) {}

  process(batch: BatchData, emitter: Emitter): void {
    const columns = this.spec.columns.map((target) => {
      if (!target) return null;
      const index = target.from.get(emitter.input);
      if (index === undefined) return nullColumn(target.type, batch.rows);
      return widened(columnAt(batch, [index]), target.name, target.type);
    });
    emitter.emit("out", { ...batch, columns });
  }
}

function widened(column: Column, name: string, type: Type): Column {
  if (column.type.kind === "struct" && type.kind === "struct") {
    const children = type.fields.map((field, at) => column.children?.[at] ?? nullColumn(field.type, column.length));
    return { ...column, type, children };
  }
  const rejections = new Rejections();
  const converted = prepareConversion({ name, from: column.type, to: type, options: {} }, true)(column, rejections);
  if (rejections.size === 0) return converted;
  const message = `a value does not fit ${formatType(type)}, the type that the inputs share. Cast the column first.`;
  throw runError("columns-differ", message, { column: name });
}
