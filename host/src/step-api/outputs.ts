import type { Field } from "../batch/types.ts";
import type { Kind, Port, Role } from "../contract/documents.ts";
import type { InputField, OutputField } from "./columns.ts";

/** Every column of an input, passed on unchanged. */
export function carried(input: string, fields: readonly InputField[]): OutputField[] {
  return fields.map((field, index) =>
    Object.assign(plainField(field), { spelling: field.spelling, carries: { input, index } }),
  );
}

/** A field without what the planner knows about it. */
export function plainField({ name, type, tags, untyped, numeric }: Field): Field {
  // Here and wherever each column of a table is copied: V8 is many times slower to add keys after a spread.
  const field: Field = { name, type };
  if (tags?.length) field.tags = tags;
  if (untyped) field.untyped = untyped;
  if (numeric) field.numeric = numeric;
  return field;
}

export function inputPorts(kind: Kind, role: Role): Port[] {
  return role.inputs ?? (kind === "transform" || kind === "sink" || kind === "exporter" ? [{ name: "in" }] : []);
}

export function outputPorts(kind: Kind, role: Role): Port[] {
  return role.outputs ?? (kind === "source" || kind === "transform" ? [{ name: "out" }] : []);
}

export function everyIndex(fields: readonly unknown[]): number[] {
  return fields.map((_, index) => index);
}
