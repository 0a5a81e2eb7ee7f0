// One control for each kind of property. All are controlled, and hold values as the file has them.
import type { PropertyType } from "../../src/contract/documents.ts";
import type { ColumnView, Written } from "../../src/server/workbench/api.ts";
import { isMapping } from "../../src/support/plain.ts";
import { textOf } from "../state/written.ts";
import { ChoiceControl, ColumnControl, FunctionsControl } from "./choosers.tsx";
import { ListControl, MapControl, RecordControl } from "./collections.tsx";
import { FileControl, TextControl } from "./text.tsx";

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

export function Control(props: ControlProps) {
  const { type, value } = props;
  // A parameter can stand for a value of any kind.
  if (typeof value === "string" && /^\$\{[^{}]*\}$/.test(value)) return <TextControl {...props} />;
  switch (type.kind) {
    case "boolean":
      return <Switch {...props} />;
    case "column":
      return <ColumnControl {...props} type={type} />;
    case "choice":
      return <ChoiceControl {...props} type={type} />;
    case "functions":
      return <FunctionsControl {...props} />;
    case "file":
      return <FileControl {...props} />;
    case "list":
      return <ListControl {...props} type={type} />;
    case "map":
      return (
        <MapControl
          {...props}
          type={type}
          value={type.every && value !== null && !isMapping(value) ? { "*": value } : value}
        />
      );
    case "record":
      return <RecordControl {...props} type={type} />;
    default:
      return <TextControl {...props} />;
  }
}

function Switch({ label, value, fallback, onChange }: ControlProps) {
  const checked = textOf(value ?? fallback) === "true";
  return (
    <input
      type="checkbox"
      className="switch"
      aria-label={label}
      checked={checked}
      onChange={() => onChange(!checked)}
    />
  );
}
