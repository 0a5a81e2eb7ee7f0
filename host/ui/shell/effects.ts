// What the whole window listens for.
import { useEffect, useState } from "react";
import { look, save } from "../state/disk.ts";
import { startRun } from "../state/run.ts";
import { dropFiles } from "../state/steps.ts";
import { isUnsaved, redo, undo, useStore } from "../state/store.ts";

const LOOK_INTERVAL = 700;

/** Gives whether the server answered the last look. */
export function useDiskWatch(): boolean {
  const [answering, setAnswering] = useState(true);
  useEffect(() => {
    const timer = setInterval(() => {
      look().then(
        () => setAnswering(true),
        () => setAnswering(false),
      );
    }, LOOK_INTERVAL);
    return () => clearInterval(timer);
  }, []);
  return answering;
}

export function useShortcuts(): void {
  useEffect(() => {
    const listening = new AbortController();
    const { signal } = listening;
    addEventListener("keydown", onKey, { signal });
    addEventListener("beforeunload", (event) => isUnsaved(useStore.getState()) && event.preventDefault(), { signal });
    return () => listening.abort();
  }, []);
}

function onKey(event: KeyboardEvent): void {
  const field =
    event.target instanceof HTMLElement && event.target.matches("textarea, input:not([type=checkbox])")
      ? event.target
      : undefined;
  const chord = `${event.ctrlKey || event.metaKey ? "mod+" : ""}${event.shiftKey && event.key !== "/" ? "shift+" : ""}${event.key.toLowerCase()}`;
  // A field keeps its own undo, and its slashes.
  const actions: Record<string, (() => unknown) | undefined> = {
    "mod+s": save,
    "mod+enter": startRun,
    ...(!field && {
      "mod+z": undo,
      "mod+shift+z": redo,
      "mod+y": redo,
      "/": () => document.getElementById("search")?.focus(),
    }),
  };
  const action = actions[chord];
  if (!action) return;
  event.preventDefault();
  // Leaving a field sends what was typed in it.
  field?.blur();
  action();
  field?.focus();
}

/** Gives whether a file is being dragged over the window. */
export function useFileDrop(): boolean {
  const [dropping, setDropping] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setDropping(event.type === "dragover");
      if (event.type === "drop") void dropFiles([...event.dataTransfer.files]);
    };
    for (const type of ["dragover", "dragleave", "drop"] as const)
      addEventListener(type, onDrag, { signal: listening.signal });
    return () => listening.abort();
  }, []);
  return dropping;
}
