import { useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { useState } from "react";
import type { PortAt, PreviewColumn, Profile } from "../../src/server/workbench/api.ts";
import { IconButton } from "../parts/icon-button.tsx";
import { count, Plain, plural } from "../parts/text.tsx";
import { asking, useStamp } from "../state/queries.ts";
import type { Cursor } from "./grid.tsx";
import { indented } from "./indent.ts";
import type { Rows } from "./pages.ts";

const DEEP_PROFILE = 20_000;

interface Props {
  at: PortAt;
  column: PreviewColumn;
  cursor: Cursor;
  rows: Rows;
  onClose(): void;
}

/** The whole of the cell under the cursor, and its column's profile. */
export function Detail({ at, column, cursor, rows, onClose }: Props) {
  const [deep, setDeep] = useState(false);
  const deeper = useQuery({ ...asking("profile", { ...at, rows: DEEP_PROFILE }, useStamp()), enabled: deep });
  const profile = deeper.data?.[cursor.column] ?? column.profile;
  const text = rows.cell(cursor.row, cursor.column)?.text;
  return (
    <section className="detail scroll" aria-label="Cell and column">
      <div className="row">
        <h2 className="clip grow">
          <Plain>{column.name}</Plain>
        </h2>
        <IconButton icon={X} label="Close the cell" onClick={onClose} />
      </div>
      <p className="muted">
        <Plain>{column.type}</Plain>
      </p>
      <div aria-live="polite">
        <h3>Row {count(cursor.row + 1)}</h3>
        <pre>{text === null ? <i>null</i> : column.nested && text ? indented(text) : text}</pre>
      </div>
      {profile && <ProfileView profile={profile} />}
      {!deep && profile?.rows !== rows.total && (
        <button type="button" className="link" onClick={() => setDeep(true)}>
          Profile {count(DEEP_PROFILE)} rows
        </button>
      )}
    </section>
  );
}

function ProfileView({ profile: { rows, nulls, distinct, range, bars } }: { profile: Profile }) {
  const tallest = Math.max(1, ...bars.map((bar) => bar.count));
  const facts = {
    Null: count(nulls),
    Distinct: count(distinct),
    ...(range && { Least: range[0], Greatest: range[1] }),
  };
  return (
    <>
      <h3>First {plural(rows, "row")}</h3>
      <dl>
        {Object.entries(facts).map(([term, value]) => (
          <div key={term}>
            <dt>{term}</dt>
            <dd className="clip">{value}</dd>
          </div>
        ))}
      </dl>
      <ul className="spread" aria-label={range ? "Ranges" : "Commonest values"}>
        {[...bars.entries()]
          .filter(([, bar]) => bar.count > 0)
          .map(([place, bar]) => (
            <li key={place}>
              <span className="bar" style={{ width: `${(100 * bar.count) / tallest}%` }} />
              <span className="clip grow">{bar.label}</span>
              <span>{count(bar.count)}</span>
            </li>
          ))}
      </ul>
    </>
  );
}
