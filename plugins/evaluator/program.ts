// Builds the nodes of the program that the host made of a step's expressions.
import { Role, Type, Value } from "sluiceway/sdk";
import { callable } from "sluiceway/sdk/calls";
import { Constant } from "./constant";
import { Case, Coalesce, Logic, Shared, Try } from "./control";
import { Conversion, InputColumn, PluginCall } from "./external";
import { kernels } from "./kernel";
import { defineKernels } from "./kernels/index";
import { Node } from "./node";
import { failures, Rows, Window } from "./window";

const LARGEST_WINDOW = 8192;
/** Many nodes get smaller windows, so that their vectors and row lists stay within this. */
const MOST_BYTES = 32 << 20;
const BYTES_A_ROW = 24;
/** Kernels that prepare a pattern or a list. Given constants they run once, while configuring, where a mistake can be shown in place. */
const PREPARERS = ["regex", "zone", "time format", "json path", "sort in place"];

/** The node of each entry of `program.nodes`. */
export function buildNodes(program: Value, step: Role): Node[] {
  if (kernels.size === 0) defineKernels();
  const entries = program.get("nodes").items;
  Window.capacity = min(MOST_BYTES / (BYTES_A_ROW * entries.length), LARGEST_WINDOW) & ~7;
  const nodes: Node[] = [];
  for (let index = 0; index < entries.length; index++) {
    const entry = entries[index];
    const places = entry.get("args").items;
    const args: Node[] = [];
    for (let at = 0; at < places.length; at++) args.push(nodes[<i32>places[at].integer]);
    let node = build(entry, args, step);
    if (PREPARERS.includes(entry.get("op").string.split(":")[0]) && args.every((arg: Node) => arg instanceof Constant))
      node = prepare(node, index, step);
    nodes.push(entry.get("uses").integer > 1 && !(node instanceof Constant) ? new Shared(node) : node);
  }
  return nodes;
}

function build(entry: Value, args: Node[], step: Role): Node {
  const op = entry.get("op").string;
  const value = entry.get("value");
  if (op === "constant") return Constant.read(value, Type.fromValue(entry.get("type")));
  if (op === "column") return new InputColumn(step.input.read(value.string));
  if (op === "case") return new Case(args);
  if (op === "coalesce") return new Coalesce(args);
  if (op === "and" || op === "or") return new Logic(args, i64(op === "or"));
  if (op === "try") return new Try(args[0]);
  if (op === "call") return new PluginCall(callable(step)[<i32>value.integer], args);
  if (op !== "convert") return kernels.get(op).apply(args);
  const held = Type.fromValue(entry.get("held"));
  const sent = Type.fromValue(entry.get("sent"));
  const conversion = new Conversion(<i32>value.integer, args[0], held, sent, Type.fromValue(entry.get("type")));
  conversion.lenient = entry.get("lenient").bool;
  conversion.column = entry.get("column").string;
  return conversion;
}

function prepare(node: Node, index: i32, step: Role): Node {
  const rows = new Rows();
  rows.add(0);
  const result = node.evaluate(rows);
  // The host knows where each node was written, and looks for its number at the start of the message.
  if (failures.length > 0) step.issue(`${index}: ${failures.pop().reason}.`, "bad-expression");
  return result.isNull(0) ? node : Constant.of(result.slot(0), node);
}
