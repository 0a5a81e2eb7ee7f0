import { Braces, RotateCcw } from "lucide-react";
import { type ReactNode, useId } from "react";
import type { FormState, Property } from "../../src/contract/documents.ts";
import type { Written } from "../../src/server/workbench/api.ts";
import type { Problem } from "../../src/support/errors.ts";
import { IconButton } from "../parts/icon-button.tsx";
import { ProblemList } from "../parts/problem-list.tsx";
import { labelOf, Prose } from "../parts/text.tsx";
import { edit, useStore } from "../state/store.ts";
import { mappingOf, valueAt } from "../state/written.ts";
import { Control } from "./control.tsx";
import type { Hints } from "./props.ts";
import { useHeld } from "./use-held.ts";

interface FieldProps {
  property: Property & FormState;
  value: Written;
  hints?: Hints;
  problems?: Problem[];
  /** Parameters that can stand for the value. */
  params?: string[];
  /** What is typed counts only on Enter, or when the field is left. */
  patient?: boolean;
  /** Goes between the label and the control. */
  children?: ReactNode;
  send(value: Written): Promise<void>;
}

/** A property's label, control, help and issues. */
export function Field({
  property,
  value: written,
  hints = {},
  problems = [],
  params = [],
  patient,
  children,
  send,
}: FieldProps) {
  const { value, change, flush } = useHeld(written, send, { patient });
  const note = useId();
  const label = labelOf(property);
  const missing = problems.some(({ code }) => code === "property-required") && written === null;
  const issues = missing ? [] : problems;
  return (
    <fieldset
      className="field"
      data-kind={typeof value === "string" && value.startsWith("${") ? "text" : property.kind}
      data-invalid={issues.length > 0 || undefined}
      aria-label={label}
      aria-describedby={note}
      disabled={property.disabled}
      onBlur={flush}
      onKeyDown={({ key }) => key === "Enter" && flush()}
    >
      <div className="label">
        <bdi className="clip">{label}</bdi>
        {property.required && <small data-missing={missing || undefined}>required</small>}
        {property.reshapes && <small title="Changing it changes the table's columns.">shapes the table</small>}
        <span className="field-tools">
          {params.length > 0 && (
            <span className="icon-select" title="Use a parameter">
              <Braces aria-hidden />
              <select
                aria-label={`Parameter for ${label}`}
                value=""
                onChange={({ target }) => change(`\${${target.value}}`)}
              >
                <option value="" disabled>
                  Use a parameter
                </option>
                {params.map((name) => (
                  <option key={name}>{name}</option>
                ))}
              </select>
            </span>
          )}
          {value !== null && <IconButton icon={RotateCcw} label={`Reset ${label}`} onClick={() => change(null)} />}
        </span>
      </div>
      {children}
      <Control
        type={property}
        label={label}
        value={value}
        fallback={property.default}
        hints={hints}
        onChange={change}
      />
      <div id={note} className="note" aria-live="polite">
        <ProblemList problems={issues} />
        {property.help && issues.length === 0 && (
          <p className="help">
            <Prose>{property.help}</Prose>
          </p>
        )}
      </div>
    </fieldset>
  );
}

/** A field for the key `property.name` of the mapping at `path`. */
export function KeyField({ path, ...rest }: Omit<FieldProps, "value" | "send"> & { path: string[] }) {
  const whole = [...path, rest.property.name];
  const value = useStore(({ now }) => valueAt(now.content, whole));
  return <Field {...rest} value={value} send={(next) => edit([{ path: whole, value: next }], whole.join("."))} />;
}

export function useParamNames(): string[] {
  return Object.keys(mappingOf(useStore(({ now }) => valueAt(now.content, ["params"]))));
}
