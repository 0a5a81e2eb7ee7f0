import { Mistake } from "../mistake.ts";
import { cast, classOf, coerce } from "../typing/convert.ts";
import { apply, BOOL, constant, INT, isExact, isInteger, JSON_TYPE, listOf, type Node, TEXT } from "../typing/node.ts";
import type { Bind, Definition } from "./define.ts";

const ROOT = constant(TEXT, "$");
const SAMPLE = `'{"tags": ["a", "b"]}'`;

export const JSON_FUNCTIONS: Definition[] = [
  {
    usage: "json_extract(json, path)",
    help: "The JSON at a path such as `$.a[0]`, `$.a[#-1]` or `/a/0`, or under a key or index. Also written `->`.",
    example: [`json_extract(${SAMPLE}, '$.tags')`, '["a","b"]'],
    bind: (args) => extractJson(args, false),
  },
  {
    usage: "json_extract_string(json, path)",
    help: "The same as text, with a string unquoted. Also written `->>`.",
    example: [`json_extract_string(${SAMPLE}, '$.tags[0]')`, "a"],
    bind: (args) => extractJson(args, true),
  },
  {
    usage: "json_exists(json, path)",
    help: "Whether the path leads to a value.",
    example: [`json_exists(${SAMPLE}, '$.name')`, "false"],
    bind: atPath("json_exists", BOOL),
  },
  {
    usage: "json_type(json[, path])",
    help: "`OBJECT`, `ARRAY`, `VARCHAR`, `BOOLEAN`, `NULL`, `DOUBLE`, `UBIGINT` or, below zero, `BIGINT`.",
    example: [`json_type(${SAMPLE}, '$.tags')`, "ARRAY"],
    bind: atPath("json_type", TEXT),
  },
  {
    usage: "json_array_length(json[, path])",
    help: "The number of items in an array, and 0 for any other value.",
    example: [`json_array_length(${SAMPLE}, '$.tags')`, "2"],
    bind: atPath("json_array_length", INT),
  },
  {
    usage: "json_keys(json[, path])",
    help: "The list of an object's keys.",
    example: [`json_keys(${SAMPLE})`, '["tags"]'],
    bind: atPath("json_keys", listOf(TEXT)),
  },
  {
    usage: "json_valid(text)",
    help: "Whether the text is JSON.",
    example: ["json_valid('{oops')", "false"],
    bind: ([text]) => apply("json_valid", BOOL, document(text)),
  },
  {
    usage: "to_json(value)",
    help: "Any value as JSON. A text becomes a string; `cast(text as json)` reads one.",
    example: ["to_json({fare: 2.5})", '{"fare":2.5}'],
    bind: ([value]) => toJson(value),
  },
  {
    usage: "json_object(key, value, …)",
    help: "An object with these keys and values.",
    example: ["json_object('id', 7, 'note', null)", '{"id":7,"note":null}'],
    bind: (args) => {
      if (args.length % 2 === 1) throw new Mistake("each key needs a value.");
      const parts = args.map((arg, index) => (index % 2 === 0 ? coerce(arg, TEXT) : toJson(arg)));
      return { op: "json_object", type: JSON_TYPE, args: parts };
    },
  },
];

export function extractJson(args: Node[], asText: boolean): Node {
  return (asText ? atPath("json_extract_string", TEXT) : atPath("json_extract", JSON_TYPE))(args);
}

function atPath(op: string, type: Node["type"]): Bind {
  return ([json, given = ROOT]) => {
    const path = isInteger(given.type) ? apply("json index", TEXT, given) : coerce(given, TEXT);
    return apply(op, type, document(json), { ...apply("json path", TEXT, path), at: given.at });
  };
}

/** The evaluator reads text as JSON itself, so the host need not check it first. */
function document(node: Node): Node {
  return node.type.kind === "text" ? node : toJson(node);
}

function toJson(node: Node): Node {
  if (isExact(node.type) || isInteger(node.type)) return apply(`text:${classOf(node.type)}`, JSON_TYPE, node);
  return node.type.kind === "text" ? apply("json string", JSON_TYPE, node) : cast(node, JSON_TYPE);
}
