// Keeps the page and the file in step. Neither side's changes are ever dropped without the person's word.
import { queryClient } from "./queries.ts";
import { call } from "./server.ts";
import { commit, draftOf, inTurn, isUnsaved, useStore } from "./store.ts";

const { getState: get, setState: set } = useStore;

/** Takes in what has changed on disk. A reload can be undone like any edit. */
export async function look(): Promise<void> {
  const before = get();
  const { saved, stamp } = await call("look", draftOf());
  const state = get();
  // A save or another file came between the question and its answer.
  if (state.base !== before.base || state.file !== before.file) return;
  set({ stamp });
  if (!saved) set({ base: null, conflict: undefined });
  else if (saved.text === state.base || saved.text === state.now.text) set({ base: saved.text, conflict: undefined });
  else if (isUnsaved(state)) set({ conflict: saved });
  else {
    commit(saved);
    set({ base: saved.text });
  }
}

/** Throws if the file has changed on disk, after showing the choice between the two. */
export async function saveNow(): Promise<void> {
  const { file, now, base } = get();
  if (now.text === base) return;
  try {
    await call("save", { file, text: now.text, base });
  } catch (error) {
    await look();
    throw error;
  }
  set({ base: now.text, lastKey: undefined });
  await queryClient.invalidateQueries({ queryKey: ["list"] });
}

export function save(): Promise<void> {
  return inTurn(saveNow);
}

export function resolveConflict(keep: "disk" | "mine"): Promise<void> {
  return inTurn(async () => {
    const { conflict } = get();
    if (!conflict) return;
    set({ base: conflict.text, conflict: undefined, notice: undefined });
    if (keep === "disk") commit(conflict);
    else await saveNow();
  });
}
