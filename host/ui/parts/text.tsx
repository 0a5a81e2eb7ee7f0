import { printable } from "../../src/support/errors.ts";

/** Text from a plugin or a file. Control and direction characters show as escapes. */
export function Plain({ children }: { children: string }) {
  return <bdi>{printable(children)}</bdi>;
}

/** Help or a message, with its `code` in the fixed font. */
export function Prose({ children }: { children: string }) {
  const parts = [...sentence(printable(children)).matchAll(/`([^`]+)`|[^`]+|`/g)];
  return parts.map(({ 0: text, 1: code, index }) => (code ? <code key={index}>{code}</code> : text));
}

/** Messages are worded to follow a place, so many start small. */
function sentence(text: string): string {
  return text.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
}

/** `skip-spaces` as "Skip spaces". */
export function labelOf({ name, label }: { name: string; label?: string }): string {
  return printable(
    label ??
      sentence(`${name.replaceAll("-", " ").replace(/\b(url|id|sql)\b/g, (word) => word.toUpperCase())} `).trimEnd(),
  );
}

export const count = (value: number): string => value.toLocaleString("en");
export const plural = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

export function duration(milliseconds: number): string {
  return milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
}
