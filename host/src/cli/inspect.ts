import { formatType } from "../batch/schema.ts";
import type { FunctionSignature, Port, Role } from "../contract/documents.ts";
import { describeRequests } from "../grants/index.ts";
import { HOST_STEPS } from "../registry/steps.ts";
import { propertyRows } from "../step-api/properties/index.ts";
import { printable } from "../support/errors.ts";
import { withHost } from "./session.ts";
import { paint, print, table, toJson } from "./terminal.ts";

const INDENT = { indent: "  " };

export async function inspect(use: string, options: { json?: boolean }): Promise<void> {
  const plugin = Object.hasOwn(HOST_STEPS, use)
    ? { use, digest: undefined, signer: undefined, manifest: (await HOST_STEPS[use]()).manifest }
    : await withHost({ workers: 1 }, (host) => host.inspect(use));
  const requests =
    describeRequests(plugin.manifest.requests ?? {}).join("; ") || "nothing, unless its properties call for it";
  if (options.json) return print(toJson(plugin));
  const { manifest } = plugin;
  const facts = [
    ["author", manifest.author],
    ["licence", manifest.licence],
    ["category", manifest.category?.join(" / ")],
    ["help", manifest.help],
    ["digest", plugin.digest],
    ["publisher", plugin.signer?.publisher],
    plugin.digest ? ["requests", requests] : ["runs in", "the host, as trusted code"],
  ];
  const settings = (manifest.settings ?? []).map(({ name, kind, required, help, ...rest }) => [
    name,
    kind,
    rest.default ?? (required ? "required" : ""),
    help ?? "",
  ]);
  const sections = [
    [heading(`${manifest.name} ${manifest.version}`), `  ${printable(manifest.description)}`, factTable(facts)],
    settings.length > 0 ? [heading("settings"), table(settings, INDENT)] : [],
    ...Object.entries(manifest.kinds).map(([kind, role]) => [heading(`as ${kind}`), ...formatRole(role)]),
  ];
  print(sections.flatMap((lines) => lines.filter(Boolean).join("\n") || []).join("\n\n"));
}

function formatRole(role: Role): string[] {
  const ports = (list?: Port[]) => list?.map(({ name, optional }) => name + (optional ? " (optional)" : "")).join(", ");
  const facts = [
    ["inputs", ports(role.inputs)],
    ["outputs", ports(role.outputs)],
    ["extensions", role.extensions?.join(", ")],
  ];
  const functions = (role.functions ?? []).map((each) => [signature(each), each.description ?? ""]);
  const properties = propertyRows(role.properties ?? []);
  const header = properties.length > 0 ? [["property", "type", "default", "meaning"]] : [];
  return [factTable(facts), table(functions, INDENT), table([...header, ...properties], INDENT)];
}

function signature({ name, arguments: types, returns, aggregate }: FunctionSignature): string {
  return `${aggregate ? "aggregate " : ""}${name}(${types.map(formatType).join(", ")}): ${formatType(returns)}`;
}

function factTable(facts: (string | undefined)[][]): string {
  return table(
    facts.filter((fact): fact is string[] => Boolean(fact[1])),
    INDENT,
  );
}

function heading(text: string): string {
  return paint("bold", printable(text));
}
