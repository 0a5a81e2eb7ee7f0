// Lists, and the other nested values: structs and maps.
import { findColumn } from "../../batch/schema.ts";
import type { Type } from "../../batch/types.ts";
import { Mistake } from "../mistake.ts";
import { classOf, coerce, storable } from "../typing/convert.ts";
import {
  apply,
  BOOL,
  constant,
  describe,
  INT,
  integer,
  isExact,
  isTextConstant,
  listOf,
  type Node,
  NULL,
  NUMBER,
  TEXT,
  textOf,
} from "../typing/node.ts";
import { commonType, unify } from "../typing/unify.ts";
import type { Definition } from "./define.ts";
import { extractJson } from "./json.ts";

export const LIST: Definition[] = [
  {
    usage: "list_value([value, …])",
    help: "The list of these values. Also written `[a, b]`.",
    example: ["list_value(1, 2)", "[1,2]"],
    bind: (args) => {
      const { type, values } = unify(args);
      return { op: "list", type: listOf(type), args: values };
    },
  },
  {
    usage: "list_extract(list, index)",
    aliases: ["list_element"],
    help: "An item, from 1, or from the end if negative. Null if there is none. Also written `list[index]`.",
    example: ["list_extract(['a', 'b'], -1)", "b"],
    bind: itemOf,
  },
  {
    usage: "list_slice(list, first, last)",
    aliases: ["array_slice"],
    help: "The items from `first` to `last`. Also written `list[first:last]`.",
    example: ["list_slice([1, 2, 3], 2, 3)", "[2,3]"],
    bind: sliceOf,
  },
  {
    usage: "list_contains(list, value)",
    aliases: ["list_has", "array_contains"],
    help: "Whether an item equals the value. Also written `value in list`.",
    example: ["list_contains([1, 2], 2)", "true"],
    bind: listContains,
  },
  {
    usage: "list_position(list, value)",
    aliases: ["list_indexof", "array_position"],
    help: "The index of the first item that equals the value, or null.",
    example: ["list_position(['a', 'b'], 'b')", "2"],
    bind: (args) => search("list_position", INT, args),
  },
  {
    usage: "list_concat(list, …)",
    aliases: ["list_cat", "array_concat"],
    help: "The items of all the lists. Null lists are left out, whereas `||` gives null.",
    example: ["list_concat([1], [2, 3])", "[1,2,3]"],
    bind: concatLists,
  },
  {
    usage: "list_sort(list)",
    aliases: ["array_sort"],
    help: "In rising order, with nulls last.",
    example: ["list_sort([3, null, 1])", "[1,3,null]"],
    bind: ([list]) => apply(`list_sort:${classOf(itemType(list))}`, list.type, list),
  },
  {
    usage: "list_distinct(list)",
    aliases: ["array_distinct"],
    help: "Each value once, without nulls, in rising order.",
    example: ["list_distinct([3, 1, 3, null])", "[1,3]"],
    bind: ([list]) => apply(`list_distinct:${classOf(itemType(list))}`, list.type, list),
  },
  {
    usage: "list_reverse(list)",
    aliases: ["array_reverse"],
    help: "From the last item to the first.",
    example: ["list_reverse([1, 2])", "[2,1]"],
    bind: ([list]) => apply("list_reverse", listOf(itemType(list)), list),
  },
  {
    usage: "array_to_string(list, separator)",
    help: "The items that are not null, joined as text.",
    example: ["array_to_string(['a', 'b'], '+')", "a+b"],
    bind: ([list, separator]) => {
      const item = itemType(list);
      const isText = item.kind === "text" || (item as Node["type"]).kind === "null";
      return apply(`join:${isText ? "text" : joinedClass(list, item)}`, TEXT, list, coerce(separator, TEXT));
    },
  },
];

function joinedClass(list: Node, item: Type): string {
  if (isExact(item) || item.kind === "int32" || item.kind === "int64") return classOf(item);
  throw new Mistake(`this is ${describe(list)}. Write \`cast(… as text[])\`.`, list.at, "wrong-type");
}

function itemType(list: Node): Type {
  if (list.type.kind === "list") return list.type.item;
  if (list.type.kind === "null") return list.type as Node["type"] as Type;
  const advice = "Make one with `string_split`, or read JSON with `cast(… as text[])`.";
  throw new Mistake(`this is ${describe(list)}, and a list is needed. ${advice}`, list.at, "wrong-type");
}

/** `value[index]`, for every type that has parts. */
export function itemOf([value, index]: Node[]): Node {
  const { type } = value;
  if (type.kind === "struct") return fieldOf(value, textOf(index, "a field's name"));
  if (type.kind === "map") return apply(`map_value:${classOf(type.key)}`, type.value, value, coerce(index, type.key));
  if (type.kind === "json") return extractJson([value, index], false);
  if (type.kind === "text") return apply("substring", TEXT, value, coerce(index, INT), integer(1));
  return apply("list_extract", itemType(value), value, coerce(index, INT));
}

export function sliceOf([value, ...bounds]: Node[]): Node {
  const [first, last] = bounds.map((bound) => coerce(bound, INT));
  if (value.type.kind === "text") return apply("text_slice", TEXT, value, first, last);
  return apply("list_slice", listOf(itemType(value)), value, first, last);
}

export function fieldOf(value: Node, name: string): Node {
  const { type } = value;
  if (type.kind === "json")
    return extractJson([value, constant(TEXT, `/${name.replaceAll("~", "~0").replaceAll("/", "~1")}`)], false);
  if (type.kind === "map") return itemOf([value, constant(TEXT, name)]);
  if (type.kind !== "struct") {
    const advice = type.kind === "text" ? ` If it holds JSON, write \`->> '${name}'\`.` : "";
    throw new Mistake(`${describe(value)} has no field "${name}".${advice}`, undefined, "wrong-type");
  }
  const found = findColumn(
    type.fields.map((field) => ({ ...field, type: TEXT })),
    name,
  );
  if ("error" in found) throw new Mistake(found.error.replace("column", "field"), undefined, "unknown-column");
  const field = type.fields[found.path[0]];
  return {
    ...apply("list_extract", field.type, value, integer(found.path[0] + 1)),
    untyped: field.untyped ? {} : undefined,
  };
}

/** The evaluator holds a struct as the list of its fields. */
export function makeStruct(names: string[], values: Node[]): Node {
  if (names.length === 0 || new Set(names).size < names.length)
    throw new Mistake("a struct needs fields with different names, as in {a: 1, b: 2}.");
  for (const { type } of values) storable(type);
  const fields = names.map((name, index) => ({ name, type: values[index].type as Type }));
  return { op: "list", type: { kind: "struct", fields }, args: values };
}

export function listContains(args: Node[]): Node {
  return search("list_contains", BOOL, args);
}

function search(op: string, gives: Type, [list, value]: Node[]): Node {
  const item = itemType(list);
  const isEmpty = (item as Node["type"]).kind === "null";
  let type = isTextConstant(value) && !isEmpty ? item : commonType([apply("item", item), value]);
  // Decimals of any scale compare as they are.
  const isSame = isExact(item) && isExact(type);
  if (isSame) type = NUMBER;
  return apply(`${op}:${classOf(type)}`, gives, isSame ? list : coerce(list, listOf(type)), coerce(value, type));
}

export function concatLists(lists: Node[]): Node {
  const { type, values } = unify([...lists, constant(listOf(NULL.type), null)]);
  return { op: "list_concat", type, args: values.slice(0, -1) };
}
