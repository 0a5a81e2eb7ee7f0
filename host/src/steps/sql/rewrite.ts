// Follows untyped text through a query's tables, subqueries and aliases, and converts it only where its value is
// needed. Everywhere else, the query sees it as it was written.
import { usageError } from "../../support/errors.ts";
import { keyArgument, type Signature, visitCall } from "./calls.ts";
import type { Table } from "./messages.ts";
import { type Operand, Operands, united } from "./operands.ts";
import {
  findColumn,
  kindOfSqlType,
  kindOfType,
  named,
  patternOf,
  type Scope,
  type ScopeColumn,
  starColumns,
  UNKNOWN_COLUMNS,
  type Value,
} from "./scope.ts";
import { columnRef, descendants, fold, numberLiteral, positionRef, replace, type Syntax, select } from "./syntax.ts";

/** A result column, with an expression that gives it in its query's `order by`. */
type Result = ScopeColumn & { expression?: Syntax };

const ORDERED = /LESSTHAN|GREATERTHAN/;
const CLOCKS = /^(current_date|current_timestamp|localtimestamp)$/;

export class Rewriter {
  readonly operands = new Operands();
  /** Changed results that have no alias, and what they were, which DuckDB would have named them after. */
  readonly unnamed: { item: Syntax; was: Syntax }[] = [];
  /** The query's result. */
  readonly columns: ScopeColumn[];

  /** Changes `root` in place. */
  constructor(
    root: Syntax,
    tables: Table[],
    private readonly parameters: Record<string, string>,
    private readonly signatures: ReadonlyMap<string, Signature[]>,
  ) {
    const inputs = tables.map(({ name, columns }): [string, ScopeColumn[]] => [
      fold(name),
      columns.map((column) => ({
        name: column.sqlName,
        given: column.sqlName === column.name ? undefined : column.name,
        value: column.untyped ? { untyped: { columns: [column], texts: [] } } : { kind: kindOfType(column.type) },
      })),
    ]);
    this.columns = this.query(root, { columns: [], aliases: [], tables: new Map(inputs) });
  }

  private query(node: Syntax, outer: Scope): ScopeColumn[] {
    const tables = new Map(outer.tables);
    const scope: Scope = { columns: [], aliases: [], tables, outer };
    for (const { key, value } of node.cte_map?.map ?? [])
      tables.set(fold(key), renamed(this.query(value.query_node, scope), value.aliases));
    if (node.type === "SELECT_NODE") return this.select(node, scope);
    if (node.type === "RECURSIVE_CTE_NODE") return this.recursion(node, scope);
    if (node.type !== "SET_OPERATION_NODE") return UNKNOWN_COLUMNS;
    const branches = (node.children ?? []).map((child) => this.outputs(child, this.query(child, scope)));
    const columns = this.unite(branches, node.setop_type === "UNION_BY_NAME");
    const { modifiers } = node;
    if (!modifiers?.some(({ orders }) => orders) || !columns.some(({ value }) => value.untyped)) return columns;
    // Only a `select` can be ordered by an expression.
    replace(node, (old) => ({ ...select([{ class: "STAR", type: "STAR" }], { ...old, modifiers: [] }), modifiers }));
    const results = columns.map((column) => ({ ...column, expression: columnRef(column.name) }));
    for (const [at, result] of results.entries()) if (!result.name) result.expression = positionRef(at);
    this.modifiers(node, results, { ...scope, columns });
    return columns;
  }

  private recursion(node: Syntax, scope: Scope): ScopeColumn[] {
    const [left, right] = [node.left, node.right] as Syntax[];
    const within = (columns: ScopeColumn[]): Scope => ({
      ...scope,
      tables: new Map(scope.tables).set(fold(node.cte_name), renamed(columns, node.aliases)),
    });
    const first = this.query(left, scope);
    // The first rows fix the types, so a trial of the step shows which of them must be converted.
    const trial = structuredClone(right);
    const columns = this.unite([this.outputs(left, first), this.outputs(trial, this.query(trial, within(first)))]);
    this.unite([this.outputs(structuredClone(left), columns), this.outputs(right, this.query(right, within(columns)))]);
    return columns;
  }

  private unite(branches: (ScopeColumn & Operand)[][], byName = false): ScopeColumn[] {
    const all = branches.flat();
    if (all.some(({ unknown }) => unknown)) return UNKNOWN_COLUMNS;
    const firsts = byName
      ? all.filter((column) => all.find(({ name }) => fold(name) === fold(column.name)) === column)
      : branches[0];
    return firsts.map(({ name, given }, at) => {
      const same = byName
        ? all.filter((each) => fold(each.name) === fold(name))
        : branches.flatMap((each) => each[at] ?? []);
      return { name, given, value: this.operands.unite(same) };
    });
  }

