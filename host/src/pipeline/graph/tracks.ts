// Splits a graph of steps into tracks: trees in which every node has one live input. Whatever else a step
// reads or waits for comes from an earlier track, through a spool on disk. So no queue ever waits on another,
// a step's inputs arrive in one order only, and a checkpoint is a pause of one tree. The one exception is a
// `union` of branches that never end, which joins them again within their track.

import type { ActorContext } from "../../step-api/actor.ts";
import { STANDARD } from "../../store/store.ts";
import { type OnError, type PlannedStep, streamedInputs, type Trigger, withUpstream } from "../plan/planned.ts";
import { liveColumns, type Node, nodeAt, nodesOf } from "./nodes.ts";
import { SpoolActor, type SpoolSlot } from "./spooling.ts";

export interface Track {
  /** Each after the one that feeds it; the first has no live input. */
  nodes: Node[];
  steps: PlannedStep[];
  /** What must have happened before it runs, and the tracks whose spools it reads. */
  triggers: Trigger[];
  reads: Set<Track>;
  /** Inputs that come from a spool: gathered before any row, or streamed after the live one. */
  gathered: Feed[];
  replayed: Feed[];
}

export interface Feed {
  node: Node;
  input: string;
  slot: SpoolSlot;
}

export interface GraphOptions {
  /** In place of each step's own `on-error: stop`. */
  onError?: OnError;
  /** Run every step, whatever its triggers say. */
  untriggered?: boolean;
  /** Rows come call by call, so no step can wait for the end of an input. */
  realTime?: boolean;
}

/** The tracks in an order in which each comes after all that it depends on. */
export async function buildTracks(steps: readonly PlannedStep[], options: GraphOptions = {}): Promise<Track[]> {
  const live = liveColumns(steps);
  const builder = new TrackBuilder(options, heldBack(steps));
  for (const step of steps) {
    const onError = step.definition.onError === "stop" ? (options.onError ?? "stop") : "discard";
    builder.add(step, await nodesOf(step, live.get(step) ?? {}, onError));
  }
  return builder.ordered();
}

/** The sinks that must wait for every `fail` step to be decided, since what they deliver cannot be taken back. */
function heldBack(steps: readonly PlannedStep[]): Set<PlannedStep> {
  const deciding = new Set(steps.filter(({ configured }) => configured.aborts));
  if (deciding.size === 0) return deciding;
  for (const { inputs, triggers } of deciding)
    for (const { step } of [...Object.values(inputs), ...triggers]) deciding.add(step);
  const writesFiles = ({ configured: { writes } }: PlannedStep): boolean =>
    writes?.every((path) => path !== STANDARD) === true;
  return new Set(
    steps.filter((step) => step.kind === "sink" && !deciding.has(step) && !writesFiles(step) && !isEndless(step)),
  );
}

function isEndless(step: PlannedStep): boolean {
  return withUpstream([step]).some(({ configured }) => configured.endless);
}

function isConditional({ triggers, definition }: PlannedStep): boolean {
  return triggers.length > 0 || definition.condition !== undefined;
}

class TrackBuilder {
  private readonly placed = new Map<PlannedStep, { track: Track; nodes: Node[] }>();
  private readonly slots = new Map<string, SpoolSlot>();

  constructor(
    private readonly options: GraphOptions,
    private readonly held: ReadonlySet<PlannedStep>,
  ) {}

  add(step: PlannedStep, nodes: Node[]): void {
    const { untriggered } = this.options;
    const triggers = untriggered ? [] : step.triggers;
    const gated = !untriggered && (isConditional(step) || this.held.has(step));
    const liveInputs = new Set(gated ? [] : this.liveInputs(step));
    const [parent] = [...liveInputs].map((input) => step.inputs[input]);
    const track = parent
      ? this.of(parent.step).track
      : { nodes: [], steps: [], triggers, reads: new Set<Track>(), gathered: [], replayed: [] };
    const [head] = nodes;
    for (const [input, link] of Object.entries(step.inputs)) {
      const source = this.of(link.step);
      if (liveInputs.has(input)) {
        route(nodeAt(source.nodes, link.port), link.port, head, input);
        continue;
      }
      const feed = { node: head, input, slot: this.slot(link.step, link.port) };
      const gather = step.configured.gather?.[input];
      if (gather) track.gathered.push(feed);
      if (gather !== "only") track.replayed.push(feed);
      track.reads.add(source.track);
    }
    track.nodes.push(...nodes);
    track.steps.push(step);
    this.placed.set(step, { track, nodes });
  }

  ordered(): Track[] {
    const order = new Set<Track>();
    const visit = (track: Track): void => {
      if (order.has(track)) return;
      this.before(track).forEach(visit);
      order.add(track);
    };
    // A `fail` step comes before any track whose start would commit another.
    for (const [{ configured }, { track }] of this.placed) if (configured.aborts) visit(track);
    for (const { track } of this.placed.values()) visit(track);
    return [...order];
  }

  private liveInputs(step: PlannedStep): string[] {
    if (step.configured.merges) {
      // Branches that never end cannot follow one another, so their rows are merged as they come.
      const tracks = new Set(Object.values(step.inputs).map((link) => this.of(link.step).track));
      if (tracks.size === 1 && (this.options.realTime || isEndless(step))) return Object.keys(step.inputs);
      // An input that is skipped must not take the track of another with it.
      if (withUpstream([step]).some(isConditional)) return [];
    }
    const input = this.firstLiveInput(step);
    return input === undefined ? [] : [input];
  }

  /** The first streamed input, unless one of the others can be had only once that input's track has ended. */
  private firstLiveInput(step: PlannedStep): string | undefined {
    const [input] = streamedInputs(step);
    if (input === undefined || step.configured.gather?.[input]) return undefined;
    const { track } = this.of(step.inputs[input].step);
    const others = Object.entries(step.inputs).flatMap(([port, link]) =>
      port === input ? [] : [this.of(link.step).track],
    );
    const needed = new Set(others);
    for (const other of needed) for (const earlier of this.before(other)) needed.add(earlier);
    return needed.has(track) ? undefined : input;
  }

  private before(track: Track): Track[] {
    return [...track.reads, ...track.triggers.map(({ step }) => this.of(step).track)];
  }

  private slot(step: PlannedStep, port: string): SpoolSlot {
    const key = `${step.id}.${port}`;
    const known = this.slots.get(key);
    if (known) return known;
    const slot: SpoolSlot = {};
    const { track, nodes } = this.of(step);
    const part = { borrows: true, actor: (context: ActorContext) => SpoolActor.open(slot, context) };
    const node: Node = {
      key,
      step: step.id,
      planned: step,
      part,
      first: false,
      last: false,
      onError: "stop",
      routes: {},
    };
    route(nodeAt(nodes, port), port, node, "in");
    track.nodes.push(node);
    this.slots.set(key, slot);
    return slot;
  }

  private of(step: PlannedStep): { track: Track; nodes: Node[] } {
    const place = this.placed.get(step);
    if (!place) throw new Error(`Step ${step.id} is used before it is placed.`);
    return place;
  }
}

function route(from: Node, port: string, node: Node, input: string): void {
  from.routes[port] = [...(from.routes[port] ?? []), { node, input }];
}
