// Text keeps the `locale`, `pattern` and `time-zone` of the columns that it is made from.
import type { Spelling } from "../../step-api/columns.ts";
import { commonSpelling, withPoint, writesPoint } from "../../step-api/spelling.ts";
import type { ValueType } from "../syntax/tree.ts";
import { isInteger, isNumeric, isTextConstant, type Node } from "./node.ts";

/** Nodes are shared, so a walk without this could take exponential time. */
const known = new WeakMap<Node, Spelling | undefined>();

/** Undefined for what is not text, and for text that goes with any spelling, such as a constant. */
export function spellingOf(node: Node): Spelling | undefined {
  if (!known.has(node)) known.set(node, node.untyped ?? (holdsText(node.type) ? derived(node) : undefined));
  return known.get(node);
}

function derived({ op, args, spelling }: Node): Spelling | undefined {
  if (args.length === 0) return spelling;
  // A fraction that is turned into text has a point in every locale.
  if (args.length === 1 && isNumeric(args[0].type) && !isInteger(args[0].type)) return {};
  const spellings = args.flatMap((arg) => (holdsText(arg.type) && spellingOf(arg)) || []);
  if (spellings.length === 0) return undefined;
  const constants = args.map((arg) => (isTextConstant(arg) ? arg.value : undefined));
  return commonSpelling(writesPoint(op, constants) ? spellings.map(withPoint) : spellings);
}

function holdsText(type: ValueType): boolean {
  if (type.kind === "struct") return type.fields.some((field) => holdsText(field.type));
  return type.kind === "text" || (type.kind === "list" && holdsText(type.item));
}
