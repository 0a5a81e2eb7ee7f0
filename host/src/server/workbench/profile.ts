import type { Type } from "../../batch/types.ts";
import { printable } from "../../support/errors.ts";
import type { Profile } from "./api.ts";

const BARS = 12;
const LONGEST_LABEL = 80;
const NUMBER = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;
const TIME = /^\d{4}-\d\d-\d\d/;

/** Nulls, distinct values and a histogram of a column's values as text. */
export function profileOf(texts: readonly (string | null)[], kind: Type["kind"]): Profile {
  const counts = new Map<string, number>();
  let nulls = 0;
  for (const text of texts) {
    if (text === null) nulls++;
    else counts.set(text, (counts.get(text) ?? 0) + 1);
  }
  const facts = { rows: texts.length, nulls, distinct: counts.size };
  const points = [...counts].map(([text, count]) => ({ text, count, at: positionOf(text, kind) }));
  if (points.length > BARS && points.every(({ at }) => Number.isFinite(at))) return { ...facts, ...ranges(points) };
  const commonest = points.sort((a, b) => b.count - a.count).slice(0, BARS);
  return { ...facts, bars: commonest.map(({ text, count }) => ({ label: labelOf(text), count })) };
}

/** Only for drawing, so a float is close enough. */
function positionOf(text: string, kind: Type["kind"]): number {
  if (kind === "date" || kind === "timestamp" || TIME.test(text)) return Date.parse(text);
  return NUMBER.test(text) ? Number(text) : Number.NaN;
}

function ranges(points: { text: string; count: number; at: number }[]): Pick<Profile, "range" | "bars"> {
  points.sort((a, b) => a.at - b.at);
  const [least, greatest] = [points[0], points[points.length - 1]];
  const bins = Array.from({ length: BARS }, (): typeof points => []);
  for (const point of points) {
    const share = (point.at - least.at) / (greatest.at - least.at) || 0;
    bins[Math.min(BARS - 1, Math.floor(share * BARS))].push(point);
  }
  return {
    range: [labelOf(least.text), labelOf(greatest.text)],
    bars: bins.map((bin) => ({
      label: [...new Set([bin.at(0), bin.at(-1)])].flatMap((end) => (end ? labelOf(end.text) : [])).join(" to "),
      count: bin.reduce((sum, { count }) => sum + count, 0),
    })),
  };
}

function labelOf(text: string): string {
  return printable(text.slice(0, LONGEST_LABEL));
}
