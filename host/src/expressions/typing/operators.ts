// The operators, by the names that the parser gives them.
import type { Bind } from "../functions/define.ts";
import { choose } from "../functions/general.ts";
import { extractJson } from "../functions/json.ts";
import { concatLists, itemOf, sliceOf } from "../functions/list.ts";
import { matches } from "../functions/regex.ts";
import { Mistake } from "../mistake.ts";
import { arithmetic, asNumeric, negate } from "./arithmetic.ts";
import { compare, isIn } from "./comparison.ts";
import { asText, coerce } from "./convert.ts";
import { intervalLiteral } from "./literals.ts";
import { apply, BOOL, BYTES, constant, FLOAT, INT, INTERVAL, isTextConstant, type Node, TEXT, textOf } from "./node.ts";

const each = (ops: string, bind: (op: string, left: Node, right: Node) => Node): Record<string, Bind> =>
  Object.fromEntries(ops.split(" ").map((op): [string, Bind] => [op, ([left, right]) => bind(op, left, right)]));
const logic =
  (op: string): Bind =>
  (args) => ({ op, type: BOOL, args: args.map((arg) => coerce(arg, BOOL)) });
const isNull = (value: Node): Node => apply("is null", BOOL, value);

export const OPERATORS: Record<string, Bind> = {
  ...each("+ - * / // %", arithmetic),
  ...each("= <> < <= > >=", compare),
  "^": (args) => apply("pow", FLOAT, ...args.map((arg) => coerce(arg, FLOAT))),
  "unary -": ([value]) => negate(value),
  "unary +": ([value]) => asNumeric(value),
  and: logic("and"),
  or: logic("or"),
  not: logic("not"),
  "is null": ([value]) => isNull(value),
  "is true": ([value]) => apply("coalesce", BOOL, coerce(value, BOOL), constant(BOOL, "0")),
  "is distinct from": ([left, right]) => {
    const differs = compare("<>", left, right);
    const [a, b] = differs.args;
    return apply("coalesce", BOOL, differs, compare("<>", isNull(a), isNull(b)));
  },
  between: ([value, low, high]) => apply("and", BOOL, compare(">=", value, low), compare("<=", value, high)),
  in: ([value, ...items]) => isIn(value, items),
  like: (args) => like(args, (text) => text),
  ilike: (args) => like(args, (text) => apply("lower", TEXT, text)),
  "~": matches,
  "||": join,
  "->": (args) => extractJson(args, false),
  "->>": (args) => extractJson(args, true),
  "[]": itemOf,
  "[:]": sliceOf,
  case: choose,
  interval: ([count, unit]) => apply("*:interval", INTERVAL, intervalLiteral(`1 ${unit.value}`), coerce(count, INT)),
};

function join([left, right]: Node[]): Node {
  const kinds = [left.type.kind, right.type.kind];
  if (kinds.includes("list")) {
    const joined = concatLists([left, right]);
    return choose([apply("or", BOOL, isNull(left), isNull(right)), constant(joined.type, null), joined]);
  }
  if (kinds.every((kind) => kind === "bytes")) return apply("||", BYTES, left, right);
  return apply("||", TEXT, asText(left), asText(right));
}

function like([value, given, mark]: Node[], fold: (text: Node) => Node): Node {
  const text = fold(coerce(value, TEXT));
  const pattern = coerce(given, TEXT);
  const escaping = mark ? textOf(mark, "the escape") : "";
  if (!/^[\0-\x7f]?$/.test(escaping)) throw new Mistake("the escape must be one ASCII character.", mark.at);
  // Most patterns only ask how the text starts or ends, or what it contains.
  const [, before, part, after] = (isTextConstant(pattern) && !mark && /^(%?)([^%_]*)(%?)$/.exec(pattern.value)) || [];
  if (part === undefined) return apply("like", BOOL, text, fold(pattern), fold(constant(TEXT, escaping)));
  const op = before ? (after ? "contains" : "ends_with") : after ? "starts_with" : "=:text";
  return apply(op, BOOL, text, fold(constant(TEXT, part)));
}
