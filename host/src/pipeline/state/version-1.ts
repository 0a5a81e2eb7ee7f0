// Brings a state folder of format 1 to the present one. That format kept one flat list of digests, so each is
// worked out again from the plan: where it is the same, so is the step.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import type { StampedFile } from "../../steps/read/ledger-upgrade.ts";
import { stamp } from "../../store/local-object.ts";
import type { Plan, PlannedStep } from "../plan/planned.ts";
import type { Demands } from "./demand.ts";
import { digest, fingerprintOf, type StepPrint } from "./fingerprint.ts";
import type { StateStore, StoredRun } from "./store.ts";

type Digests = Record<string, string>;

const OTHER = "other";
const UNKNOWN_STEP = { use: OTHER, definition: OTHER, links: OTHER, data: OTHER, columns: OTHER };

/** Changes nothing on disk. Checkpoints that it has changed must be stored before the record is. */
export function fromVersion1(
  { record, checkpoints }: StoredRun,
  plan: Plan,
  demands: Demands,
  store: StateStore,
): StoredRun {
  const digests = record.fingerprint as unknown as Digests;
  const now = fingerprintOf(plan);
  const alike =
    digests["the order of the steps"] === digest(plan.steps.map(({ id }) => id)) &&
    digests["`settings`"] === digest(plan.definition.settings);
  const ids = Object.keys(digests).flatMap((name) => /^step "(.*)"$/s.exec(name)?.[1] ?? []);
  const prints = ids.map((id): [string, StepPrint] => {
    const step = plan.steps.find((each) => each.id === id);
    if (!step) return [id, { ...UNKNOWN_STEP, stateless: false, source: false, appends: false }];
    const files = filesOf(step, digests);
    const tracked = step.configured.tracked ?? [];
    const sameData = files.length === tracked.length && files.every((path) => isUnchanged(path, digests));
    const print = { ...now[id], data: sameData && !step.configured.consumes ? now[id].data : OTHER };
    if (step.configured.endless) print.data = now[id].data;
    // Its tracks and actors have their numbers from the steps as they were, so no edit can be taken.
    return [
      id,
      alike && isSameStep(step, plan, digests) ? print : { ...print, use: OTHER, definition: OTHER, stateless: false },
    ];
  });
  for (const { snapshots, done } of checkpoints.values()) {
    for (const step of plan.steps.filter(({ configured }) => configured.tracked)) {
      const saved = snapshots[`${step.id}/0`];
      if (Array.isArray(saved))
        snapshots[`${step.id}/0`] = { stamped: saved.map(([path, file]) => ({ path, ...file })) };
      else if (saved && "index" in (saved as object) && demands.of(step).has("new") && !step.configured.consumes)
        snapshots[`${step.id}/0`] = { stamped: readFiles(step, digests, saved as { index: number }, done) };
    }
  }
  const follow = existsSync(join(store.folder, "followed.json"));
  return {
    checkpoints,
    record: { ...record, fingerprint: Object.fromEntries(prints), follow, tracks: [], actors: {} },
  };
}

function isSameStep(step: PlannedStep, { definition: { params } }: Plan, digests: Digests): boolean {
  const { id, inputs, triggers, outputs, configured, plugins } = step;
  const { use, with: properties, onError, writer, untag, condition } = step.definition;
  const links = Object.entries(inputs).map(([input, link]) => [input, link.step.id, link.port]);
  const after = triggers.map((trigger) => [trigger.step.id, trigger.on]);
  const own = [use, properties, onError, writer, untag, links, after, configured.writes, condition && params];
  const columns = Object.values(outputs).map((fields) => fields.map(({ name, type }) => [name, type]));
  return (
    digests[`step "${id}"`] === digest(own) &&
    // Other steps' columns follow from these and from the release.
    (step.kind !== "source" || digests[`the columns of step "${id}"`] === digest(columns)) &&
    (plugins?.configured ?? []).every(
      ({ loaded }) => loaded.bundled || digests[`plugin "${loaded.use}"`] === loaded.component.digest,
    ) &&
    propertyFiles(step).every((path) => isUnchanged(path, digests))
  );
}

function propertyFiles({ configured: { reads = [], tracked } }: PlannedStep): string[] {
  const data = new Set(tracked);
  return reads.filter((path) => !data.has(path));
}

/** The data files that the step had, in their order. A file that an earlier step read too is listed only there. */
function filesOf(step: PlannedStep, digests: Digests): string[] {
  const names = Object.keys(digests);
  const own = names.slice(names.indexOf(`step "${step.id}"`), names.indexOf(`the columns of step "${step.id}"`));
  const listed = own.flatMap((name) => /^input (.*)/s.exec(name)?.[1] ?? []);
  const shared = step.configured.tracked?.filter((path) => `input ${path}` in digests) ?? [];
  return [...new Set([...listed, ...shared])].filter((path) => !propertyFiles(step).includes(path)).sort();
}

function isUnchanged(path: string, digests: Digests): boolean {
  return digests[`input ${path}`] === stampDigest(path);
}

function stampDigest(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return digest(stats?.isFile() ? [stats.size, stats.mtimeMs] : []);
}

/** The files that a bounded `read` had come to. One that was renamed since still has its size and time. */
function readFiles(
  step: PlannedStep,
  digests: Digests,
  saved: { index: number; resume?: unknown },
  done: boolean,
): StampedFile[] {
  const { index, resume } = saved;
  const fresh = step.configured.tracked?.filter((path) => !isUnchanged(path, digests)) ?? [];
  const renamed = new Map(fresh.map((path) => [stampDigest(path), path]));
  return filesOf(step, digests)
    .slice(0, done ? undefined : index + Number(Boolean(resume)))
    .map((was, at) => {
      const path = isUnchanged(was, digests) ? was : renamed.get(digests[`input ${was}`]);
      return { path: path ?? was, stamp: path && stamp(statSync(path)), resume: at === index ? resume : undefined };
    });
}
