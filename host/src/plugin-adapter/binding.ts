// Turns a plugin's shape, which names columns, into positions that the host can trust.
import { findColumn } from "../batch/schema.ts";
import type { Field } from "../batch/types.ts";
import type { Kind, OutputShape, Port, Shape } from "../contract/documents.ts";
import type { ColumnRef, InputField, OutputField } from "../step-api/columns.ts";
import type { StepIssue } from "../step-api/configured.ts";
import { prepareConversion } from "../step-api/conversion.ts";
import { carried, plainField } from "../step-api/outputs.ts";
import { asPlainText } from "../step-api/plain-text.ts";
import { SluicewayError } from "../support/errors.ts";
import type { BoundNeed, FeedSpec } from "./feeder.ts";
import { badReply, type OutputSpec } from "./replies.ts";

type Inputs = Record<string, readonly InputField[]>;

export interface BoundOutput {
  port: string;
  input?: string;
  made: Field[];
  fields: (OutputField & { made?: number })[];
}

/** A field as a plugin is told of it. */
export function shownField(kind: Kind, field: Field): Field {
  return plainField(kind === "transform" ? asPlainText(field) : field);
}

export function bindNeeds(
  kind: Kind,
  shape: Shape,
  ports: Port[],
  inputs: Inputs,
  issues: StepIssue[],
): FeedSpec["inputs"] {
  return ports.map(({ name: port }) => {
    const needs: BoundNeed[] = [];
    const fields = own(inputs, port);
    if (!fields) return { name: port, needs };
    for (const { column, as, otherwise } of own(shape.needs, port) ?? []) {
      const found = findColumn(fields, column);
      if ("error" in found) {
        issues.push({ code: "unknown-column", message: found.error });
        continue;
      }
      const { name, path, field } = found;
      const to = as ?? shownField(kind, field).type;
      // The text of a JSON string is without its quotes.
      const parse = (field.numeric && to.kind === "json") || (field.type.kind === "json" && to.kind === "text");
      const options = { ...fields[path[0]].spelling, exact: true, parse };
      if (otherwise && issues.length === 0 && needs.at(-1)?.name !== name)
        throw badReply(`its need of "${name}" is marked \`otherwise\` but follows no need of that column`);
      const need = { name, path, from: field.type, to, options, otherwise };
      try {
        prepareConversion(need, true);
        needs.push(need);
      } catch (error) {
        if (!(error instanceof SluicewayError)) throw error;
        issues.push({ code: error.code, message: `column "${name}": ${error.problems[0].message}` });
      }
    }
    return { name: port, needs };
  });
}

export function bindProtected(shape: Shape, inputs: Inputs): ColumnRef[] {
  return Object.entries(inputs).flatMap(([input, fields]) =>
    (shape.protects ?? []).flatMap((name) => {
      const found = findColumn(fields, name);
      return "path" in found ? [{ input, index: found.path[0] }] : [];
    }),
  );
}

export function bindOutput(
  port: string,
  shape: OutputShape | undefined,
  inputs: Inputs,
  issues: StepIssue[],
): BoundOutput {
  if (!shape) throw badReply(`its shape does not describe output "${port}"`);
  const { input, columns: made = [] } = shape;
  if (input !== undefined && !own(inputs, input))
    throw badReply(`output "${port}" carries "${input}", which is no connected input`);
  const fields: BoundOutput["fields"] = input === undefined ? [] : keptFields(shape, carried(input, inputs[input]));
  const places = new Map(fields.map(({ name }, index) => [name, index]));
  made.forEach((field, index) => {
    const place = places.get(field.name) ?? fields.length;
    places.delete(field.name);
    fields[place] = Object.assign(plainField(field), { made: index });
  });
  const names = new Set<string>();
  for (const { name } of fields) {
    if (names.has(name))
      issues.push({
        code: "repeated-column",
        message: `output "${port}" would have two columns named "${name}"; rename one.`,
      });
    names.add(name);
  }
  return { port, input, made, fields };
}

export function outputSpec({ port, input, made, fields }: BoundOutput, live: boolean[] | undefined): OutputSpec {
  const columns = fields.map(({ name, type, made, carries }, index) =>
    live?.[index] ? { name, type, made, carried: carries?.index } : { name, type },
  );
  return { port, input, made: made.map(({ type }) => type), columns };
}

/** A plugin chooses its ports' names, and `constructor` is a valid one. */
function own<Value>(record: Record<string, Value> | undefined, key: string): Value | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}

function keptFields({ keep, first, drop, rename = [] }: OutputShape, fields: OutputField[]): OutputField[] {
  const byName = new Map(fields.map((field) => [field.name, field]));
  const named = (column: string, verb: string): OutputField => {
    const field = byName.get(column);
    if (!field) throw badReply(`it ${verb} "${column}", which the input does not have`);
    return field;
  };
  const kept = keep?.map(({ column, name = column }) => ({ ...named(column, "keeps"), name }));
  const dropped = new Set(drop);
  const newNames = new Map(rename.map(({ column, name }) => [named(column, "renames").name, name]));
  return (kept ?? fields)
    .slice(0, first)
    .filter(({ name }) => !dropped.has(name))
    .map((field) => ({ ...field, name: newNames.get(field.name) ?? field.name }));
}
