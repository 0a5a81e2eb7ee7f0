import { X } from "lucide-react";
import { useState } from "react";
import type { Choice } from "../../src/contract/documents.ts";
import { printable } from "../../src/support/errors.ts";
import { useCatalog } from "../state/queries.ts";
import { listOf, textOf } from "../state/written.ts";
import type { ControlProps } from "./props.ts";

export function ChoiceControl(props: ControlProps<"choice">) {
  const { choices = [], many, searchable } = props.type;
  return <Chooser {...props} choices={choices} many={many} searchable={searchable} />;
}

export function ColumnControl(props: ControlProps<"column">) {
  const { input, many, tag } = props.type;
  const inputs = Object.entries(props.hints.inputs ?? {});
  const all = inputs.find(([name]) => name === (input ?? name))?.[1] ?? [];
  const columns = all.filter(({ tags }) => !tag || tags.includes(tag));
  const tags = many ? [...new Set(columns.flatMap(({ tags }) => tags.map((each) => `tag:${each}`)))] : [];
  const choices = [...columns.flatMap(({ name, fields = [] }) => [name, ...fields]), ...tags].map((value) => ({
    value,
  }));
  return <Chooser {...props} choices={choices} many={many} searchable={choices.length > 30} />;
}

export function FunctionsControl(props: ControlProps) {
  const entries = useCatalog()?.entries.filter(({ manifest }) => manifest.kinds.function) ?? [];
  return <Chooser {...props} choices={entries.map(({ use }) => ({ value: use }))} many />;
}

type ChooserProps = Pick<ControlProps, "label" | "value" | "fallback" | "onChange"> & {
  choices: Choice[];
  many?: boolean;
  searchable?: boolean;
};

/** A value that is not among the choices stays, so that its issue can be read beside it. */
export function Chooser({ label, value, fallback, choices, many, searchable, onChange }: ChooserProps) {
  const [query, setQuery] = useState("");
  const chosen = [...new Set(listOf(value).map(textOf))].filter((each) => each !== "");
  const labels = new Map(choices.map((choice) => [choice.value, choice.label ?? choice.value]));
  const shown = (each: string): string => printable(labels.get(each) ?? each);
  const matches = [...labels.keys()].filter((each) =>
    `${each} ${shown(each)}`.toLowerCase().includes(query.toLowerCase()),
  );
  const offered = many ? matches.filter((each) => !chosen.includes(each)) : [...new Set([...matches, ...chosen])];
  const usual = [fallback ?? []]
    .flat()
    .map((each) => shown(textOf(each)))
    .join(", ");
  const choose = (each: string): void => {
    setQuery("");
    onChange(many ? [...chosen, each] : each);
  };
  return (
    <div className="chooser">
      {many && chosen.length > 0 && (
        <ul className="chips">
          {chosen.map((each) => (
            <li key={each}>
              <bdi className="clip">{shown(each)}</bdi>
              <button
                type="button"
                aria-label={`Remove ${shown(each)}`}
                onClick={() => onChange(chosen.filter((other) => other !== each))}
              >
                <X aria-hidden />
              </button>
            </li>
          ))}
        </ul>
      )}
      <div className="row">
        <select
          aria-label={label}
          data-unset={many || chosen.length === 0 || undefined}
          value={many ? "" : (chosen[0] ?? "")}
          onChange={({ target }) => choose(target.value)}
        >
          <option value="">{many && chosen.length > 0 ? "Add…" : usual ? `${usual} (default)` : "Choose…"}</option>
          {offered.map((each) => (
            <option key={each} value={each}>
              {shown(each)}
            </option>
          ))}
        </select>
        {searchable && (
          <input
            type="search"
            aria-label={`Search ${label}`}
            placeholder="Search"
            value={query}
            onChange={({ target }) => setQuery(target.value)}
            onKeyDown={({ key }) => key === "Enter" && matches.length > 0 && choose(matches[0])}
          />
        )}
      </div>
    </div>
  );
}
