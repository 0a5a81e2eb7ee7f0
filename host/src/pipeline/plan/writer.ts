import type { Property, WriterOptions } from "../../contract/documents.ts";
import { checkProperties } from "../../steps/properties/index.ts";
import type { InputField, StepIssue } from "../../steps/step.ts";

const columns = (name: string): Property => ({ name, kind: "column", many: true });

const WRITER: Property[] = [
  { name: "table", kind: "text" },
  { name: "mode", kind: "choice", choices: ["create", "append", "overwrite", "upsert"].map((value) => ({ value })) },
  ...["primary-key", "unique", "update-fields", "partition-by"].map(columns),
];

/** Checks a sink's `writer` key. */
export function readWriter(
  given: Record<string, unknown>,
  inputs: Record<string, readonly InputField[]>,
): { writer: WriterOptions; issues: StepIssue[] } {
  const { values, issues } = checkProperties(WRITER, given, { inputs, folder: ".", form: false });
  const entries = Object.entries(values).map(([name, value]) => [
    name.replace(/-(.)/, (_, letter) => letter.toUpperCase()),
    value,
  ]);
  return { writer: Object.fromEntries(entries), issues };
}
