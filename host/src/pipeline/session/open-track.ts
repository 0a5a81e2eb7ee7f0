import type { Parcel, StepType } from "../../steps/step.ts";
import { throwProblems } from "../../support/errors.ts";
import type { Definition } from "../definition.ts";
import { buildTracks } from "../graph/tracks.ts";
import { type PlanOptions, planPipeline } from "../plan/planner.ts";
import { Execution } from "../run/execution.ts";
import { TrackRun } from "../run/track-run.ts";
import type { Workplace } from "../run/workplace.ts";

/** A chain of steps that stays open, and is given what its source would emit. It is of no use after a failure. */
export class OpenTrack {
  private constructor(
    private readonly run: TrackRun,
    private readonly execution: Execution,
  ) {}

  /** The track owns `workplace`. */
  static async open(
    definition: Definition,
    standIns: Record<string, StepType>,
    workplace: Workplace,
  ): Promise<OpenTrack> {
    let opened: OpenTrack | undefined;
    try {
      const options: PlanOptions = { purpose: "run", standIns, standard: { output: [] } };
      const plan = await planPipeline(definition, workplace, options);
      throwProblems(plan.problems);
      const [track] = await buildTracks(plan.steps);
      const execution = new Execution(workplace);
      opened = new OpenTrack(new TrackRun(track, 0, execution), execution);
      await execution.until(opened.run.open());
      return opened;
    } catch (error) {
      await (opened ?? workplace).close();
      throw error;
    }
  }

  /** Resolves when the parcels have been through every step. */
  send(parcels: Iterable<Parcel> | AsyncIterable<Parcel>): Promise<void> {
    const { run } = this;
    const work = async (): Promise<void> => {
      for await (const parcel of parcels) {
        this.execution.signal.throwIfAborted();
        for (const [runner, input] of run.targets(run.track.nodes[0], "out")) await runner.push(input, parcel);
      }
      for (const runner of run.runners) await runner.settle();
    };
    return this.execution.until(work());
  }

  async close(): Promise<void> {
    this.execution.end();
    await this.run.close().finally(() => this.execution.workplace.close());
  }
}
