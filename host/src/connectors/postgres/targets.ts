// Which column of the table each input column goes to, and as what type.
import type { Findings } from "../../batch/convert/survey.ts";
import { findZone } from "../../batch/convert/zone.ts";
import { findColumn } from "../../batch/schema.ts";
import type { Type } from "../../batch/types.ts";
import type { InputField } from "../../step-api/columns.ts";
import { type Conversion, prepareConversion } from "../../step-api/conversion.ts";
import { carried } from "../../step-api/outputs.ts";
import type { StepContext } from "../../step-api/step.ts";
import { inferredTyping, settleMarks } from "../../step-api/typing.ts";
import { SluicewayError, usageError } from "../../support/errors.ts";
import type { Bounds } from "./bounds.ts";
import { declare, type Table } from "./catalog.ts";

export interface Target {
  /** The column's place in the input. */
  index: number;
  name: string;
  /** Absent if the table lacks it. */
  column?: Table["columns"][number];
}

/** Leaves out what the server generates, and what `new-columns` says to ignore. */
export function findTargets(
  { inputs, properties, warn }: StepContext,
  table: Table | undefined,
  shown: string,
): Target[] {
  const policy = properties["new-columns"];
  const byName = new Map(table?.columns.map((column) => [column.name, column]));
  return inputs.in.flatMap((field, index): Target[] => {
    if (!table) return [{ index, name: field.name }];
    const found = byName.get(field.name) ?? findColumn(table.columns, field.name);
    if ("error" in found) {
      const isNew = !table.columns.some((column) => !("error" in findColumn([column], field.name)));
      if (isNew && policy !== "refuse") return policy === "add" ? [{ index, name: field.name }] : [];
      const advice = isNew ? " To take it, set `new-columns` to `add` or `ignore`." : "";
      throw usageError("unknown-column", `table ${shown} cannot take the input: ${found.error}${advice}`);
    }
    const column = byName.get(found.name) as Table["columns"][number];
    if (column.generated) {
      warn(
        `"${column.name}" is a generated column of ${shown}, so the server computes it and the input's is not used.`,
      );
      return [];
    }
    try {
      prepareConversion(conversionOf(field, column.type, table.timeZone), true);
    } catch (error) {
      throw error instanceof SluicewayError
        ? usageError(error.code, `column "${field.name}": ${error.message}`)
        : error;
    }
    return [{ index, name: column.name, column }];
  });
}

/** How each target's values are sent, and the declaration of those that are new. */
export async function typeTargets(
  context: StepContext,
  targets: Target[],
  table: Table | undefined,
): Promise<{ conversion: Conversion; bounds: Bounds; sql?: string }[]> {
  const { inputs, inferTypes } = context;
  const added = targets.filter(({ column }) => !column).map(({ index }) => index);
  const inferred = added.length > 0 ? await inferTypes("in", added) : [];
  const { fields } = inferredTyping(carried("in", inputs.in), inferred.map(withAnyScale));
  const typed = targets.map(({ index, column }) => {
    const field = inputs.in[index];
    if (column) return { conversion: conversionOf(field, column.type, table?.timeZone), bounds: column.bounds };
    // Today's values say nothing of how many digits tomorrow's will have.
    const isFraction = inferred[index] && /^(decimal|float64)$/.test(fields[index].type.kind);
    const { sql, sent } = declare(isFraction ? { kind: "number" } : fields[index].type);
    return { conversion: conversionOf({ ...field, spelling: fields[index].spelling }, sent), bounds: {}, sql };
  });
  const existing = targets.flatMap(({ index, column }, at) => (column ? { index, ...typed[at] } : []));
  await settleMarks(context, "in", existing);
  return typed;
}

/** `numeric` keeps each value's own scale, so `2.50` beside `13` is no reason for a column to stay text. */
function withAnyScale(found: Findings | undefined): Findings | undefined {
  return found && { ...found, ".": { ...found["."], padded: 0 }, ",": { ...found[","], padded: 0 } };
}

function conversionOf({ name, type: from, spelling }: InputField, type: Type, sessionZone?: string): Conversion {
  const to = keepingDigits(from, type);
  const options = { ...spelling, parse: true };
  if (sessionZone && hasZone(to) && !hasZone(from)) options.timeZone ??= namedZone(sessionZone);
  return { name, from, to, options };
}

function hasZone(type: Type): boolean {
  return type.kind === "list" ? hasZone(type.item) : type.kind === "timestamp" && type.zone !== undefined;
}

/** As in SQL, a time without an offset is in the session's zone. In a POSIX rule, though, `+02` is west of Greenwich. */
function namedZone(zone: string): string {
  try {
    if (/^[a-z]/i.test(zone) && findZone(zone)) return zone;
  } catch (error) {
    if (!(error instanceof SluicewayError)) throw error;
  }
  throw usageError(
    "bad-time-zone",
    `the session's time zone "${zone}" has no standard name. Set \`time-zone\` on the input.`,
  );
}

/** Nanoseconds are not cut off on the way, so that a value which has them is rejected. */
function keepingDigits(from: Type, to: Type): Type {
  if (to.kind === "list") return { kind: "list", item: to.item.kind === "number" ? { kind: "text" } : to.item };
  return from.kind === "timestamp" && to.kind === "timestamp" ? { ...to, unit: from.unit } : to;
}
