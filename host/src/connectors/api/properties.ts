// A connector's properties, as a manifest declares them and as its `configure` gets them.
import { createHash } from "node:crypto";
import type { Property } from "../../contract/documents.ts";
import type { StepContext } from "../../step-api/step.ts";
import { usageError } from "../../support/errors.ts";
import { resolvePath } from "../../support/reach.ts";
import { choices, SECRET_SOURCES } from "../common.ts";
import type { ConnectorProperties, ConnectorProperty, PropertyValues } from "./connector.ts";

export function manifestProperties(declared: ConnectorProperties): Property[] {
  return Object.entries(declared).map(([name, property]) => manifestProperty(name, property));
}

function manifestProperty(name: string, { keepsPosition: _, ...property }: ConnectorProperty): Property {
  switch (property.kind) {
    case "text":
    case "boolean":
    case "column":
      return { ...property, name };
    case "path":
      return { ...property, name, kind: "text" };
    case "number": {
      const [min, max] = [property.min?.toString(), property.max?.toString()];
      return { ...property, name, min, max, default: property.whole ? property.default : property.default?.toString() };
    }
    case "choice":
      return { ...property, name, choices: choices(...property.choices) };
    case "list":
      return { ...property, name, item: { kind: "text" }, default: property.default?.slice() };
    case "map":
      return { ...property, name, value: { kind: "text" } };
    case "secret": {
      const { label, required, help = "Where it is: `{ env: NAME }` or `{ file: PATH }`." } = property;
      const fields: Property[] = [
        ...SECRET_SOURCES,
        { name: "secret", kind: "text", label: "Name among the call's secrets" },
      ];
      return { name, kind: "record", label, help, required, fields };
    }
    default:
      throw usageError(
        "bad-connector",
        `property "${name}" needs one of these kinds: text, boolean, number, choice, list, map, path, column, secret.`,
      );
  }
}

export function propertyValues(
  declared: ConnectorProperties,
  context: StepContext,
): PropertyValues<ConnectorProperties> {
  const entries = Object.entries(declared).map(([name, { kind }]) => {
    const value = context.properties[name] ?? undefined;
    if (value === undefined) return [name, undefined];
    if (kind === "secret") return [name, context.secret(name, value)];
    if (kind === "path") return [name, resolvePath(context, value as string, name)];
    if (kind === "number" && typeof value === "bigint")
      throw usageError("property-invalid", `\`${name}\` is too large to be exact in JavaScript.`, { property: name });
    return [name, kind === "number" ? Number(value) : value];
  });
  return Object.fromEntries(entries);
}

/** A digest of each value that a stored position depends on. A path counts as written, so that a project can move. */
export function positionKeys(declared: ConnectorProperties, { properties }: StepContext): Record<string, string> {
  const digest = (value: unknown): string =>
    createHash("sha256").update(JSON.stringify(value)).digest("base64url").slice(0, 16);
  return Object.fromEntries(
    Object.entries(declared)
      .filter(([, { kind, keepsPosition }]) => kind !== "secret" && !keepsPosition)
      .map(([name]) => [name, digest(properties[name] ?? null)]),
  );
}

/** One that a later version of the connector has added or dropped does not count. */
export function changedProperty(
  before: Record<string, string> | undefined,
  now: Record<string, string>,
): string | undefined {
  return Object.keys(now).find((name) => (before?.[name] ?? now[name]) !== now[name]);
}