  /** A query's results as operands. To change one puts a `select` around the query. */
  private outputs(node: Syntax, columns: ScopeColumn[]): (ScopeColumn & Operand)[] {
    let items: Syntax[] | undefined;
    const wrap = (): Syntax[] => {
      const made = columns.map(({ name }, at) => ({ ...positionRef(at), ...(name && { alias: name }) }));
      replace(node, (old) => select(made, old));
      return made;
    };
    const isKnown = !columns.some(({ unknown }) => unknown);
    return columns.map((column, at) => ({
      ...column,
      value: isKnown ? column.value : {},
      node() {
        items ??= wrap();
        return items[at];
      },
    }));
  }

  private select(node: Syntax, around: Scope): ScopeColumn[] {
    const scope = { ...around, columns: this.table(node.from_table ?? {}, around) };
    node.select_list = (node.select_list ?? []).flatMap((item) => expanded(item, scope));
    const results = node.select_list.flatMap((item) =>
      item.class === "STAR" ? this.star(item, scope) : this.item(item, scope),
    );
    this.inside([node.where_clause, node.group_expressions, node.qualify], scope);
    // `having` means the alias unless the column is grouped by.
    const grouped = descendants(node.group_expressions).map(({ column_names }) => fold(column_names?.at(-1)));
    const preferred = scope.aliases.filter(({ name }) => !grouped.includes(fold(name)));
    this.inside([node.having], { ...scope, preferred });
    this.modifiers(node, results, scope);
    return results.map(({ name, given, value, unknown }) => ({ name, given, value, unknown }));
  }

  private item(item: Syntax, scope: Scope): Result {
    const { edits } = this.operands;
    const was = item.alias ? undefined : structuredClone(item);
    const column = item.column_names && !item.alias ? findColumn(scope, item.column_names) : undefined;
    const value = settledValue(this.expression(item, scope));
    if (was && !column && edits !== this.operands.edits) this.unnamed.push({ item, was });
    const name = item.alias ?? column?.name ?? item.column_names?.at(-1) ?? "";
    const expands = descendants(item).some((each) => each.class === "STAR" && each.columns);
    const result = { name, given: column?.given, value, expression: item, unknown: expands };
    if (item.alias) scope.aliases.push(result);
    return result;
  }

  private star(star: Syntax, scope: Scope): Result[] {
    const columns = starColumns(star, scope);
    const exact = (name: string): string => {
      const column = named(scope.columns, name);
      if (column?.given) this.operands.edits++;
      return column?.name ?? name;
    };
    const replaced = new Map(
      star.replace_list?.map((entry) => {
        entry.key = exact(entry.key);
        return [fold(entry.key), { expression: entry.value, value: settledValue(this.expression(entry.value, scope)) }];
      }),
    );
    star.exclude_list &&= star.exclude_list.map(exact);
    for (const { key } of star.rename_list ?? []) key.column = exact(key.column);
    return columns.map((column) => {
      const name = star.rename_list?.find(({ key }) => fold(key.column) === fold(column.name))?.value;
      const result = { ...column, expression: refTo(column, scope), ...replaced.get(fold(column.name)) };
      return name ? { ...result, name, given: undefined } : result;
    });
  }

  private modifiers(node: Syntax, results: Result[], scope: Scope): void {
    for (const modifier of node.modifiers ?? []) {
      if (!modifier.orders) {
        this.inside(modifier, scope);
        continue;
      }
      const [first] = modifier.orders;
      const isAll = first.expression.class === "STAR" && !first.expression.expr;
      if (isAll && !results.some(({ unknown }) => unknown))
        modifier.orders = results.map((_, at) => ({ ...first, expression: numberLiteral(String(at + 1)) }));
      for (const order of modifier.orders) {
        const result = resultMeant(order.expression, results);
        if (!result?.expression) {
          this.key(order.expression, scope);
          continue;
        }
        if (result.given) this.operands.edit(order.expression, () => columnRef(result.name));
        const node = (): Syntax => {
          order.expression = { ...structuredClone(result.expression), alias: undefined };
          return order.expression;
        };
        this.operands.order({ value: result.value, node });
      }
    }
  }

  private table(node: Syntax, scope: Scope): ScopeColumn[] {
    if (node.type === "JOIN") return this.join(node, scope);
    const table = node.alias ?? node.table_name;
    return renamed(this.relation(node, scope), node.column_name_alias).map((column) => ({ ...column, table }));
  }

