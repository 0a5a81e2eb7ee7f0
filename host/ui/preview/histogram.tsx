import type { Profile } from "../../src/server/workbench/api.ts";
import { count } from "../parts/text.tsx";

/** A column at a glance: its bars, over a line that is filled as far as it has values. */
export function Histogram({ profile: { bars, range, rows, nulls, distinct } }: { profile: Profile }) {
  const tallest = Math.max(1, ...bars.map((bar) => bar.count));
  return (
    <div
      className="histogram"
      data-ranges={range && true}
      title={`In ${count(rows)} rows: ${count(nulls)} null, ${count(distinct)} distinct`}
    >
      <div className="bars">
        {[...bars.entries()].map(([place, bar]) => (
          <span key={place} style={{ height: `${bar.count && Math.max(10, (100 * bar.count) / tallest)}%` }} />
        ))}
      </div>
      <div className="filled">
        <span className="share" style={{ width: `${rows && (100 * (rows - nulls)) / rows}%` }} />
      </div>
    </div>
  );
}
