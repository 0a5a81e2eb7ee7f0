// What one declaration of properties gives besides checking: a JSON Schema and a reference table.
import type { Property, PropertyType, Value } from "../../contract/documents.ts";

export type JsonSchema = Record<string, unknown>;

/** Text with a parameter in it can stand for any scalar. */
const PARAMETER = { type: "string", pattern: "\\$\\{" };
const SCALAR = { type: ["string", "number", "boolean"] };

/** The JSON Schema of a step's `with`, for editors. */
export function propertiesSchema(declared: readonly Property[]): JsonSchema {
  const describe = (property: Property) => ({
    ...typeSchema(property),
    title: property.label,
    description: property.help,
    default: property.default === undefined ? undefined : JSON.parse(toJson(property.default)),
  });
  return {
    type: "object",
    properties: Object.fromEntries(declared.map((property) => [property.name, describe(property)])),
    required: declared.filter(mustBeGiven).map(({ name }) => name),
    additionalProperties: false,
  };
}

function typeSchema(type: PropertyType): JsonSchema {
  const oneOrMany = (item: JsonSchema, many = true) =>
    many ? { anyOf: [{ type: "array", items: item }, item] } : item;
  switch (type.kind) {
    case "boolean":
      return { anyOf: [{ type: "boolean" }, PARAMETER] };
    case "number": {
      const [minimum, maximum] = [type.min, type.max].map((bound) => (bound === undefined ? bound : Number(bound)));
      return { anyOf: [{ type: type.whole ? "integer" : "number", minimum, maximum }, PARAMETER] };
    }
    case "choice": {
      const choices = type.choices && { anyOf: [{ enum: type.choices.map(({ value }) => value) }, PARAMETER] };
      return oneOrMany(choices ?? SCALAR, type.many === true);
    }
    case "column":
      return oneOrMany(SCALAR, type.many === true);
    case "functions":
      return oneOrMany({ type: "string" });
    case "list":
      return oneOrMany(typeSchema(type.item));
    case "map": {
      const byName = { type: "object", additionalProperties: typeSchema(type.value) };
      return type.every ? { anyOf: [byName, typeSchema(type.value)] } : byName;
    }
    case "record":
      return propertiesSchema(type.fields);
    default:
      return SCALAR;
  }
}

/** A row for each property, nested ones included: its name, type, default and help. */
export function propertyRows(declared: readonly Property[], prefix = ""): string[][] {
  const ordered = declared.toSorted((a, b) => (a.order ?? 0) - (b.order ?? 0));
  return ordered.flatMap((property) => {
    const name = prefix + property.name;
    const fallback = property.default === undefined ? "" : toJson(property.default);
    const help = property.help ?? property.label ?? "";
    const row = [name, typeWords(property), mustBeGiven(property) ? "required" : fallback, help];
    return [row, ...nestedRows(property, name)];
  });
}

/** The properties as a Markdown table. */
export function propertiesReference(declared: readonly Property[]): string {
  if (declared.length === 0) return "No properties.\n";
  const code = (text: string) => (text && text !== "required" ? `\`${text}\`` : text);
  const rows = propertyRows(declared).map(([name, type, fallback, help]) => [code(name), type, code(fallback), help]);
  const line = (cells: string[]) =>
    `| ${cells.map((cell) => cell.replace(/\|/g, "\\|").replace(/\s+/g, " ")).join(" | ")} |\n`;
  return [["property", "type", "default", "meaning"], Array(4).fill("---"), ...rows].map(line).join("");
}

function nestedRows(type: PropertyType, name: string): string[][] {
  if (type.kind === "list") return nestedRows(type.item, `${name}[]`);
  if (type.kind === "map") return nestedRows(type.value, `${name}.*`);
  return type.kind === "record" ? propertyRows(type.fields, `${name}.`) : [];
}

function typeWords(type: PropertyType): string {
  switch (type.kind) {
    case "number":
      return [
        type.whole ? "whole number" : "number",
        ...boundWords("from", type.min),
        ...boundWords("up to", type.max),
      ].join(" ");
    case "column":
      return [type.many ? "columns" : "column", type.input && `of ${type.input}`, type.tag && `tagged ${type.tag}`]
        .filter(Boolean)
        .join(" ");
    case "choice": {
      const choices = type.choices?.map(({ value }) => value).join(", ") ?? "the plugin's choices";
      return `${type.many ? "any" : "one"} of ${choices}`;
    }
    case "functions":
      return "list of function plugins";
    case "list":
      return `list of ${typeWords(type.item)}`;
    case "map":
      return `map to ${typeWords(type.value)}`;
    default:
      return type.kind;
  }
}

/** The range of a 32-bit integer tells a reader nothing. */
function boundWords(words: string, bound?: string): string[] {
  return bound === undefined || /^-?214748364[78]$/.test(bound) ? [] : [words, bound];
}

function mustBeGiven(property: Property): boolean {
  return property.required === true && property.default === undefined;
}

function toJson(value: Value): string {
  return JSON.stringify(value, (_, each) => (typeof each === "bigint" ? String(each) : each));
}
