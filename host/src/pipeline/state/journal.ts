import type { ActorState } from "../../step-api/actor.ts";
import { usageError } from "../../support/errors.ts";
import { shownPath } from "../../support/files.ts";
import { isOperatorNode } from "../graph/fusion.ts";
import type { Node } from "../graph/nodes.ts";
import { buildTracks, type Track } from "../graph/tracks.ts";
import type { Plan, PlannedStep } from "../plan/planned.ts";
import { type Demands, wantsEverything } from "./demand.ts";
import { Gates } from "./gates.ts";
import type { Checkpoint, History, StateStore, StoredRun } from "./store.ts";

export interface JournalOptions {
  /** A later process may resume from it. */
  lasting: boolean;
  allowRepeats: boolean;
}

/** The stored side of one run while it goes on. */
export class Journal {
  /** It resumed a run that had already read input which has changed since. */
  isBehind = false;
  private readonly gates: Gates;
  private readonly resending: Set<PlannedStep>;
  private readonly opened: number[] = [];

  constructor(
    private readonly store: StateStore,
    private readonly stored: StoredRun,
    private readonly plan: Plan,
    private readonly demands: Demands,
    private readonly options: JournalOptions,
  ) {
    const resends = (step: PlannedStep): boolean => {
      const demand = demands.of(step);
      const { incremental, endless } = step.configured;
      return incremental === true && !endless && demand.has("new") && wantsEverything(demand);
    };
    const { history } = stored.record;
    this.resending = new Set(plan.steps.filter((step) => resends(step) && history?.snapshots[`${step.id}/0`]));
    this.gates = new Gates(plan.steps, demands, this.resending);
  }

  get run(): string {
    return this.stored.record.run;
  }

  /** Lays the plan out as tracks, and stores the run. */
  async tracks(): Promise<Track[]> {
    const { record, checkpoints } = this.stored;
    const tracks = await buildTracks(this.gates.steps);
    const unguarded = this.gates.unguarded(tracks);
    if (unguarded && !this.options.allowRepeats) {
      const message = `step "${unguarded.id}" must get only new rows, and a step before it mixes them with those that a sink which replaces gets again. Give the two sinks a \`read\` each.`;
      throw this.refusal("would-repeat", message);
    }
    for (const { nodes } of tracks) {
      if (!record.tracks.includes(nodes[0].key)) record.tracks.push(nodes[0].key);
      const number = record.tracks.indexOf(nodes[0].key);
      this.checkActors(nodes, checkpoints.get(number));
      const taken = new Set(Object.values(record.actors));
      for (const [at, node] of nodes.entries()) {
        if (isOperatorNode(node) || node.key in record.actors) continue;
        let name = `t${number}n${at}`;
        while (taken.has(name)) name += "x";
        record.actors[node.key] = name;
      }
    }
    await this.store.makeRunFolder();
    await this.store.writeRecord(record);
    return tracks;
  }

  track({ nodes }: Track): TrackJournal {
    const number = this.stored.record.tracks.indexOf(nodes[0].key);
    this.opened.push(number);
    return new TrackJournal(this.store, this.stored, number, (node, drain) => this.stateOf(node, drain));
  }

  /**
   * Has the tables of steps such as `lookup` made afresh: all if one has `changed`, and in a following run always
   * those that cost only their reading.
   */
  async forgetTables(changed: boolean): Promise<void> {
    const { record, checkpoints } = this.stored;
    const holdsTable = ([, { tallies }]: [number, Checkpoint]): boolean =>
      this.plan.steps.some((step) => Object.hasOwn(tallies, step.id) && this.demands.isTable(step));
    const tables = [...checkpoints].filter(holdsTable);
    const delivers = tables.some(([, { tallies }]) =>
      this.plan.steps.some(({ id, kind }) => kind === "sink" && Object.hasOwn(tallies, id)),
    );
    if (!changed && (!record.follow || delivers)) return;
    for (const [number, { snapshots }] of tables) {
      await this.store.forget(
        number,
        Object.keys(snapshots).map((key) => record.run + record.actors[key]),
      );
      checkpoints.delete(number);
    }
  }

  /** Every output is in place. An endless run that was stopped is never complete. */
  async end(): Promise<void> {
    const { record, checkpoints } = this.stored;
    if (!this.opened.every((number) => checkpoints.get(number)?.done)) return this.forgetTables(false);
    await this.store.writeRecord({ ...record, complete: true, history: historyOf(this.stored) });
    await this.store.clearRun();
  }

