// The open pipeline, its undo history, and what the person is looking at.
import { create } from "zustand";
import { useShallow } from "zustand/shallow";
import type { Draft, Edit, Revision } from "../../src/server/workbench/api.ts";
import { call, problemsOf, showInAddress } from "./server.ts";

const MOST_UNDO = 200;
const EMPTY: Revision = { text: "", content: null };

export type Tab = "Preview" | "Problems" | "Grants" | "Run" | "YAML";

interface State {
  file: string;
  now: Revision;
  /** The text on disk that `now` was made from; null before the file exists. */
  base: string | null;
  /** What is on disk now, when that has changed under unsaved edits. */
  conflict?: Revision;
  past: Revision[];
  future: Revision[];
  /** Changes in a row with the same key, such as keystrokes in one field, are undone together. */
  lastKey?: string;
  /** Changes when a file that the pipeline depends on does. */
  stamp: string;
  /** Values for this page's previews and runs, as `--param` gives them. */
  params: Record<string, string>;
  selected?: string;
  port?: string;
  tab: Tab;
  notice?: string;
}

const FRESH: State = { file: "", now: EMPTY, base: null, past: [], future: [], stamp: "", params: {}, tab: "Preview" };

export const useStore = create<State>(() => FRESH);
const { getState: get, setState: set } = useStore;

export function draftOf({ file, now, params }: State = get()): Draft {
  return { file, text: now.text, params };
}

export const useDraft = (): Draft => useStore(useShallow(draftOf));
export const isUnsaved = ({ now, base }: State): boolean => now.text !== (base ?? "");

export function select(selected: string | undefined, port?: string): void {
  set({ selected, port });
}

let queue: Promise<void> = Promise.resolve();

/** Each piece of work sees what the one before it left. A failure becomes a notice. */
export function inTurn(work: () => unknown): Promise<void> {
  queue = queue.then(work).then(
    () => undefined,
    (error: unknown) => set({ notice: problemsOf(error)[0].message }),
  );
  return queue;
}

export function open(file: string): Promise<void> {
  return inTurn(async () => {
    const { saved, stamp } = await call("look", { file, text: "", params: {} });
    const now = saved ?? EMPTY;
    set({ ...FRESH, file, now, base: saved?.text ?? null, stamp }, true);
    showInAddress(file);
  });
}

export function commit(next: Revision, key?: string): void {
  const { now, past, lastKey } = get();
  if (next.text === now.text) return;
  const joined = key !== undefined && key === lastKey;
  set({ now: next, past: joined ? past : [...past, now].slice(-MOST_UNDO), future: [], lastKey: key });
}

export function edited(edits: Edit[], text = get().now.text): Promise<Revision> {
  return call("edit", { text, edits });
}

export function edit(edits: Edit[], key?: string): Promise<void> {
  return inTurn(async () => commit(await edited(edits), key));
}

export function undo(): Promise<void> {
  return inTurn(() => {
    const { now, past, future } = get();
    const earlier = past.at(-1);
    if (earlier) set({ now: earlier, past: past.slice(0, -1), future: [now, ...future], lastKey: undefined });
  });
}

export function redo(): Promise<void> {
  return inTurn(() => {
    const { now, past, future } = get();
    const [later, ...rest] = future;
    if (later) set({ now: later, past: [...past, now], future: rest, lastKey: undefined });
  });
}
