import { Batch } from "../batch/batch.ts";
import { concatBatches, nullColumn, sliceBatch } from "../batch/select.ts";
import type { BatchData, Field } from "../batch/types.ts";
import { everyIndex, plainField } from "../step-api/outputs.ts";
import { formatProblem, SluicewayError, throwProblems, usageError } from "../support/errors.ts";
import { suggest } from "../support/nearest.ts";
import { type Job, type PipelineOptions, withPlan } from "./job.ts";
import type { Plan } from "./plan/planned.ts";
import { fieldsOf, type Link, type PlannedStep, withUpstream } from "./plan/planned.ts";
import { ENOUGH, runUpTo, tap } from "./run/scan.ts";

/** Up to this many rows, steps compute only those asked for. Further on, running at full speed is quicker. */
const LAZY_ROWS = 1000;

export interface PreviewOptions extends PipelineOptions {
  /** By default the step that feeds the first sink. Of a sink, its input is shown. */
  step?: string;
  port?: string;
  /** By default 20. */
  rows?: number;
  /** Rows to pass over first. */
  offset?: number;
  /** Told how many rows the port has, if it ends before those asked for do. */
  onEnd?(rows: number): void;
}

export function previewJob(job: Job, options: PreviewOptions): Promise<Batch> {
  const { rows = 20, offset = 0 } = options;
  return withPlan(job, { purpose: "preview" }, async (plan, pipelineContext) => {
    const link = findPort(plan, options);
    const fields = fieldsOf(link);
    const kept: BatchData[] = [];
    let seen = 0;
    const collector = tap(link, everyIndex(fields), [], (payload) => {
      const batch = payload as BatchData;
      if (seen + batch.rows > offset) kept.push(sliceBatch(batch, Math.max(0, offset - seen), offset + rows - seen));
      seen += batch.rows;
      if (seen >= offset + rows) throw ENOUGH;
    });
    const lazy =
      offset + rows <= LAZY_ROWS &&
      link.port !== "errors" &&
      !withUpstream([link.step]).some(({ configured }) => configured.blocking || configured.gather);
    const batchRows = lazy ? Math.min(Math.max(1, offset + rows), pipelineContext.hostContext.batchRows) : undefined;
    const { tallies } = await runUpTo(collector, pipelineContext, { onError: "note", lazy, batchRows }).catch((error) =>
      Promise.reject(error instanceof SluicewayError ? pipelineContext.explained(error) : error),
    );
    if (seen < offset + rows) options.onEnd?.(seen);
    const handled = plan.steps.flatMap(({ inputs }) => Object.values(inputs).filter(({ port }) => port === "errors"));
    for (const [id, { noted }] of tallies)
      if (noted && !handled.some(({ step }) => step.id === id))
        pipelineContext.log("warn", `A run would stop here: ${formatProblem(noted)}`);
    return toBatch(
      fields,
      kept.map((batch) => pipelineContext.broker.redactBatch(batch)),
    );
  });
}

export function toBatch(fields: readonly Field[], pieces: readonly BatchData[]): Batch {
  const data =
    pieces.length > 0 ? concatBatches(pieces) : { rows: 0, columns: fields.map(({ type }) => nullColumn(type, 0)) };
  return new Batch(fields.map(plainField), data);
}

/** Only the problems of the steps that would run stand in the way. */
function findPort({ steps, problems, definition }: Plan, options: PreviewOptions): Link {
  const ids = steps.map(({ id }) => id);
  const step =
    options.step === undefined
      ? (steps.find(takesRowsOut) ?? steps.at(-1))
      : steps.find(({ id }) => id === options.step);
  if (!step) {
    throwProblems(definition.problems);
    throw usageError("unknown-step", `there is no step "${options.step}". ${suggest(options.step ?? "", ids)}`);
  }
  const ports = step.outputPorts.filter(({ process }) => !process).map(({ name }) => name);
  const link = step.kind === "sink" ? Object.values(step.inputs)[0] : { step, port: options.port ?? ports[0] };
  const upstream = withUpstream(link ? [link.step] : []);
  if (!link || upstream.some((one) => !one.complete || one.problems.length > 0)) {
    throwProblems(problems.filter((problem) => upstream.some(({ id }) => id === problem.step)));
    throwProblems(problems);
  }
  // A mistyped denial would show a plugin the column, and a step that waits for an endless one would never answer.
  throwProblems(
    problems.filter(
      ({ code, step: id }) =>
        code === "column-rule-unmatched" || (code === "needs-all-input" && upstream.some((one) => one.id === id)),
    ),
  );
  if (!link || upstream.some(({ kind }) => kind === "sink"))
    throw usageError("no-output", "it has no rows to show: no sink runs in a preview.", { step: step.id });
  if (!Object.hasOwn(link.step.outputs, link.port)) {
    throw usageError("unknown-port", `there is no output "${link.port}". ${suggest(link.port, ports)}`, {
      step: step.id,
    });
  }
  return link;
}

function takesRowsOut({ kind, inputs }: PlannedStep): boolean {
  return kind === "sink" && Object.values(inputs).some((link) => fieldsOf(link).some(({ rejected }) => !rejected));
}
