import type { FunctionSignature, Kind, Setup } from "../contract/documents.ts";
import { deniesColumn, type Grant } from "../grants/index.ts";
import type { InputField } from "../step-api/columns.ts";
import { shownField } from "./binding.ts";

import type { PluginRequest } from "./configured.ts";

/** What a plugin is told when it is configured. Of its input's columns, that is only those that its grant allows. */
export function setupOf(
  { kind, properties, inputs = {}, writer, file }: PluginRequest,
  grant: Grant,
  functions: FunctionSignature[] | undefined,
  place: Pick<Setup, "step" | "preview" | "form">,
): Setup {
  const visible = Object.entries(inputs).map(([port, fields]) => [
    port,
    fields.filter((field) => isOffered(kind, grant, field)).map((field) => shownField(kind, field)),
  ]);
  const setup: Setup = { kind, properties, inputs: Object.fromEntries(visible), ...place };
  if (writer) setup.writer = writer;
  if (file !== undefined) setup.file = file;
  if (functions) setup.functions = functions;
  return setup;
}

/** An exporter that silently lacked a column would write a wrong file, so it sees all or is refused. */
export function isOffered(kind: Kind, grant: Grant, field: InputField): boolean {
  return kind === "exporter" || !deniesColumn(grant, columnFacts(field));
}

export function columnFacts({ name, aliases, tags = [] }: InputField): {
  name: string;
  aliases: string[];
  tags: string[];
} {
  return { name, aliases, tags };
}
