// Decides what a command does with the run that a state folder holds: go on with it, give it up, or succeed it.
import { SluicewayError, usageError } from "../../support/errors.ts";
import { shownPath } from "../../support/files.ts";
import type { Plan } from "../plan/planned.ts";
import { type PlannedStep, withUpstream } from "../plan/planned.ts";
import { newRunName } from "../run/execution.ts";
import { emptyTally } from "../worker/node-emitter.ts";
import { appends, Demands } from "./demand.ts";
import { type Edit, editsOf, isDrained, obstacleOf } from "./edits.ts";
import { type Fingerprint, fingerprintOf } from "./fingerprint.ts";
import { historyOf, Journal, type JournalOptions } from "./journal.ts";
import { type History, STATE_FORMAT, type StateStore, type StoredRun } from "./store.ts";

export interface OpenOptions extends JournalOptions {
  reset: boolean;
  follow: boolean;
  /** After a stop in good order, the summary counts from zero. */
  recount: boolean;
  log(level: "info" | "warn", message: string): void;
}

export async function openJournal(store: StateStore, plan: Plan, options: OpenOptions): Promise<Journal> {
  return new Succession(store, plan, options).open();
}

class Succession {
  private readonly demands: Demands;
  private readonly now: Fingerprint;

  constructor(
    private readonly store: StateStore,
    private readonly plan: Plan,
    private readonly options: OpenOptions,
  ) {
    this.demands = new Demands(plan.steps);
    this.now = fingerprintOf(plan);
  }

  async open(): Promise<Journal> {
    const { follow, reset, log } = this.options;
    if (reset) return this.reset();
    const stored = await this.read();
    if (!stored) return this.begin(undefined);
    const { record } = stored;
    if (record.complete || (isDrained(stored) && !follow)) {
      const history = historyOf(stored);
      this.checkSuccessor(history, record.fingerprint);
      return this.begin(history);
    }
    const edits = editsOf(record.fingerprint, this.now);
    const sameMode = record.follow === follow;
    if (edits.length === 0 && sameMode) return this.resume(stored, edits);
    const delivered = deliveredBy(stored, this.plan.steps);
    if (delivered.length === 0 && !(record.follow && stored.checkpoints.size > 0)) {
      if (stored.checkpoints.size > 0) log("info", `Starting the unfinished run again, because ${describe(edits[0])}.`);
      this.checkSuccessor(record.history, record.fingerprint);
      return this.begin(record.history);
    }
    const obstacle = obstacleOf(edits, stored, this.now, this.plan.steps, this.demands);
    if (!obstacle && sameMode) return this.resume(stored, edits);
    const finish = record.follow ? "stop it in good order or run it with --catch-up" : "let the run finish";
    const advice = sameMode ? `Undo that and ${finish}, and then change it.` : `First ${finish}.`;
    throw this.refusal(
      "state-mismatch",
      `${describe(sameMode ? obstacle : undefined)} since this state was saved. ${advice}`,
    );
  }

  private async read(): Promise<StoredRun | undefined> {
    const stored = await this.store.read();
    if (stored?.record.format !== 1) return stored;
    return (await import("./version-1.ts")).fromVersion1(stored, this.plan, this.demands, this.store);
  }

  private async reset(): Promise<Journal> {
    const appending = this.plan.steps.filter(appends).map(({ id }) => id);
    if (appending.length > 0 && !this.options.allowRepeats) {
      const delivered = await this.read().then(
        (stored) => (stored ? [...(stored.record.history?.sinks ?? []), ...deliveredBy(stored, this.plan.steps)] : []),
        (error) =>
          error instanceof SluicewayError && error.code === "state-damaged" ? appending : Promise.reject(error),
      );
      if (delivered.length > 0) {
        const message = `--reset would give step "${delivered[0]}" the rows that it has already appended. Run without it to go on, or empty the destination and add --allow-repeats.`;
        throw this.refusal("would-repeat", message);
      }
    }
    await this.store.reset();
    return this.begin(undefined);
  }

