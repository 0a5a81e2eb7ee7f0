import { Plus, X } from "lucide-react";
import type { ComponentType, ReactNode } from "react";
import type { PropertyType } from "../../src/contract/documents.ts";
import type { Written } from "../../src/server/workbench/api.ts";
import { IconButton } from "../parts/icon-button.tsx";
import { labelOf, Prose } from "../parts/text.tsx";
import { listOf, mappingOf, valueAt } from "../state/written.ts";
import type { ControlProps } from "./props.ts";
import { NameInput } from "./text.tsx";

/** `Item` is the control for a value of any kind, which may be a collection again. */
type CollectionProps<Kind extends "list" | "map" | "record"> = ControlProps<Kind> & {
  Item: ComponentType<ControlProps>;
};

export function ListControl({ type, label, value, hints, onChange, Item }: CollectionProps<"list">) {
  const items = listOf(value);
  return (
    <Rows
      label={label}
      inner={type.item}
      size={items.length}
      onAdd={() => onChange([...items, null])}
      onRemove={(at) => onChange(items.toSpliced(at, 1))}
    >
      {(at) => (
        <Item
          type={type.item}
          label={`${label} ${at + 1}`}
          value={items[at]}
          hints={hints}
          onChange={(item, typing) => onChange(items.with(at, item), typing)}
        />
      )}
    </Rows>
  );
}

export function MapControl({ type, label, value, hints, onChange, Item }: CollectionProps<"map">) {
  const entries = Object.entries(mappingOf(value));
  const change = (next: [string, Written][], typing?: boolean): void => onChange(Object.fromEntries(next), typing);
  const rename = (at: number, key: string): void => {
    if (!entries.some(([other]) => other === key)) change(entries.with(at, [key, entries[at][1]]));
  };
  return (
    <Rows
      label={label}
      inner={type.value}
      size={entries.length}
      onAdd={() => onChange({ ...mappingOf(value), "": valueAt(value, [""]) })}
      onRemove={(at) => change(entries.toSpliced(at, 1))}
    >
      {(at) => {
        const [key, item] = entries[at];
        return (
          <>
            <NameInput
              label={`${label} ${at + 1} name`}
              value={key}
              placeholder={hints.keys ? "column" : "name"}
              suggestions={hints.keys}
              onChange={(name) => rename(at, name)}
            />
            <Item
              type={type.value}
              label={`${label} ${at + 1} value`}
              value={item}
              hints={hints}
              onChange={(next, typing) => change(entries.with(at, [key, next]), typing)}
            />
          </>
        );
      }}
    </Rows>
  );
}

export function RecordControl({ type, label, value, hints, onChange, Item }: CollectionProps<"record">) {
  return (
    <div className="record">
      {type.fields.map((field) => (
        <div key={field.name}>
          <span>
            {labelOf(field)}
            {field.required && <i aria-hidden> *</i>}
          </span>
          <Item
            type={field}
            label={`${label} ${labelOf(field).toLowerCase()}`}
            value={valueAt(value, [field.name])}
            fallback={field.default}
            hints={hints}
            onChange={(next, typing) => onChange({ ...mappingOf(value), [field.name]: next }, typing)}
          />
          {field.help && (
            <p className="help">
              <Prose>{field.help}</Prose>
            </p>
          )}
        </div>
      ))}
    </div>
  );
}

interface RowsProps {
  label: string;
  inner: PropertyType;
  size: number;
  children(at: number): ReactNode;
  onAdd(): void;
  onRemove(at: number): void;
}

/** A row has no identity but its place: its controls hold no value of their own. */
function Rows({ label, inner, size, children, onAdd, onRemove }: RowsProps) {
  const nested = inner.kind === "record" || inner.kind === "map";
  return (
    <div className="rows">
      {[...Array(size).keys()].map((at) => (
        <div key={at} className="entry" data-nested={nested || undefined}>
          <div className="row">{children(at)}</div>
          <IconButton icon={X} label={`Remove ${label} ${at + 1}`} onClick={() => onRemove(at)} />
        </div>
      ))}
      <button type="button" className="add" aria-label={`Add to ${label}`} onClick={onAdd}>
        <Plus aria-hidden /> Add
      </button>
    </div>
  );
}
