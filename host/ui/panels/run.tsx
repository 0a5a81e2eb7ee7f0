import { Play } from "lucide-react";
import type { StepSummary } from "../../src/pipeline/results.ts";
import { Blank } from "../parts/blank.tsx";
import { ProblemList } from "../parts/problem-list.tsx";
import { count, duration, Plain } from "../parts/text.tsx";
import { useRun } from "../state/run.ts";
import { select, useStore } from "../state/store.ts";
import { textOf } from "../state/written.ts";

const HEADLINES = { running: "Running", done: "Finished", stopped: "Stopped", failed: "Failed" };
const TONES = { waiting: "", skipped: "", stopped: "", running: "info", done: "success", failed: "error" };

export function Run() {
  const { status, file, progress, log, problems } = useRun();
  const open = useStore((state) => state.file);
  if (status === "idle" || file !== open)
    return <Blank icon={Play}>Run saves the pipeline and runs it. Each step's rows, time and log appear here.</Blank>;
  const slowest = Math.max(1, ...(progress?.steps ?? []).map(({ milliseconds }) => milliseconds));
  return (
    <div className="scroll padded run">
      <div className="row">
        <output className={`badge ${TONES[status]}`}>
          {status === "failed" && !progress ? "Cannot run" : HEADLINES[status]}
        </output>
        {progress && <span className="muted">{duration(progress.milliseconds)}</span>}
        {status === "running" && <progress aria-label="Input read" value={progress?.fraction} />}
        {progress?.message && (
          <span className="muted clip">
            <Plain>{progress.message}</Plain>
          </span>
        )}
      </div>
      <ProblemList placed problems={problems} />
      {progress && (
        <table aria-label="Steps">
          <thead>
            <tr>
              {["Step", "Status", "Rows in", "Rows out", "Rejected", "Denials", "Time", "Notes"].map((name) => (
                <th key={name}>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {progress.steps.map((step) => (
              <StepRow key={step.id} step={step} slowest={slowest} />
            ))}
          </tbody>
        </table>
      )}
      {log.length > 0 && (
        <ol className="log" aria-label="Log">
          {log.map(({ number, time, level, step, message, detail }) => (
            <li key={number} data-level={level}>
              <time>{new Date(time).toTimeString().slice(0, 8)}</time>
              <b>{level}</b>
              <span>
                {step && (
                  <>
                    <Plain>{step}</Plain>:{" "}
                  </>
                )}
                <Plain>{message}</Plain>
                {detail && <pre>{detail}</pre>}
              </span>
            </li>
          ))}
        </ol>
      )}
    </div>
  );
}

function StepRow({ step, slowest }: { step: StepSummary; slowest: number }) {
  const { id, status, rowsIn, rowsOut, rejected, denials = 0, milliseconds, counters, published } = step;
  const [[, first = 0] = [], ...otherPorts] = Object.entries(rowsOut);
  const notes = [...otherPorts, ...Object.entries({ ...counters, ...published })].map(
    ([name, value]) => `${name}: ${textOf(value)}`,
  );
  const alarming = (value: number) => <td className={value > 0 ? "alarm" : "muted"}>{count(value)}</td>;
  return (
    <tr>
      <th scope="row">
        <button type="button" className="link" onClick={() => select(id)}>
          <Plain>{id}</Plain>
        </button>
      </th>
      <td>
        <span className={`dot ${TONES[status]}`} /> {status}
      </td>
      <td>{count(rowsIn)}</td>
      <td>{count(first)}</td>
      {alarming(rejected)}
      {alarming(denials)}
      <td>
        {duration(milliseconds)}{" "}
        <span className="meter">
          <span style={{ width: `${(100 * milliseconds) / slowest}%` }} />
        </span>
      </td>
      <td className="muted">
        <Plain>{notes.join(", ")}</Plain>
      </td>
    </tr>
  );
}
