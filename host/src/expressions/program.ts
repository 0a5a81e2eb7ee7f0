// Turns typed expressions into the document that the evaluator runs. Equal parts become one node, computed once.
import { findColumn } from "../batch/schema.ts";
import type { Schema } from "../batch/types.ts";
import type { Properties, Value } from "../contract/documents.ts";
import { type Lineage, lineageOf } from "./lineage.ts";
import { Mistake } from "./mistake.ts";
import type { PlannedConversion } from "./services.ts";
import type { Node } from "./typing/node.ts";

const MOST_NODES = 20_000;

/** Where a node was written: its expression's path under `with`, and then a position in that. */
export type Origin = (string | number)[];

/** The nodes that have been added, by identity and by content. */
interface Scope {
  byNode: Map<Node, number>;
  byContent: Map<string, number>;
}

export class Program {
  /** Each comes after its arguments, which it names by index. */
  readonly nodes: Properties[] = [];
  readonly origins: Origin[] = [];
  readonly conversions: PlannedConversion[] = [];
  readonly lineages: Lineage[] = [];
  /** The conversions that take an input column as it is, with its index. */
  readonly ofColumns: { index: number; conversion: PlannedConversion }[] = [];
  /** The node of each column that has been set. */
  private readonly made = new Map<string, number>();
  private readonly scope = newScope();

  constructor(private readonly fields: Schema) {}

  /** Adds an expression, and returns its node. */
  add(node: Node, path: Origin): number {
    return this.use(this.place(node, path, this.scope));
  }

  /** From now on, this is what a column's name means. */
  set(name: string, node: number): void {
    this.made.set(name, node);
  }

  private place(node: Node, path: Origin, scope: Scope): number {
    const known = node.op === "made" ? this.made.get(String(node.value)) : scope.byNode.get(node);
    if (known !== undefined) return known;
    if (node.op === "same") return this.place(node.args[0], path, scope);
    // `try` forgives the failures of its own nodes, so it shares none with the outside.
    const inner = node.op === "try" ? newScope() : scope;
    const args = node.args.map((arg) => this.place(arg, path, inner));
    const { op, type, value = null, conversion } = node;
    const content = JSON.stringify([op, type, args, conversion, typeof value === "number" ? exactly(value) : value]);
    const index = scope.byContent.get(content) ?? this.append(node, args, path);
    scope.byContent.set(content, index);
    scope.byNode.set(node, index);
    return index;
  }

  private use(node: number): number {
    this.nodes[node].uses = Number(this.nodes[node].uses) + 1;
    return node;
  }

  private append(node: Node, args: number[], path: Origin): number {
    if (this.nodes.length >= MOST_NODES)
      throw new Mistake(`the expressions of a step may have ${MOST_NODES} parts at most. Split the step.`, 0);
    const { op, type, value = null, at = node.args[0]?.at ?? 0 } = node;
    const found = op === "column" ? findColumn(this.fields, String(value)) : undefined;
    const own = found && "path" in found ? [found.path[0]] : undefined;
    this.lineages.push(
      own
        ? { madeFrom: own, copies: own }
        : lineageOf(
            node,
            args.map((arg) => this.lineages[arg]),
          ),
    );
    this.origins.push([...path, at]);
    const entry = { op, type: type as Value, args: args.map((arg) => this.use(arg)), value, uses: 0 };
    return this.nodes.push({ ...entry, ...this.conversionOf(node, args[0]) }) - 1;
  }

  private conversionOf({ conversion: given, args }: Node, arg: number): Properties {
    if (!given) return {};
    const { lenient, ...conversion } = given;
    const column = this.nodes[arg].op === "column" ? this.nodes[arg].value : "";
    if (column) this.ofColumns.push({ index: this.lineages[arg].madeFrom[0], conversion });
    const types = { held: args[0].type as Value, sent: conversion.from as Value };
    return { ...types, value: this.conversions.push(conversion) - 1, lenient, column };
  }
}

function newScope(): Scope {
  return { byNode: new Map(), byContent: new Map() };
}

/** JSON has no spelling for NaN, the infinities or a negative zero. */
function exactly(value: number): string {
  return Object.is(value, -0) ? "-0" : String(value);
}
