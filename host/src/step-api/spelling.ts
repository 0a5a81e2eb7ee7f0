// How text that is made from other text spells numbers and times.
import type { Spelling } from "./columns.ts";

/** For text from several sources. Where they differ, only what has one reading can be read. */
export function commonSpelling(spellings: readonly Spelling[]): Spelling {
  const agree = (key: keyof Spelling): boolean => spellings.every((each) => each[key] === spellings[0][key]);
  const shared = (["locale", "decimalMark", "timeZone", "pattern"] as const).filter(agree);
  const common: Spelling = Object.fromEntries(
    shared.flatMap((key) => (spellings[0]?.[key] ? [[key, spellings[0][key]]] : [])),
  );
  if (!agree("locale") || !agree("decimalMark")) return { ...common, decimalMark: "unknown", mixed: true };
  return spellings.some(({ mixed }) => mixed) ? { ...common, mixed: true } : common;
}

/** Whether a function puts a point into text, as `replace(amount, ',', '.')` does. `constants` has a place for each argument. */
export function writesPoint(name: string, constants: (string | undefined)[]): boolean {
  const replaces = /^(replace|translate|regexp_replace)$/.test(name);
  const written = replaces ? constants.slice(2, 3) : /^(\|\||concat)/.test(name) ? constants : [];
  return written.some((text) => text?.includes("."));
}

/** Whoever writes the point has respelled the number. */
export function withPoint({ timeZone, pattern }: Spelling): Spelling {
  return { ...(timeZone && { timeZone }), ...(pattern && { pattern }) };
}
