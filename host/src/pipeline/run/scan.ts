// Passes over rows that leave no output: for planning and for previews.

import type { Findings } from "../../batch/convert/survey.ts";
import type { Part } from "../../step-api/configured.ts";
import type { Payload } from "../../step-api/payload.ts";
import type { StepContext } from "../../step-api/step.ts";
import { buildTracks, type GraphOptions } from "../graph/tracks.ts";
import type { PipelineContext } from "../pipeline-context.ts";
import { fieldsOf, type Link, type PlannedStep, syntheticStep, withUpstream } from "../plan/planned.ts";
import type { Scanner } from "../plan/planner.ts";
import { Execution, type ExecutionOptions } from "./execution.ts";
import { TrackRun } from "./track-run.ts";

/** In a preview, types are inferred from about this many batches. */
const PREVIEW_BATCHES = 16;

/** Thrown by a tap that wants no more. */
export const ENOUGH = new Error("Enough rows.");

/** A step that hands a port's payloads to `each`, after `parts`. */
export function tap(link: Link, needs: number[], parts: Part[], each: (payload: Payload) => void): PlannedStep {
  const configured = { needs: { in: needs }, parts: () => [...parts, { actor: () => ({ process: each }) }] };
  return syntheticStep(`${link.step.id}.${link.port}`, { kind: "sink", inputs: { in: link }, configured });
}

/** Runs the steps that a tap depends on, and nothing else, until they end or it has had enough. */
export async function runUpTo(
  last: PlannedStep,
  pipelineContext: PipelineContext,
  options: GraphOptions & ExecutionOptions,
): Promise<Execution> {
  const tracks = await buildTracks(withUpstream([last]), { ...options, untriggered: true });
  const execution = new Execution(pipelineContext, options);
  const runs: TrackRun[] = [];
  try {
    for (const [number, track] of tracks.entries()) {
      runs.push(new TrackRun(track, number, execution));
      await runs[number].run();
    }
  } catch (error) {
    if (error !== ENOUGH) throw error;
  } finally {
    execution.end();
    await Promise.all(runs.map((run) => run.close()));
  }
  return execution;
}

export function scannerOf(pipelineContext: PipelineContext): Scanner {
  return {
    scan: (step, parts, each) => scan(step, parts, each, pipelineContext),
    inferTypes: (link, purpose, only) => inferInput(link, pipelineContext, purpose, only),
  };
}

/** Runs a source's own chain of parts. The real run reports the rows that are rejected here. */
async function scan(
  step: string,
  parts: Part[],
  each: (payload: Payload) => void,
  pipelineContext: PipelineContext,
): Promise<void> {
  const configured = { parts: () => [...parts, { actor: () => ({ process: each }) }] };
  await runUpTo(syntheticStep(step, { kind: "source", configured }), pipelineContext, looking(pipelineContext));
}

/** Infers types from the very rows that will reach a step, by running what comes before it once more. */
export async function inferInput(
  link: Link,
  pipelineContext: PipelineContext,
  purpose: StepContext["purpose"],
  only?: readonly number[],
): Promise<(Findings | undefined)[]> {
  const upstream = withUpstream([link.step]);
  if (upstream.some(({ problems }) => problems.length > 0)) return fieldsOf(link).map(() => undefined);
  // A sink is among them when its rejected rows go on, and it must not deliver twice.
  if (upstream.some(({ kind, configured }) => kind === "sink" || configured.once || configured.endless)) return [];
  if (link.port === "out" && link.step.configured.survey) return link.step.configured.survey(only);
  const { guessTypes } = await import("../../step-api/guess.ts");
  const fields = fieldsOf(link).map((field, index) => (only && !only.includes(index) ? {} : field));
  return guessTypes(
    fields,
    async (part, needs, each) => {
      let left = purpose === "preview" || purpose === "form" ? PREVIEW_BATCHES : Number.POSITIVE_INFINITY;
      const counted = (payload: Payload): void => {
        if (each(payload) || --left === 0) throw ENOUGH;
      };
      await runUpTo(tap(link, needs, [part], counted), pipelineContext, looking(pipelineContext));
    },
    only !== undefined,
  );
}

/** A pass that only looks makes no output, so a larger chunk still fits the processor's cache. */
function looking({ hostContext }: PipelineContext): GraphOptions & ExecutionOptions {
  return { onError: "discard", batchBytes: 2 * hostContext.batchBytes };
}
