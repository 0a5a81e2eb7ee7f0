// How a built-in function is declared. The same entry gives its types, its errors and its line in docs/functions.md.
import { parseType } from "../../batch/schema.ts";
import { Mistake } from "../mistake.ts";
import type { ValueType } from "../syntax/tree.ts";
import { coerce } from "../typing/convert.ts";
import { INTERVAL, type Node } from "../typing/node.ts";

/** Checks and converts the arguments, and picks the kernel. */
export type Bind = (args: Node[]) => Node;

export interface Definition {
  /** Such as `substring(text, start[, count])` or `concat(value, …)`, which also says how many arguments it takes. */
  usage: string;
  aliases?: string[];
  help: string;
  /** A call on constants and its result as text. A test runs each one. */
  example: [call: string, result: string];
  bind: Bind;
}

export function nameOf({ usage }: Definition): string {
  return usage.slice(0, usage.indexOf("("));
}

/**
 * A function whose types are fixed, as in `kernel("left", "text, int64 -> text")`.
 * `defaults` stand in for the last arguments.
 */
export function kernel(op: string, signature: string, ...defaults: Node[]): Bind {
  const read = (name: string): ValueType => (name === "interval" ? INTERVAL : parseType(name));
  return (args) => {
    const [takes, gives] = signature.split(" -> ");
    const types = takes.split(", ").map(read);
    const all = [...args, ...defaults.slice(defaults.length - (types.length - args.length))];
    return { op, type: read(gives), args: all.map((arg, index) => coerce(arg, types[index])) };
  };
}

export function checkCount(usage: string, args: Node[]): Node[] {
  const count = (list: string): number => list.match(/\w+/g)?.length ?? 0;
  const list = usage.slice(usage.indexOf("("));
  const least = count(list.split("[")[0]);
  const most = list.includes("…") ? Number.POSITIVE_INFINITY : count(list);
  if (args.length >= least && args.length <= most) return args;
  const given = `${args.length} argument${args.length === 1 ? "" : "s"}`;
  throw new Mistake(`this call has ${given}. Write it as ${usage}.`);
}