  private relation(node: Syntax, scope: Scope): ScopeColumn[] {
    switch (node.type) {
      case "EMPTY":
        return [];
      case "BASE_TABLE":
        return scope.tables.get(fold(node.table_name)) ?? UNKNOWN_COLUMNS;
      case "SUBQUERY":
        return this.query(node.subquery?.node ?? {}, scope);
      case "EXPRESSION_LIST": {
        const rows = (node.values ?? []).map((row) => row.map((each) => this.operand(each, scope)));
        return rows[0].map((_, at) => ({
          name: `col${at}`,
          value: this.operands.unite(rows.flatMap((row) => row[at] ?? [])),
        }));
      }
      case "TABLE_FUNCTION": {
        const name = fold(node.function?.function_name);
        const value = this.expression(node.function ?? {}, scope);
        if (name === "unnest") return [{ name, value }];
        return name === "range" || name === "generate_series" ? [{ name, value: {} }] : UNKNOWN_COLUMNS;
      }
      case "PIVOT":
        return this.pivot(node, scope);
      case "SHOW_REF":
        if (node.query)
          for (const output of this.outputs(node.query, this.query(node.query, scope)))
            if (!this.operands.keepsSpelling(output.value))
              this.operands.convert(output, this.operands.family(output.value, true));
        return UNKNOWN_COLUMNS;
      default:
        return UNKNOWN_COLUMNS;
    }
  }

  private join(node: Syntax, scope: Scope): ScopeColumn[] {
    const left = this.table(node.left ?? {}, scope);
    // The right side may be lateral.
    const right = this.table(node.right ?? {}, { ...scope, columns: left, outer: scope });
    this.inside([node.condition], { ...scope, columns: [...left, ...right] });
    if (node.join_type === "SEMI" || node.join_type === "ANTI") return left;
    const names = node.ref_type === "NATURAL" ? right.map(({ name }) => name) : (node.using_columns ?? []);
    const twinOf = ({ name, hidden }: ScopeColumn, others: ScopeColumn[]): ScopeColumn | undefined =>
      !hidden && names.map(fold).includes(fold(name))
        ? others.find((other) => !other.hidden && fold(other.name) === fold(name))
        : undefined;
    if (node.ref_type === "ASOF")
      this.refuseOrder(
        [...left, ...right].filter(({ name }) => fold(name) === fold(names.at(-1))),
        "`asof` with `using`",
      );
    const merged = left.flatMap((column) => {
      const twin = twinOf(column, right);
      if (!twin) return [column];
      const both = [column.value, twin.value];
      const value = both.every(({ untyped }) => untyped)
        ? { untyped: united(both) }
        : { kind: column.value.kind ?? twin.value.kind };
      return [
        { ...column, table: undefined, value },
        { ...column, hidden: true },
      ];
    });
    return [...merged, ...right.map((column) => (twinOf(column, left) ? { ...column, hidden: true } : column))];
  }

  private pivot(node: Syntax, scope: Scope): ScopeColumn[] {
    const within = { ...scope, columns: this.table(node.source ?? {}, scope) };
    for (const aggregate of node.aggregates ?? []) {
      // With several, DuckDB names the columns after them.
      if (node.aggregates?.length === 1) this.expression(aggregate, within);
      else this.item(aggregate, within);
    }
    const stacked = descendants(node.pivots).flatMap((each) =>
      each.class === "STAR"
        ? starColumns(each, within)
        : (each.column_names && findColumn(within, each.column_names)) || [],
    );
    const untyped = stacked.every(({ value }) => value.untyped) ? united(stacked.map(({ value }) => value)) : undefined;
    const made = (node.unpivot_names ?? []).map((name) => ({ name, value: { untyped } }));
    // Only their names can be relied on, as the others come first.
    return [...UNKNOWN_COLUMNS, ...made, ...within.columns];
  }

  private operand(node: Syntax, scope: Scope): Operand {
    return { value: this.expression(node, scope), node: () => node };
  }

  /** A sort key, which may be a row of several. */
  private key(node: Syntax, scope: Scope): void {
    if (node.class === "STAR") this.refuseOrder(starColumns({ ...node, expr: undefined }, scope), "`columns` or `all`");
    else if (isRow(node)) for (const { expression } of node.arguments ?? []) this.key(expression, scope);
    else this.operands.order(this.operand(node, scope));
  }

  /** For the few places where DuckDB would order text that no expression can be put around. */
  private refuseOrder(columns: ScopeColumn[], place: string): void {
    const column = columns.find(({ value }) => this.operands.family(value, true));
    if (!column) return;
    const message = `"${column.name}" has no type, and ${place} would order it as text. Give it one with \`types\` where it is read.`;
    throw usageError("bad-query", message, { property: "query" });
  }

