import { FileText } from "lucide-react";
import { FileButton } from "../parts/file-button.tsx";
import { Plain } from "../parts/text.tsx";
import { useListing } from "../state/queries.ts";
import { dropFiles, readFile } from "../state/steps.ts";

const MOST_OFFERED = 6;
const DATA = /\.(csv|tsv|psv|jsonl?|ndjson|parquet|arrow|xlsx)(\.gz)?$/i;

/** In place of the canvas while the pipeline has no step. */
export function Welcome() {
  const files =
    useListing()
      .data?.files.filter((name) => DATA.test(name))
      .slice(0, MOST_OFFERED) ?? [];
  return (
    <section className="welcome" aria-label="Getting started">
      <div className="drop-zone">
        <h2>Start with some data</h2>
        <p>Drop a CSV, JSON, Parquet or Excel file here to see its rows. It is copied beside the pipeline.</p>
        <FileButton prominent onFile={(file) => dropFiles([file])} />
        {files.length > 0 && (
          <ul aria-label="Files in this folder">
            {files.map((name) => (
              <li key={name}>
                <button type="button" className="button" onClick={() => readFile(name)}>
                  <FileText aria-hidden /> <Plain>{name}</Plain>
                </button>
              </li>
            ))}
          </ul>
        )}
      </div>
      <ol>
        <li>
          <strong>Add steps</strong> Pick them on the left. With no file at hand, start with <code>generate</code>.
        </li>
        <li>
          <strong>Check each one</strong> Its form is on the right, and the rows that it gives are below.
        </li>
        <li>
          <strong>Run it</strong> End with <code>write</code>. The saved YAML runs the same on the command line.
        </li>
      </ol>
    </section>
  );
}
