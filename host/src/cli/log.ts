import { printable } from "../support/errors.ts";
import { clearProgress } from "./progress.ts";
import { say, toJson } from "./terminal.ts";

/** Other fields appear only in the JSON form. */
export type Log = <Entry extends { level: string; message: string; step?: string; detail?: string }>(
  entry: Entry,
) => void;

/** Writes log entries to standard error, a line each. */
export function createLog(format: "text" | "json" = "text"): Log {
  return (entry) => {
    clearProgress();
    if (format === "json") say(toJson({ time: new Date().toISOString(), ...entry }));
    else {
      const line = `${entry.level}${entry.step ? ` [${entry.step}]` : ""} ${entry.message}`;
      say([line, ...(entry.detail?.split("\n") ?? [])].map(printable).join("\n"));
    }
  };
}
