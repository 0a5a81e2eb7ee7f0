// Finds what is known of each expression's value, and the places in it that need untyped text converted.
import { usageError } from "../../support/errors.ts";
import { keyArgument, type Signature, visitCall } from "./calls.ts";
import type { Operand, Operands } from "./operands.ts";
import { findColumn, kindOfSqlType, named, type Scope, type ScopeColumn, starColumns, type Value } from "./scope.ts";
import { spelledOf, withSpelling } from "./spelled.ts";
import { columnRef, descendants, fold, type Syntax } from "./syntax.ts";

const ORDERED = /LESSTHAN|GREATERTHAN/;
const CLOCKS = /^(current_date|current_timestamp|localtimestamp)$/;

export class Expressions {
  constructor(
    private readonly operands: Operands,
    private readonly parameters: Record<string, string>,
    private readonly signatures: ReadonlyMap<string, Signature[]>,
    /** Visits a subquery, and gives its results. */
    private readonly query: (node: Syntax, scope: Scope) => Operand[],
  ) {}

  operand(node: Syntax, scope: Scope): Operand {
    return { value: this.visit(node, scope), node: () => node };
  }

  /** A sort key, which may be a row of several. */
  key(node: Syntax, scope: Scope): void {
    if (node.class === "STAR") this.refuseOrder(starColumns({ ...node, expr: undefined }, scope), "`columns` or `all`");
    else if (isRow(node)) for (const { expression } of node.arguments ?? []) this.key(expression, scope);
    else this.operands.order(this.operand(node, scope));
  }

  /** For the few places where DuckDB would order text that no expression can be put around. */
  refuseOrder(columns: ScopeColumn[], place: string): void {
    const column = columns.find(({ value }) => this.operands.family(value, true));
    if (!column) return;
    const message = `"${column.name}" has no type, and ${place} would order it as text. Give it one with \`types\` where it is read.`;
    throw usageError("bad-query", message, { property: "query" });
  }

  /** Visits the expressions in parts of a node that need nothing of them, and its sort keys. */
  inside(parts: unknown, scope: Scope): void {
    if (typeof parts !== "object" || parts === null) return;
    for (const [key, part] of Object.entries(parts)) {
      if (key === "orders") for (const { expression } of part) this.key(expression, scope);
      else if (part?.class) this.visit(part, scope);
      else this.inside(part, scope);
    }
  }

  visit(node: Syntax, scope: Scope): Value {
    const { operands } = this;
    const each = (nodes: (Syntax | undefined)[] = []): Operand[] => nodes.map((one) => this.operand(one ?? {}, scope));
    switch (node.class) {
      case "COLUMN_REF":
        return this.reference(node, scope);
      case "POSITIONAL_REFERENCE":
        return scope.columns.filter(({ table, hidden }) => table || !hidden)[(node.index ?? 0) - 1]?.value ?? {};
      case "CONSTANT":
        return constantValue(node);
      case "PARAMETER":
        return Object.hasOwn(this.parameters, node.identifier ?? "")
          ? { literal: this.parameters[node.identifier ?? ""] }
          : {};
      case "FUNCTION":
      case "WINDOW":
        return this.call(node, scope);
      case "CAST":
        return this.cast(node, scope);
      case "COMPARISON":
        this.compare([node.left ?? {}, node.right ?? {}], ORDERED.test(node.type ?? ""), scope);
        return { kind: "bool" };
      case "BETWEEN":
        operands.compare(each([node.input, node.lower, node.upper]), true);
        return { kind: "bool" };
      case "CASE":
        this.inside(
          node.case_checks?.map(({ when_expr }) => when_expr),
          scope,
        );
        return operands.unite(each([...(node.case_checks ?? []).map(({ then_expr }) => then_expr), node.else_expr]));
      case "SUBQUERY":
        return this.subquery(node, scope);
      case "LAMBDA": {
        // `->` is also the JSON operator, whose left side is an expression.
        const columns = descendants(node.lhs).flatMap(({ column_names = [] }) =>
          column_names.map((name) => ({ name, value: {} })),
        );
        this.inside([node.expr], { ...scope, columns, aliases: [], outer: scope });
        return {};
      }
      case "COLLATE":
        return { ...textFrom(this.visit(node.child ?? {}, scope)), kind: "text" };
      case "STAR":
        return {};
    }
    switch (node.type) {
      case "OPERATOR_COALESCE":
        return operands.unite(each(node.children));
      case "COMPARE_IN":
      case "COMPARE_NOT_IN":
        operands.compare(each(node.children), false);
        return { kind: "bool" };
      case "ARRAY_EXTRACT": {
        const [{ value }, index] = each(node.children);
        if (value.fields && !value.list) return fieldOf(value, index?.value.literal) ?? {};
        return value.list ? { ...value, list: false } : textFrom(value);
      }
      case "ARRAY_SLICE": {
        const [{ value }] = each(node.children);
        return value.list ? value : textFrom(value);
      }
      case "STRUCT_EXTRACT": {
        const [struct, field] = each(node.children);
        return fieldOf(struct.value, field.value.literal) ?? {};
      }
      case "OPERATOR_TRY":
        return operands.leniently(() => each(node.children)[0].value);
    }
    this.inside(node, scope);
    return node.class === "CONJUNCTION" ? { kind: "bool" } : {};
  }

