// Which input columns each node of a program is made from.
import { LONGEST_HINT } from "../step-api/columns.ts";
import type { Node } from "./typing/node.ts";

/** Indexes of input columns, as `OutputField` means them. */
export interface Lineage {
  madeFrom: number[];
  copies: number[];
}

const DIGESTS = ["md5", "sha1", "sha256"];
/** They tell about a text without repeating it. */
const MEASURES = ["length", "strlen", "strpos", "levenshtein", "ascii", "list_length"];
const CUTS = ["left", "right", "substring"];

export function lineageOf(node: Node, args: Lineage[]): Lineage {
  const union = (lists: number[][]): number[] => [...new Set(lists.flat())];
  return {
    madeFrom: union(args.map(({ madeFrom }) => madeFrom)),
    copies: hidesArguments(node) ? [] : union(args.map(({ copies }) => copies)),
  };
}

function hidesArguments({ op, type, args }: Node): boolean {
  // `error` has no value, and the host withholds a message that is made from a hidden column.
  if (op === "error" || op.startsWith("sign:")) return true;
  if (type.kind === "bool" || DIGESTS.includes(op) || MEASURES.includes(op)) return true;
  const count = CUTS.includes(op) ? args[args.length - 1] : undefined;
  return count?.op === "constant" && Number(count.value) >= 0 && Number(count.value) <= LONGEST_HINT;
}
