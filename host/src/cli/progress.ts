import type { Progress } from "../pipeline/results.ts";
import { printable } from "../support/errors.ts";
import { count } from "./terminal.ts";

const BAR_WIDTH = 24;
const ERASE_LINE = "\r\u001b[K";
// With wrapping off, the terminal itself cuts a long line, whatever the width of its characters.
const [WRAP_OFF, WRAP_ON] = ["\u001b[?7l", "\u001b[?7h"];

let shown = false;

/** Redraws the one line of progress. Only for a terminal. */
export function showProgress({ steps, milliseconds, fraction, message }: Progress): void {
  const rows = Math.max(0, ...steps.map((step) => step.rowsIn));
  const rejected = steps.reduce((sum, step) => sum + step.rejected, 0);
  const parts = [
    fraction !== undefined && `${bar(fraction)} ${Math.floor(fraction * 100)}%`,
    `${count(rows)} rows`,
    rejected > 0 && `${count(rejected)} rejected`,
    milliseconds > 0 && `${count(Math.round((rows / milliseconds) * 1000))} rows/s`,
    fraction && `${Math.ceil((milliseconds * (1 - fraction)) / fraction / 1000)} s left`,
    message && printable(message),
  ];
  process.stderr.write(ERASE_LINE + WRAP_OFF + parts.filter(Boolean).join("  ") + WRAP_ON);
  shown = true;
}

export function clearProgress(): void {
  if (shown) process.stderr.write(ERASE_LINE);
  shown = false;
}

function bar(fraction: number): string {
  return "█".repeat(Math.round(Math.min(1, fraction) * BAR_WIDTH)).padEnd(BAR_WIDTH, "░");
}
