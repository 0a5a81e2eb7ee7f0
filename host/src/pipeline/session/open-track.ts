import type { Payload } from "../../step-api/payload.ts";
import type { StepType } from "../../step-api/step.ts";
import { MemoryStore } from "../../store/memory.ts";
import { throwProblems } from "../../support/errors.ts";
import type { Definition } from "../definition.ts";
import { buildTracks } from "../graph/tracks.ts";
import type { PipelineContext } from "../pipeline-context.ts";
import { type PlanOptions, planPipeline } from "../plan/planner.ts";
import { Execution } from "../run/execution.ts";
import { scannerOf } from "../run/scan.ts";
import { TrackRun } from "../run/track-run.ts";

/** A chain of steps that stays open, and is given what its source would emit. It is of no use after a failure. */
export class OpenTrack {
  private constructor(
    private readonly run: TrackRun,
    private readonly execution: Execution,
  ) {}

  /** The track owns `pipelineContext`. */
  static async open(
    definition: Definition,
    standIns: Record<string, StepType>,
    pipelineContext: PipelineContext,
  ): Promise<OpenTrack> {
    let opened: OpenTrack | undefined;
    try {
      const options: PlanOptions = { purpose: "run", standIns, store: new MemoryStore() };
      const plan = await planPipeline(definition, pipelineContext, { ...options, scanner: scannerOf(pipelineContext) });
      throwProblems(plan.problems);
      const [track] = await buildTracks(plan.steps);
      const execution = new Execution(pipelineContext);
      opened = new OpenTrack(new TrackRun(track, 0, execution), execution);
      await execution.until(opened.run.open());
      return opened;
    } catch (error) {
      await (opened ?? pipelineContext).close();
      throw error;
    }
  }

  /** Resolves when the payloads have been through every step. */
  send(payloads: Iterable<Payload> | AsyncIterable<Payload>): Promise<void> {
    const { run } = this;
    const work = async (): Promise<void> => {
      for await (const payload of payloads) {
        this.execution.signal.throwIfAborted();
        for (const [runner, input] of run.targets(run.track.nodes[0], "out")) await runner.push(input, payload);
      }
      for (const runner of run.runners) await runner.settle();
    };
    return this.execution.until(work());
  }

  async close(): Promise<void> {
    this.execution.end();
    await this.run.close().finally(() => this.execution.pipelineContext.close());
  }
}
