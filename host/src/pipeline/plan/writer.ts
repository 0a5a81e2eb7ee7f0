import type { WriterOptions } from "../../contract/documents.ts";
import type { InputField } from "../../step-api/columns.ts";
import type { StepIssue } from "../../step-api/configured.ts";
import { checkProperties } from "../../step-api/properties/index.ts";
import { WRITER } from "./writer-options.ts";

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
