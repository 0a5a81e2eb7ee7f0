// Where one source feeds both a sink that replaces and one that appends, it sends the delivered rows again,
// and a gate keeps them out of each branch that wants only new ones.
import type { Actor } from "../../step-api/actor.ts";
import type { Track } from "../graph/tracks.ts";
import { fieldsOf, type Link, type PlannedStep, syntheticStep } from "../plan/planned.ts";
import { type Demands, wantsEverything } from "./demand.ts";

export class Gates {
  /** The plan's steps, with the gates among them. */
  readonly steps: PlannedStep[] = [];
  /** Set by the source at work, with nothing in flight. */
  closed = false;
  private readonly guarded = new Map<PlannedStep, PlannedStep>();

  /** `resending` are the sources that send rows again. */
  constructor(
    steps: readonly PlannedStep[],
    demands: Demands,
    private readonly resending: ReadonlySet<PlannedStep>,
  ) {
    for (const step of steps) {
      for (const [input, link] of Object.entries(step.inputs)) {
        const wanted = demands.ofInput(step, input);
        const parts = wanted.has("new") && !wantsEverything(wanted) && wantsEverything(demands.of(link.step));
        if (!parts || this.sourcesOf(link.step).length === 0) continue;
        const gate = this.gate(`${step.id}.${input}`, link);
        step.inputs[input] = { step: gate, port: "out" };
        this.guarded.set(gate, step);
        this.steps.push(gate);
      }
      this.steps.push(step);
    }
  }

  /** A step whose gate would get old and new rows mixed, because some step before it holds rows back. */
  unguarded(tracks: readonly Track[]): PlannedStep | undefined {
    for (const [gate, step] of this.guarded) {
      const track = tracks.find(({ steps }) => steps.includes(gate));
      const before = this.streamingTo(gate).filter((earlier) => this.sourcesOf(earlier).length > 0);
      if (before.some((earlier) => earlier.configured.blocking || !track?.steps.includes(earlier))) return step;
    }
    return undefined;
  }

  private sourcesOf(step: PlannedStep): PlannedStep[] {
    return this.streamingTo(step).filter((earlier) => this.resending.has(earlier));
  }

  private streamingTo(step: PlannedStep): PlannedStep[] {
    const found = new Set([step]);
    for (const each of found)
      for (const [input, link] of Object.entries(each.inputs))
        if (each.configured.gather?.[input] !== "only") found.add(link.step);
    return [...found];
  }

  private gate(id: string, link: Link): PlannedStep {
    const out = fieldsOf(link).map((field, index) => ({ ...field, carries: { input: "in", index } }));
    const actor = (): Actor => ({ process: (payload, turn) => (this.closed ? undefined : turn.emit("out", payload)) });
    const configured = { parts: () => [{ actor }] };
    return syntheticStep(id, { kind: "transform", inputs: { in: link }, outputs: { out }, configured });
  }
}
