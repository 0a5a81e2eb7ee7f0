import { inspect, isDeepStrictEqual } from "node:util";

/** Sums of floats differ in their last digits with the order of adding. */
const TOLERANCE = 1e-9;
const LONGEST_SHOWN = 200;

export interface Difference {
  /** Such as `out[2].fare`. */
  path: string;
  left: string;
  right: string;
}

/** The first place where two values differ. */
export function firstDifference(left: unknown, right: unknown, path = ""): Difference | undefined {
  if (isDeepStrictEqual(left, right)) return undefined;
  if (typeof left === "number" && typeof right === "number") {
    if (Number.isFinite(left) && Math.abs(left - right) <= TOLERANCE * Math.abs(left)) return undefined;
  } else if (typeof left === "string" && typeof right === "string" && left.includes("\n")) {
    const [lines, others] = [left, right].map((text) => text.split(/(?<=\n)/));
    const at = lines.concat("").findIndex((line, index) => line !== others[index]);
    return { path: `${path}, line ${at + 1}`, left: show(lines[at]), right: show(others[at]) };
  } else if (hasParts(left) && hasParts(right) && Array.isArray(left) === Array.isArray(right)) {
    for (const key of new Set([...Object.keys(left), ...Object.keys(right)])) {
      const inner = Array.isArray(left) ? `${path}[${key}]` : path ? `${path}.${key}` : key;
      const found = firstDifference(left[key], right[key], inner);
      if (found) return found;
    }
    return undefined;
  }
  return { path, left: show(left), right: show(right) };
}

function hasParts(value: unknown): value is Record<string, unknown> {
  return Array.isArray(value) || (value instanceof Object && Object.getPrototypeOf(value) === Object.prototype);
}

function show(value: unknown): string {
  if (value === undefined) return "nothing";
  const options = {
    breakLength: Number.POSITIVE_INFINITY,
    compact: true,
    maxStringLength: LONGEST_SHOWN,
    maxArrayLength: 8,
  };
  return inspect(value, options);
}
