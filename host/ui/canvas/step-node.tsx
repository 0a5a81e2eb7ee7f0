import { Handle, type Node, type NodeProps, Position, useUpdateNodeInternals } from "@xyflow/react";
import { useEffect } from "react";
import type { Port } from "../../src/contract/documents.ts";
import type { StepSummary } from "../../src/pipeline/results.ts";
import { type Problem, printable } from "../../src/support/errors.ts";
import { isMapping, isScalar } from "../../src/support/plain.ts";
import { SEVERITY_ICONS, type Severity, severityOf } from "../parts/problem-list.tsx";
import { StepIcon } from "../parts/step-icon.tsx";
import { count, Plain, plural } from "../parts/text.tsx";
import { useManifest } from "../state/queries.ts";
import { useRun } from "../state/run.ts";
import { useStore } from "../state/store.ts";
import { AFTER, type Step } from "../state/wiring.ts";
import { listOf, mappingOf, textOf } from "../state/written.ts";
import { type Box, belowHead, onHead } from "./layout.ts";

export type StepNodeType = Node<{ box: Box; problems: Problem[] }, "step">;

const SEVERITIES: Severity[] = ["error", "grant", "unfinished"];
const WORDS = { error: "Has an error", grant: "Needs a grant", unfinished: "Incomplete" };

export function StepNode({ id, data: { box, problems } }: NodeProps<StepNodeType>) {
  const { step, inputs, outputs } = box;
  const manifest = useManifest(step.use);
  const text = useStore(({ now }) => now.text);
  const summary = useRun((run) => (run.text === text ? run.progress?.steps.find((each) => each.id === id) : undefined));
  const severity = SEVERITIES.find((each) => problems.some((problem) => severityOf(problem) === each));
  const Mark = severity && SEVERITY_ICONS[severity];

  const measure = useUpdateNodeInternals();
  const ports = JSON.stringify([inputs, outputs]);
  useEffect(() => {
    if (ports) measure(id);
  }, [measure, id, ports]);

  const [input, output] = [onHead(inputs), onHead(outputs)];
  return (
    <div
      className="step-node"
      data-severity={severity}
      data-status={summary?.status}
      title={problems.map(({ message }) => printable(message)).join("\n")}
    >
      <div className="head">
        {input && <Handle id={input.name} type="target" position={Position.Left} />}
        <StepIcon use={step.use} manifest={manifest} />
        <span className="clip">
          <strong>
            <Plain>{id}</Plain>
          </strong>
          <small>{severity ? WORDS[severity] : <Plain>{captionOf(step, summary)}</Plain>}</small>
        </span>
        {Mark && <Mark className="mark" aria-hidden />}
        {output && <Handle id={output.name} type="source" position={Position.Right} />}
      </div>
      <div className="ports">
        <Ports ports={belowHead(inputs)} type="target" />
        <Ports
          ports={belowHead(outputs)}
          type="source"
          counts={summary && { ...summary.rowsOut, errors: summary.rejected }}
        />
      </div>
    </div>
  );
}

function Ports({ ports, type, counts }: { ports: Port[]; type: "source" | "target"; counts?: Record<string, number> }) {
  return (
    <div className={type}>
      {ports.map(({ name, process }) => (
        <div key={name} className="port" data-process={process || undefined}>
          <span className="clip">
            {counts && counts[name] > 0 && <b>{count(counts[name])} </b>}
            <Plain>{name === AFTER ? "after" : name}</Plain>
          </span>
          <Handle id={name} type={type} position={type === "source" ? Position.Right : Position.Left} />
        </div>
      ))}
    </div>
  );
}

function captionOf({ id, use, keys }: Step, summary: StepSummary | undefined): string {
  if (summary?.status === "skipped" || summary?.status === "failed") return summary.status;
  if (summary && summary.status !== "waiting")
    return plural(Object.values(summary.rowsOut)[0] ?? summary.rowsIn, "row");
  const { path, ...others } = mappingOf(keys.with);
  if (path) return textOf(path).replace(/^.*\/(?=.)/, "");
  // A step that is named after its plugin says what it works on instead.
  const [first = null] = id === use ? Object.values(others) : [];
  return (isMapping(first) ? Object.keys(first) : listOf(first).filter(isScalar)).join(", ") || use;
}
