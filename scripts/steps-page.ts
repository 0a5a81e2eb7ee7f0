import { formatType } from "../host/src/batch/schema.ts";
import type { Manifest, Port, Role } from "../host/src/contract/documents.ts";
import { propertiesReference } from "../host/src/step-api/properties/index.ts";
import { bundledSteps } from "./catalog.ts";

/** The text of docs/steps.md, from the manifests of the built steps. */
export async function stepsPage(): Promise<string> {
  const steps = await bundledSteps();
  const index = steps.map(
    ({ use, host, manifest }) =>
      `| [\`${use}\`](#${use}) | ${Object.keys(manifest.kinds).join(", ")} | ${host ? "host" : "sandbox"} |`,
  );
  const blocks = [
    "# Steps",
    `The steps that ship. Host steps are trusted code for input and output; all others are sandboxed plugins. A parser or
exporter is not a step of its own: \`read\` and \`write\` choose it by \`format\` or by the file's extension, and take its
properties. \`sluiceway inspect NAME\` shows the same facts, and \`npm run docs\` makes this page from the manifests.`,
    ["| name | kind | runs in |", "| --- | --- | --- |", ...index].join("\n"),
    ...steps.flatMap(({ use, manifest }) => section(use, manifest)),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function section(use: string, { description, kinds, settings = [] }: Manifest): string[] {
  const roles = Object.entries(kinds);
  return [
    `## ${use}`,
    description,
    settings.map(({ name, kind, help = "" }) => `- Setting \`${name}\` (${kind}). ${help}`.trim()).join("\n"),
    ...roles.flatMap(([kind, role]) => [roles.length > 1 ? `### As ${kind}` : "", ...roleBlocks(role)]),
  ];
}

function roleBlocks({ inputs = [], outputs = [], extensions = [], functions = [], properties = [] }: Role): string[] {
  const ports = (all: Port[], usual: string) =>
    all.every(({ name }) => name === usual)
      ? []
      : all.map(({ name, optional }) => `\`${name}\`${optional ? " (optional)" : ""}`);
  const lists = {
    Inputs: ports(inputs, "in"),
    Outputs: ports(outputs, "out"),
    Extensions: extensions.map((extension) => `\`.${extension}\``),
  };
  const signatures = functions.map(({ name, arguments: types, returns, aggregate, description = "" }) => {
    const signature = `${name}(${types.map(formatType).join(", ")}): ${formatType(returns)}`;
    return `- \`${signature}\`${aggregate ? " (aggregate)" : ""}. ${description}`.trim();
  });
  return [
    Object.entries(lists)
      .flatMap(([label, items]) => (items.length > 0 ? `${label}: ${items.join(", ")}.` : []))
      .join(" "),
    signatures.join("\n"),
    properties.length > 0 ? propertiesReference(properties).trim() : "",
  ];
}
