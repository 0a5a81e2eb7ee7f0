import { Mistake } from "../mistake.ts";
import { comparable, compare, hasUnknownOrder } from "../typing/comparison.ts";
import { classOf, coerce } from "../typing/convert.ts";
import { apply, BOOL, constant, describe, isOpen, type Node, NULL, TEXT } from "../typing/node.ts";
import { unify } from "../typing/unify.ts";
import { type Bind, type Definition, kernel } from "./define.ts";

export const GENERAL: Definition[] = [
  {
    usage: "coalesce(value, …)",
    aliases: ["ifnull"],
    help: "The first value that is not null. Those after it are not computed.",
    example: ["coalesce(null, 'n/a')", "n/a"],
    bind: (args) => {
      const { type, values, untyped } = unify(args);
      return { op: "coalesce", type, args: values, untyped };
    },
  },
  {
    usage: "nullif(value, other)",
    help: "Null where the two are equal, and otherwise `value`.",
    example: ["nullif('n/a', 'n/a')", "null"],
    bind: ([value, other]) => choose([compare("=", value, other), NULL, value]),
  },
  {
    usage: "if(condition, then, otherwise)",
    help: "Short for `case when condition then … else … end`.",
    example: ["if(2 > 1, 'yes', 'no')", "yes"],
    bind: choose,
  },
  {
    usage: "greatest(value, …)",
    help: "The highest of the values that are not null.",
    example: ["greatest(3, null, 7)", "7"],
    bind: extreme("greatest"),
  },
  {
    usage: "least(value, …)",
    help: "The lowest of the values that are not null.",
    example: ["least(3, null, 7)", "3"],
    bind: extreme("least"),
  },
  {
    usage: "try(value)",
    help: "Null where computing the value would reject the row.",
    example: ["try(1 // 0)", "null"],
    bind: ([value]) => ({ ...apply("try", value.type, value), untyped: value.untyped }),
  },
  {
    usage: "error(message)",
    help: "Rejects the row with this message.",
    example: ["try(error('no such tariff'))", "null"],
    bind: (args) => ({ ...kernel("error", "text -> text")(args), type: NULL.type }),
  },
  {
    usage: "typeof(value)",
    help: "The type, by Sluiceway's name for it.",
    example: ["typeof(1.50)", "decimal(3,2)"],
    bind: ([value]) => constant(TEXT, describe(value)),
  },
];

/** `case`: each condition and its value, then the value for all other rows. */
export function choose(args: Node[]): Node {
  const isValue = (index: number): boolean => index % 2 === 1 || index === args.length - 1;
  const { type, values, untyped } = unify(args.filter((_, index) => isValue(index)));
  const branches = args.map((arg, index) => (isValue(index) ? values[index >> 1] : coerce(arg, BOOL)));
  return { op: "case", type, args: branches, untyped };
}

function extreme(name: string): Bind {
  return (args) => {
    if (
      hasUnknownOrder(args.filter(({ type }) => type.kind !== "null")) &&
      args.some(({ type }) => type.kind !== "null")
    )
      throw new Mistake(
        "nothing says whether these are numbers, times or text. Use `cast` on one.",
        undefined,
        "wrong-type",
      );
    const isText = args.some((arg) => isOpen(arg) && arg.op !== "constant");
    const values = isText ? comparable(args, true) : unify(args).values;
    return { op: `${name}:${classOf(values[0].type)}`, type: values[0].type, args: values };
  };
}
