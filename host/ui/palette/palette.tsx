import { Search } from "lucide-react";
import { useState } from "react";
import type { Catalog } from "../../src/server/workbench/api.ts";
import { printable } from "../../src/support/errors.ts";
import { StepIcon } from "../parts/step-icon.tsx";
import { Plain } from "../parts/text.tsx";
import { useCatalog } from "../state/queries.ts";
import { addStep } from "../state/steps.ts";

type Entry = Catalog["entries"][number];

/** Where a pipeline starts comes first. The rest follow by name. */
const LEADING = ["Files", "Sources", "Rows", "Columns", "Text"];

export function Palette() {
  const [query, setQuery] = useState("");
  const catalog = useCatalog();
  const found = matching(catalog?.entries ?? [], query.trim().toLowerCase());
  const add = ({ use, manifest }: Entry): void => {
    setQuery("");
    void addStep(use, manifest);
  };
  return (
    <nav className="palette" aria-label="Steps to add">
      <label className="search">
        <Search aria-hidden />
        <input
          id="search"
          type="search"
          aria-label="Search steps"
          placeholder="Add a step"
          autoComplete="off"
          value={query}
          onChange={({ target }) => setQuery(target.value)}
          onKeyDown={({ key }) => key === "Enter" && query && found[0] && add(found[0])}
        />
        {!query && <kbd>/</kbd>}
      </label>
      <div className="scroll">
        {[...Map.groupBy(found, categoryOf)].map(([category, entries]) => (
          <section key={category}>
            <h2>
              <Plain>{category}</Plain>
            </h2>
            {entries.map((entry) => (
              <button
                key={entry.use}
                type="button"
                title={printable(entry.manifest.description)}
                onClick={() => add(entry)}
              >
                <StepIcon {...entry} />
                <span className="clip">
                  <Plain>{entry.use}</Plain>
                  {query && (
                    <small>
                      <Plain>{entry.manifest.description}</Plain>
                    </small>
                  )}
                </span>
              </button>
            ))}
          </section>
        ))}
        {catalog && found.length === 0 && <p className="muted">No step matches.</p>}
      </div>
    </nav>
  );
}

function categoryOf({ manifest }: Entry): string {
  return manifest.category?.join(" › ") || "Other";
}

/** Best first. A plugin with only functions is no step. */
function matching(entries: Entry[], query: string): Entry[] {
  const rank = (entry: Entry): number => {
    const place = LEADING.indexOf(categoryOf(entry));
    if (query) return entry.use === query ? 0 : entry.use.startsWith(query) ? 1 : entry.use.includes(query) ? 2 : 3;
    return place < 0 ? LEADING.length : place;
  };
  return entries
    .filter(({ manifest }) => Object.keys(manifest.kinds).some((kind) => kind !== "function"))
    .filter((entry) =>
      [entry.use, entry.manifest.name, entry.manifest.description, categoryOf(entry)]
        .join(" ")
        .toLowerCase()
        .includes(query),
    )
    .sort((a, b) => rank(a) - rank(b) || categoryOf(a).localeCompare(categoryOf(b)));
}
