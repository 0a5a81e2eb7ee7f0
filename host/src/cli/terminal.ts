// Data goes to standard output and all else to standard error. Untrusted text must pass through `printable`.
import { styleText } from "node:util";
import { printable } from "../support/errors.ts";

export { toJson } from "../support/plain.ts";

type Style = Parameters<typeof styleText>[0];

/** Writes a line of data. `console` ignores a reader that has gone, as `head` does. */
export function print(text: string): void {
  console.log(text);
}

/** Writes a line for the person. */
export function say(text: string): void {
  console.error(text);
}

/** Colours text, if the stream is a terminal that wants colour. */
export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return stream.isTTY && stream.hasColors() ? styleText(style, text, { validateStream: false }) : text;
}

/** `1,234,567`. Loading the locale data for this would take longer than a small run. */
export function count(value: number): string {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function plural(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** Lines up cells, which it makes printable. `right` lists the columns to align right. */
export function table(
  rows: string[][],
  { right = [], indent = "" }: { right?: number[]; indent?: string } = {},
): string {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, cell.length);
  }
  const pad = (cell: string, index: number) => cell[right.includes(index) ? "padStart" : "padEnd"](widths[index]);
  return cells.map((row) => (indent + row.map(pad).join("  ")).trimEnd()).join("\n");
}

/** Resolves at the next SIGINT or SIGTERM. The one after that ends the process, unless this is called again. */
export function untilSignal(): Promise<"SIGINT" | "SIGTERM"> {
  return new Promise((resolve) => {
    const listener = (signal: "SIGINT" | "SIGTERM") => {
      process.off("SIGINT", listener).off("SIGTERM", listener);
      resolve(signal);
    };
    process.on("SIGINT", listener).on("SIGTERM", listener);
  });
}
