import { create } from "zustand";
import type { LogEntry } from "../../src/capabilities/broker/options.ts";
import type { Progress } from "../../src/pipeline/results.ts";
import type { Problem } from "../../src/support/errors.ts";
import { saveNow } from "./disk.ts";
import { call, problemsOf, runEvents } from "./server.ts";
import { draftOf, inTurn, useStore } from "./store.ts";

interface Run {
  status: "idle" | "running" | "done" | "stopped" | "failed";
  file?: string;
  /** The text that ran: its counts say nothing of a later one. */
  text?: string;
  progress?: Progress;
  log: (LogEntry & { number: number })[];
  problems: readonly Problem[];
}

export const useRun = create<Run>(() => ({ status: "idle", log: [], problems: [] }));

/** Saves first, so that what runs is what the file says. */
export function startRun(): Promise<void> {
  return inTurn(async () => {
    if (useRun.getState().status === "running") return;
    await saveNow();
    useStore.setState({ tab: "Run" });
    void follow();
  });
}

export function stopRun(): Promise<void> {
  return inTurn(() => call("stop", {}));
}

async function follow(): Promise<void> {
  const draft = draftOf();
  useRun.setState({ status: "running", file: draft.file, text: draft.text, log: [], problems: [] }, true);
  try {
    for await (const event of runEvents(draft)) {
      if ("progress" in event) useRun.setState(event);
      else if ("log" in event) useRun.setState(({ log }) => ({ log: [...log, { ...event.log, number: log.length }] }));
      else {
        const problems = event.problems.filter(({ code }) => code !== "cancelled");
        const status = problems.length > 0 ? "failed" : event.problems.length > 0 ? "stopped" : "done";
        return useRun.setState({ status, progress: event.ended ?? undefined, problems });
      }
    }
    throw new Error("The answer ended early.");
  } catch (error) {
    useRun.setState({ status: "failed", problems: problemsOf(error) });
  }
}
