import type { PropertyType } from "../../src/contract/documents.ts";
import type { ColumnView, Written } from "../../src/server/workbench/api.ts";

/** What the page knows beyond the manifest. */
export interface Hints {
  /** The columns of each joined input, the first input first. */
  inputs?: Record<string, ColumnView[]>;
  /** Suggestions for a text, and for the keys of a map. */
  values?: string[];
  keys?: string[];
}

export interface ControlProps<Kind extends PropertyType["kind"] = PropertyType["kind"]> {
  type: Extract<PropertyType, { kind: Kind }>;
  label: string;
  value: Written;
  /** What holds while no value is set. */
  fallback?: unknown;
  hints: Hints;
  /** `typing` says that more is likely to follow at once. */
  onChange(value: Written, typing?: boolean): void;
}