  /** Refuses a run that would append what an earlier one did. */
  private checkSuccessor(history: History | undefined, before: Fingerprint): void {
    if (!history || this.options.allowRepeats) return;
    const sinks = this.plan.steps.filter(appends);
    const gone = Object.keys(history.sources).find((id) => Object.hasOwn(before, id) && !Object.hasOwn(this.now, id));
    for (const source of this.plan.steps.filter((step) => step.kind === "source" && this.demands.of(step).has("new"))) {
      const { id, configured } = source;
      const sink = sinks.find((each) => withUpstream([each]).includes(source))?.id;
      if (gone && !Object.hasOwn(before, id)) {
        const message = `step "${gone}" has delivered rows, and its place is taken by "${id}", which would give step "${sink}" all of its own. Name it "${gone}" again, or add --allow-repeats.`;
        throw this.refusal("would-repeat", message);
      }
      if (
        !configured.incremental &&
        Object.hasOwn(history.sources, id) &&
        history.sources[id] === this.now[id].definition
      ) {
        const message = `the last run is complete, and step "${id}" cannot tell which of its rows are new, so step "${sink}" would append them again. Make the sink upsert or overwrite, give the source a position such as \`since\`, or add --allow-repeats if its rows are all new.`;
        throw this.refusal("would-repeat", message);
      }
    }
    const moved = sinks.find(({ id }) =>
      Object.hasOwn(before, id) ? before[id].definition !== this.now[id].definition : true,
    );
    if (moved && history.sinks.length > 0)
      this.options.log(
        "warn",
        `Step "${moved.id}" is new or has changed. It gets only rows that no earlier run delivered.`,
      );
  }

  private async begin(history: History | undefined): Promise<Journal> {
    const { follow } = this.options;
    const record = {
      format: STATE_FORMAT,
      run: newRunName(),
      fingerprint: this.now,
      follow,
      tracks: [],
      actors: {},
      history,
    };
    // First a record that stands for no unfinished run, so that no crash leaves old checkpoints under a new name.
    await this.store.writeRecord({ ...record, complete: true });
    await this.store.clearRun();
    return new Journal(this.store, { record, checkpoints: new Map() }, this.plan, this.demands, this.options);
  }

  private async resume(stored: StoredRun, edits: Edit[]): Promise<Journal> {
    const { record, checkpoints } = stored;
    if (record.format !== STATE_FORMAT)
      for (const [track, last] of checkpoints) await this.store.writeCheckpoint(track, last);
    const next = { checkpoints, record: { ...record, fingerprint: this.now } };
    if (this.options.recount && isDrained(stored)) {
      const { snapshots = {}, sources = {}, sinks = [] } = record.history ?? {};
      next.record.history = {
        snapshots,
        sources,
        sinks: [...new Set([...sinks, ...deliveredBy(stored, this.plan.steps)])],
      };
      for (const last of checkpoints.values()) {
        for (const id in last.tallies) last.tallies[id] = emptyTally();
        last.reports = {};
      }
    }
    const journal = new Journal(this.store, next, this.plan, this.demands, this.options);
    const edited = (wanted: (step: PlannedStep) => boolean): string[] =>
      this.plan.steps.filter((step) => wanted(step) && edits.some(({ id }) => id === step.id)).map(({ id }) => id);
    await journal.forgetTables(edited((step) => this.demands.isTable(step)).length > 0);
    const finished = [...checkpoints.values()].flatMap(({ done, tallies }) => (done ? Object.keys(tallies) : []));
    journal.isBehind = edited(({ kind }) => kind === "source").some((id) => finished.includes(id));
    if (checkpoints.size > 0 && !isDrained(stored)) this.options.log("info", "Resuming from the last checkpoint.");
    return journal;
  }

  private refusal(code: string, message: string): Error {
    return usageError(code, message, { file: shownPath(this.store.folder) });
  }
}

/** The sinks that hold rows of this run which doing it again would repeat. */
function deliveredBy({ record, checkpoints }: StoredRun, steps: readonly PlannedStep[]): string[] {
  const known = (id: string): boolean =>
    record.fingerprint[id]?.appends || steps.some((step) => step.id === id && appends(step));
  return [...checkpoints.values()]
    .flatMap(({ tallies }) => Object.entries(tallies))
    .filter(([id, { rowsIn }]) => rowsIn > 0 && known(id))
    .map(([id]) => id);
}

function describe(edit: Edit | undefined): string {
  return edit ? `step "${edit.id}" ${edit.what}` : "--follow was added or dropped";
}
