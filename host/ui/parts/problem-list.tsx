import { CircleAlert, CircleDashed, ShieldAlert } from "lucide-react";
import type { Problem } from "../../src/support/errors.ts";
import { select, useStore } from "../state/store.ts";
import { Plain, Prose } from "./text.tsx";

const UNFINISHED = new Set(["property-required", "step-incomplete", "input-missing", "output-unread", "no-sink"]);

export type Severity = "error" | "grant" | "unfinished";
export const SEVERITY_ICONS = { error: CircleAlert, grant: ShieldAlert, unfinished: CircleDashed };

export function severityOf({ code, category }: Problem): Severity {
  return category === "grant" ? "grant" : UNFINISHED.has(code) ? "unfinished" : "error";
}

function distinct<Item>(items: readonly Item[]): [key: string, item: Item][] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item]))];
}

/** With `placed`, each problem names its step and line. */
export function ProblemList({ problems, placed }: { problems: readonly Problem[]; placed?: boolean }) {
  if (problems.length === 0) return null;
  return (
    <ul className="problems">
      {distinct(problems).map(([key, problem]) => (
        <Item key={key} problem={problem} placed={placed} />
      ))}
    </ul>
  );
}

function Item({ problem, placed }: { problem: Problem; placed?: boolean }) {
  const { step, file, line, column, message } = problem;
  const severity = severityOf(problem);
  const Icon = SEVERITY_ICONS[severity];
  return (
    <li data-severity={severity}>
      <Icon aria-hidden />
      <p>
        {placed && step && (
          <button type="button" className="link" onClick={() => select(step)}>
            <Plain>{step}</Plain>
          </button>
        )}
        {typeof column === "string" && (
          <code>
            <Plain>{column}</Plain>
          </code>
        )}{" "}
        {/* The rest tells a terminal's user which lines to add. */}
        <Prose>{message.replace(/ Run "sluiceway grant".*/s, "")}</Prose>{" "}
        {severity === "grant" && (
          <button type="button" className="link" onClick={() => useStore.setState({ tab: "Grants" })}>
            Review grants
          </button>
        )}
      </p>
      {placed && file && (
        <span className="place">
          <Plain>{line ? `${file}:${line}` : file}</Plain>
        </span>
      )}
    </li>
  );
}