  private stateOf({ key, planned }: Node, drain: () => Promise<void>): Omit<ActorState, "checkpoint" | "saved"> {
    const previous = this.stored.record.history?.snapshots[key] ?? undefined;
    const resending = async (old: boolean): Promise<void> => {
      await drain();
      this.gates.closed = old;
    };
    return {
      lasting: this.options.lasting,
      allowRepeats: this.options.allowRepeats,
      folder: this.store.runFolder,
      addTemporary: (path) => this.store.addTemporary(path),
      previous,
      onlyNew: this.isOnlyNew(planned),
      resending: this.resending.has(planned) ? resending : undefined,
    };
  }

  private isOnlyNew(step: PlannedStep): boolean {
    const demand = this.demands.of(step);
    if (step.kind === "source") return demand.has("new") || (!step.configured.tracked && !wantsEverything(demand));
    return this.stored.record.history !== undefined && this.demands.partial.has(step);
  }

  /** A step's parts can depend on its data, as when a column is inferred. No actor may lose its snapshot by that. */
  private checkActors(nodes: Node[], last: Checkpoint | undefined): void {
    if (!last || last.drained) return;
    for (const [key, saved] of Object.entries(last.snapshots)) {
      const [, id] = /^(.*)\/\d+$/s.exec(key) ?? [];
      const own = nodes.filter(({ step }) => step === id);
      if (!saved || saved instanceof Uint8Array || own.length === 0) continue;
      if (!own.some((node) => node.key === key && !isOperatorNode(node)))
        throw this.refusal(
          "state-mismatch",
          `step "${id}" takes its columns as other types since this state was saved. Name their old types under \`types\`, or start over with --reset.`,
        );
    }
  }

  private refusal(code: string, message: string): Error {
    return usageError(code, message, { file: shownPath(this.store.folder) });
  }
}

export class TrackJournal {
  constructor(
    private readonly store: StateStore,
    private readonly stored: StoredRun,
    private readonly number: number,
    private readonly shared: Journal["stateOf"],
  ) {}

  get folder(): string {
    return this.store.runFolder;
  }

  get last(): Checkpoint | undefined {
    return this.stored.checkpoints.get(this.number);
  }

  get next(): number {
    return (this.last?.number ?? 0) + 1;
  }

  /** An actor's name in this run, and its view of the state. */
  actor(node: Node, drain: () => Promise<void>): { name: string; state: ActorState } {
    const { run, actors } = this.stored.record;
    return { name: run + actors[node.key], state: { ...this.shared(node, drain), checkpoint: this.next - 1 } };
  }

  record(checkpoint: Omit<Checkpoint, "number">): Promise<void> {
    return this.write({ ...checkpoint, number: this.next });
  }

  /** Every sink has finished what it held at the last checkpoint. */
  async markDrained(): Promise<void> {
    if (this.last) await this.write({ ...this.last, drained: true });
  }

  private async write(checkpoint: Checkpoint): Promise<void> {
    await this.store.writeCheckpoint(this.number, checkpoint);
    this.stored.checkpoints.set(this.number, checkpoint);
  }
}

/** What a finished run and those before it leave to the next. */
export function historyOf({ record, checkpoints }: StoredRun): History {
  const { snapshots = {}, sources = {}, sinks = [] } = record.history ?? {};
  // Checkpoints that outlast the end of their run are in its history already.
  const all = record.complete && record.format !== 1 ? [] : [...checkpoints.values()];
  const tallies = all.flatMap((checkpoint) => Object.entries(checkpoint.tallies));
  const appended = tallies
    .filter(([id, { rowsIn }]) => rowsIn > 0 && record.fingerprint[id]?.appends)
    .map(([id]) => id);
  const actors = all.flatMap((checkpoint) => Object.entries(checkpoint.snapshots));
  const read = appended.length > 0 ? tallies.filter(([id]) => record.fingerprint[id]?.source) : [];
  return {
    snapshots: {
      ...snapshots,
      ...Object.fromEntries(actors.filter(([key, saved]) => /\/\d+$/.test(key) && !(saved instanceof Uint8Array))),
    },
    sources: { ...sources, ...Object.fromEntries(read.map(([id]) => [id, record.fingerprint[id].definition])) },
    sinks: [...new Set([...sinks, ...appended])],
  };
}
