// One control for each kind of property. All are controlled, and hold values as the file has them.

import { isMapping } from "../../src/support/plain.ts";
import { textOf } from "../state/written.ts";
import { ChoiceControl, ColumnControl, FunctionsControl } from "./choosers.tsx";
import { ListControl, MapControl, RecordControl } from "./collections.tsx";
import type { ControlProps } from "./props.ts";
import { FileControl, TextControl } from "./text.tsx";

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
      return <ListControl {...props} Item={Control} type={type} />;
    case "map":
      return (
        <MapControl
          {...props}
          Item={Control}
          type={type}
          value={type.every && value !== null && !isMapping(value) ? { "*": value } : value}
        />
      );
    case "record":
      return <RecordControl {...props} Item={Control} type={type} />;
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
