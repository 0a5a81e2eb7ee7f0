import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { LoaderCircle, Table2, TriangleAlert } from "lucide-react";
import { useState } from "react";
import type { ColumnView, PortAt, PreviewPage } from "../../src/server/workbench/api.ts";
import { useInputColumns } from "../inspector/properties.tsx";
import { Blank } from "../parts/blank.tsx";
import { ProblemList } from "../parts/problem-list.tsx";
import { count, Plain, Prose, plural } from "../parts/text.tsx";
import { useStamp } from "../state/queries.ts";
import { problemsOf } from "../state/server.ts";
import { useSteps } from "../state/steps.ts";
import { select, useDraft, useStore } from "../state/store.ts";
import { AFTER, type Step } from "../state/wiring.ts";
import type { Cursor } from "./grid.tsx";
import { pageQuery, useRows } from "./pages.ts";
import { InputRows, Sheet } from "./sheet.tsx";

/** The rows of the selected step, or with none selected of the step that feeds the first sink. */
export function Preview() {
  const selected = useStore((state) => state.selected);
  const chosen = useStore((state) => state.port);
  const steps = useSteps();
  const picked = steps.find(({ id }) => id === selected);
  const fed = steps.find(({ view }) => view?.kind === "sink")?.links[0]?.step;
  const step = picked ?? steps.find(({ id }) => id === fed) ?? steps.at(-1);
  if (!step) return <Blank icon={Table2}>A step's rows appear here.</Blank>;
  const port = picked?.view?.outputs.some(({ name }) => name === chosen) ? chosen : undefined;
  return <PortPreview key={`${step.id}.${port}`} step={step} port={port} />;
}

function PortPreview({ step, port }: { step: Step; port?: string }) {
  const at: PortAt = { ...useDraft(), step: step.id, port };
  const first = useQuery({ ...pageQuery(at, 0, useStamp()), placeholderData: keepPreviousData });
  const [cursor, setCursor] = useState<Cursor>();
  const rows = useRows(at, first.data);

  const sink = step.view?.kind === "sink";
  const ports = sink ? [] : (step.view?.outputs.filter(({ process }) => !process) ?? []);
  const shown = ports.find(({ name }) => name === port) ?? ports[0];
  const [given = []] = Object.values(useInputColumns(step));
  const planned = shown?.name === "errors" ? shown.columns?.map(markingError) : shown?.columns;
  const columns =
    first.data?.columns.map((column) => ({
      ...column,
      change: planned?.find(({ name }) => name === column.name)?.change,
    })) ?? [];
  const feed = step.links.find(({ input }) => input !== AFTER);
  const error = first.error ?? rows.error;

  return (
    <div className="preview" aria-busy={first.isFetching}>
      <div className="toolbar">
        <strong>
          <Plain>{step.id}</Plain>
        </strong>
        {sink && <span className="muted">gets these rows</span>}
        {ports.length > 0 && (
          <fieldset className="segments" aria-label="Port">
            {ports.map(({ name }, index) => (
              <button
                key={name}
                type="button"
                aria-pressed={name === shown.name}
                onClick={() => select(step.id, index > 0 ? name : undefined)}
              >
                <Plain>{name}</Plain>
              </button>
            ))}
          </fieldset>
        )}
        <span className="muted clip grow">
          {first.data && <Plain>{describe(first.data, rows, planned, given)}</Plain>}
        </span>
        {(first.isFetching || rows.loading) && <LoaderCircle className="spinner" aria-label="Loading" />}
        <input
          aria-label="Go to row"
          placeholder="Go to row"
          inputMode="numeric"
          onKeyDown={({ key, currentTarget }) => {
            const row = Number(currentTarget.value.replace(/[,\s]/g, "")) - 1;
            if (key !== "Enter" || !Number.isSafeInteger(row) || row < 0) return;
            rows.reach(row);
            setCursor({ row, column: cursor?.column ?? 0 });
          }}
        />
      </div>
      {[...new Set(first.data?.warnings)].map((warning) => (
        <div key={warning} className="banner slim">
          <TriangleAlert aria-hidden />
          <p>
            <Prose>{warning}</Prose>
          </p>
        </div>
      ))}
      {error && (
        <div className="scroll padded obstacles">
          <ProblemList placed problems={problemsOf(error)} />
        </div>
      )}
      {first.data && !error && <Sheet at={at} columns={columns} rows={rows} cursor={cursor} onCursor={setCursor} />}
      {error && feed && <InputRows at={{ ...at, step: feed.step, port: feed.port }} />}
    </div>
  );
}

/** Rejected rows are as they came, with one column more. */
function markingError(column: ColumnView): ColumnView {
  return { ...column, change: column.name === "_error" ? "new" : undefined };
}

function describe(
  { columns }: PreviewPage,
  { total, known }: { total?: number; known: number },
  planned: ColumnView[] | undefined,
  given: ColumnView[],
): string {
  const dropped = planned ? given.filter(({ name }) => !planned.some((column) => column.name === name)).length : 0;
  const changes = (["changed", "new"] as const).map((kind) => [
    planned?.filter(({ change }) => change === kind).length ?? 0,
    kind,
  ]);
  const marks = [...changes, [dropped, "dropped"]].filter(([many]) => many !== 0).map((pair) => pair.join(" "));
  return [
    total === undefined ? `${count(known)}+ rows` : plural(total, "row"),
    plural(columns.length, "column"),
    ...marks,
  ].join(" · ");
}
