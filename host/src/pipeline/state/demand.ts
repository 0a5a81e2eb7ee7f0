// What the steps after each step want of its rows when an earlier run has delivered some of them.
import { fieldsOf, type PlannedStep, withUpstream } from "../plan/planned.ts";
import { ERRORS } from "../plan/ports.ts";

/** `new` rows only, for a sink that appends; `all`, for one that replaces; `any`, for one that merges; all as a `table`. */
export type Demand = ReadonlySet<"new" | "all" | "any" | "table">;

const OF_SINK = { append: "new", replace: "all", merge: "any" } as const;

export class Demands {
  /** Sinks that would replace, but cannot have everything. Each run gives them only its new rows. */
  readonly partial = new Set<PlannedStep>();
  private demands = new Map<PlannedStep, Set<"new" | "all" | "any" | "table">>();

  constructor(steps: readonly PlannedStep[]) {
    this.propagate(steps);
    for (const sink of steps.filter(({ configured }) => configured.delivery === "replace")) {
      const givesOnlyNew = (step: PlannedStep): boolean => {
        const { incremental, resends } = step.configured;
        const cannotResend = incremental && !resends && takesRejects(sink);
        return this.of(step).has("new") && (cannotResend || !wantsEverything(this.of(step)));
      };
      if (withUpstream([sink]).some(givesOnlyNew)) this.partial.add(sink);
    }
    if (this.partial.size > 0) this.propagate(steps);
  }

  private propagate(steps: readonly PlannedStep[]): void {
    this.demands = new Map(steps.map((step) => [step, new Set()]));
    const onRejects = new Map(steps.map((step) => [step, [] as Demand[]]));
    for (const step of steps.toReversed()) {
      const demand = this.demands.get(step) ?? new Set();
      if (step.kind === "sink")
        demand.add(this.partial.has(step) ? "new" : OF_SINK[step.configured.delivery ?? "append"]);
      // Such a step takes its rows in one piece, so what it rejects is of the rows that the others want.
      const isWhole = step.kind === "sink" || step.configured.blocking || demand.has("table");
      if (!isWhole || demand.size === 0)
        for (const kind of onRejects.get(step)?.flatMap((each) => [...each]) ?? []) demand.add(kind);
      for (const [input, link] of Object.entries(step.inputs)) {
        const wanted = this.ofInput(step, input);
        if (link.port === ERRORS) onRejects.get(link.step)?.push(wanted);
        else for (const kind of wanted) this.demands.get(link.step)?.add(kind);
      }
    }
  }

  of(step: PlannedStep): Demand {
    return this.demands.get(step) ?? new Set();
  }

  ofInput(step: PlannedStep, input: string): Demand {
    return step.configured.gather?.[input] === "only" ? new Set(["table"]) : this.of(step);
  }

  /** It only helps to make a table, such as a `lookup`'s. */
  isTable(step: PlannedStep): boolean {
    return this.of(step).size === 1 && this.of(step).has("table");
  }
}

export function wantsEverything(demand: Demand): boolean {
  return demand.has("all") || demand.has("table");
}

export function appends({ kind, configured, inputs }: PlannedStep): boolean {
  return kind === "sink" && (configured.delivery ?? "append") === "append" && Object.keys(inputs).length > 0;
}

export function takesRejects({ kind, inputs }: PlannedStep): boolean {
  const links = Object.values(inputs);
  return kind === "sink" && links.every((link) => fieldsOf(link).at(-1)?.name === "_error");
}