  private reference(node: Syntax, scope: Scope): Value {
    const names = node.column_names ?? [];
    const column = (names.length === 1 && named(scope.preferred ?? [], names[0])) || findColumn(scope, names);
    if (column?.given) this.operands.edit(node, () => columnRef(...names.slice(0, -1), column.name));
    if (!column && names.length > 1)
      return fieldOf(this.reference(columnRef(...names.slice(0, -1)), scope), names.at(-1)) ?? {};
    return column?.value ?? (CLOCKS.test(fold(names[0])) ? { kind: "moment" } : {});
  }

  private compare(sides: Syntax[], ordered: boolean, scope: Scope): void {
    const [left, right] = sides.map((side) => (isRow(side) ? side.arguments : undefined));
    if (left && left.length === right?.length)
      for (const [at, { expression }] of left.entries())
        this.compare([expression, right[at].expression], ordered, scope);
    else
      this.operands.compare(
        sides.map((side) => this.operand(side, scope)),
        ordered,
      );
  }

  private call(node: Syntax, around: Scope): Value {
    const { arguments: given = [], qualified_name: { path = [] } = {}, ...rest } = node;
    // `fare.round()` is `round(fare)`.
    if (path.length > 1 && findColumn(around, path.slice(0, -1))?.value.untyped) {
      given.unshift({ expression: columnRef(...path.slice(0, -1)) });
      Object.assign(node, {
        arguments: given,
        schema: undefined,
        catalog: undefined,
        qualified_name: { path: path.slice(-1) },
      });
    }
    const scope = { ...around, preferred: undefined };
    this.inside(rest, scope);
    const name = fold(node.function_name);
    if (/^(min|max|greatest|least)$/.test(name) && given.some(({ expression }) => expression.columns))
      this.refuseOrder(scope.columns, "`columns`");
    const args = given.map(({ expression }, at): Operand => {
      const isKey = at === keyArgument(node) || (isRow(expression) && (name === "min" || name === "max"));
      if (!isKey) return this.operand(expression, /^[-+*/%]/.test(name) ? around : scope);
      this.key(expression, scope);
      return { value: {}, node: () => expression };
    });
    if (name === "struct_pack")
      return { fields: new Map(given.map((each, at) => [fold(each.name ?? each.expression.alias), args[at].value])) };
    if (name === "struct_extract") return fieldOf(args[0]?.value ?? {}, args[1]?.value.literal) ?? {};
    const result = visitCall(node, args, this.operands, this.signatures.get(name));
    return withSpelling(
      result,
      name,
      args.map(({ value }) => value),
    );
  }

  /** DuckDB's own cast stays where the text is no spelling of that family, as for `'0x1F'::int`. */
  private cast(node: Syntax, scope: Scope): Value {
    const operand = this.operand(node.child ?? {}, scope);
    const kind = kindOfSqlType(node.type_expr?.type_name);
    const own = kind && kind !== "text" && !operand.value.list ? this.operands.family(operand.value) : undefined;
    const isOwn = own && (own === kind || (own === "moment" && kind === "time"));
    const convert = (): void =>
      isOwn ? this.operands.convert(operand, own) : this.operands.respell(operand, kind, node.type_expr?.type_name);
    if (node.try_cast) this.operands.leniently(convert);
    else convert();
    if (kind !== "text" || operand.value.list) return { kind };
    // A number that is turned into text has a point in every locale.
    return operand.value.kind === "number"
      ? { kind, spelled: { spelling: {}, columns: [] } }
      : { ...textFrom(operand.value), kind };
  }

  private subquery(node: Syntax, scope: Scope): Value {
    const outputs = this.query(node.subquery?.node ?? {}, scope);
    if (node.subquery_type === "SCALAR") return outputs[0]?.value ?? {};
    if (!node.child) return { kind: "bool" };
    const sides = isRow(node.child) ? (node.child.arguments ?? []).map(({ expression }) => expression) : [node.child];
    for (const [at, side] of sides.entries())
      this.operands.compare(
        [this.operand(side, scope), ...outputs.slice(at, at + 1)],
        ORDERED.test(node.comparison_type ?? ""),
      );
    return { kind: "bool" };
  }
}

function textFrom(value: Value): Value {
  const spelled = spelledOf([value]);
  return spelled ? { kind: "text", spelled } : {};
}

function fieldOf({ fields }: Value, name: string | undefined): Value | undefined {
  const field = fields?.get(fold(name));
  return field?.literal === undefined ? field : { kind: "text" };
}

function isRow(node: Syntax): boolean {
  return /^(row|struct_pack)$/.test(fold(node.function_name));
}

function constantValue({ literal }: Syntax): Value {
  if (literal?.kind === "STRING") return { literal: literal.text ?? "" };
  if (literal?.kind === "NULL_LITERAL") return { isNull: true };
  return {
    kind: literal?.kind === "BOOLEAN" ? "bool" : /INTEGER|NUMERIC/.test(literal?.kind ?? "") ? "number" : undefined,
  };
}
