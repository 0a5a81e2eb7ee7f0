// Reading a pipeline's content, which may have any shape while it is being written.
import type { Written } from "../../src/server/workbench/api.ts";
import { isMapping } from "../../src/support/plain.ts";

export type Mapping = Record<string, Written>;

export function mappingOf(value: Written | undefined): Mapping {
  return isMapping(value) ? (value as Mapping) : {};
}

export function valueAt(content: Written | undefined, path: readonly string[]): Written {
  const found = path.reduce(
    (value, key) => (Object.hasOwn(mappingOf(value), key) ? mappingOf(value)[key] : null),
    content,
  );
  return found ?? null;
}

/** Where a list is wanted, one value will do. */
export function listOf(value: Written): Written[] {
  return Array.isArray(value) ? value : value === null ? [] : [value];
}

export function textOf(value: unknown): string {
  if (value === null || value === undefined) return "";
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

/** Without the rows and fields that are still blank; null when nothing is left. */
export function pruned(value: Written): Written {
  if (Array.isArray(value)) {
    const items = value.map(pruned).filter((item) => item !== null);
    return items.length > 0 ? items : null;
  }
  if (!isMapping(value)) return value === "" ? null : value;
  const entries = Object.entries(mappingOf(value))
    .map(([key, each]) => [key, pruned(each)] as const)
    .filter(([key, each]) => key !== "" && each !== null);
  return entries.length > 0 ? Object.fromEntries(entries) : null;
}