  /** Visits the expressions in parts of a node that need nothing of them, and its sort keys. */
  private inside(parts: unknown, scope: Scope): void {
    if (typeof parts !== "object" || parts === null) return;
    for (const [key, part] of Object.entries(parts)) {
      if (key === "orders") for (const { expression } of part) this.key(expression, scope);
      else if (part?.class) this.expression(part, scope);
      else this.inside(part, scope);
    }
  }

  private expression(node: Syntax, scope: Scope): Value {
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
        const [{ value }] = each(node.children);
        return value.list ? { ...value, list: false } : value.untyped ? { kind: "text" } : {};
      }
      case "OPERATOR_TRY":
        return operands.leniently(() => each(node.children)[0].value);
    }
    this.inside(node, scope);
    return node.class === "COLLATE" ? { kind: "text" } : node.class === "CONJUNCTION" ? { kind: "bool" } : {};
  }

  private reference(node: Syntax, scope: Scope): Value {
    const names = node.column_names ?? [];
    const column = (names.length === 1 && named(scope.preferred ?? [], names[0])) || findColumn(scope, names);
    if (column?.given) this.operands.edit(node, () => columnRef(...names.slice(0, -1), column.name));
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
    return visitCall(node, args, this.operands, this.signatures.get(name));
  }

  /** DuckDB's own cast stays where the text is no spelling of that family, as for `'0x1F'::int`. */
  private cast(node: Syntax, scope: Scope): Value {
    const operand = this.operand(node.child ?? {}, scope);
    const kind = kindOfSqlType(node.type_expr?.type_name);
    const own = kind && kind !== "text" && !operand.value.list ? this.operands.family(operand.value) : undefined;
    const convert = (): void => this.operands.convert(operand, own);
    if (own && (own === kind || (own === "moment" && kind === "time"))) {
      if (node.try_cast) this.operands.leniently(convert);
      else convert();
    }
    return { kind };
  }

  private subquery(node: Syntax, scope: Scope): Value {
    const query = node.subquery?.node ?? {};
    const outputs = this.outputs(query, this.query(query, scope));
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

/** A string that is a result has become text. */
function settledValue(value: Value): Value {
  return value.literal === undefined ? value : { kind: "text" };
}

/** With the names that a table's alias gives them. DuckDB numbers a name that comes twice. */
function renamed(columns: ScopeColumn[], names: string[] = []): ScopeColumn[] {
  const counts = new Map<string, number>();
  const unknownAt = columns.findIndex(({ unknown }) => unknown);
  return columns.map((column, at) => {
    const isNamed = at < names.length && (unknownAt < 0 || at < unknownAt);
    const name = isNamed ? names[at] : column.name;
    const before = counts.get(fold(name)) ?? 0;
    counts.set(fold(name), before + 1);
    const given = isNamed || before > 0 ? undefined : column.given;
    return { ...column, name: before > 0 && name ? `${name}_${before}` : name, given };
  });
}

function refTo(column: ScopeColumn, { columns }: Scope): Syntax {
  if (!column.name) return positionRef(columns.indexOf(column));
  return column.table ? columnRef(column.table, column.name) : columnRef(column.name);
}

/** The result that a sort key means by its number or name. */
function resultMeant({ literal, index, column_names: names }: Syntax, results: Result[]): Result | undefined {
  const number = literal?.kind === "INTEGER" ? Number(literal.text) : index;
  if (number === undefined) return names?.length === 1 ? named(results, names[0]) : undefined;
  return results.slice(0, number).some(({ unknown }) => unknown) ? undefined : results[number - 1];
}

/** An item with `columns(…)` inside it as one item for each column, which may each need something else. */
function expanded(item: Syntax, scope: Scope): Syntax[] {
  const inner = descendants(item);
  const starsOf = (nodes: Syntax[]): Syntax[] => nodes.filter((node) => node.class === "STAR" && node.columns);
  const [star] = starsOf(inner);
  const isPlain = star && !star.replace_list && !star.rename_list && !(star === item && !item.alias);
  if (!isPlain || inner.some(({ type }) => type === "SUBQUERY" || type === "OPERATOR_UNPACK")) return [item];
  const columns = starColumns(star, scope);
  if (columns.some(({ unknown }) => unknown) || !columns.some(({ value }) => value.untyped)) return [item];
  return columns.map((column) => {
    const copy = structuredClone(item);
    for (const node of starsOf(descendants(copy))) replace(node, () => refTo(column, scope));
    const groups = (star.expr && patternOf(star)?.exec(column.name)) || [];
    const alias = item.alias?.replace(/\\(\d)/g, (_, group) => (group === "0" ? column.name : (groups[group] ?? "")));
    return { ...copy, alias: alias ?? column.name };
  });
}
