// Follows untyped text through a query's tables, subqueries and aliases, and converts it only where its value is
// needed. Everywhere else, the query sees it as it was written.
import { usageError } from "../../support/errors.ts";
import type { Signature } from "./calls.ts";
import { Expressions } from "./expressions.ts";
import type { Table, TableColumn } from "./messages.ts";
import { type Operand, Operands, united } from "./operands.ts";
import {
  findColumn,
  kindOfType,
  named,
  patternOf,
  type Scope,
  type ScopeColumn,
  starColumns,
  UNKNOWN_COLUMNS,
  type Value,
} from "./scope.ts";
import { spelledOf } from "./spelled.ts";
import { orderCodes } from "./summarize.ts";
import {
  call,
  columnRef,
  descendants,
  fold,
  numberLiteral,
  positionRef,
  replace,
  type Syntax,
  select,
} from "./syntax.ts";

/** A result column, with an expression that gives it in its query's `order by`. */
type Result = ScopeColumn & { expression?: Syntax };

/** The aggregates that an untyped result may have in it. */
const AGGREGATE = /^(min|max|arg|first|last|any_value|arbitrary|mode|count|sum|avg|list$|array_agg|median|quantile)/;

export class Rewriter {
  readonly operands = new Operands();
  /** Changed results that have no alias, and what they were, which DuckDB would have named them after. */
  readonly unnamed: { item: Syntax; was: Syntax }[] = [];
  /** The query's result. */
  readonly columns: ScopeColumn[];
  private readonly expressions: Expressions;

  /** Changes `root` in place. */
  constructor(
    root: Syntax,
    tables: Table[],
    parameters: Record<string, string>,
    signatures: ReadonlyMap<string, Signature[]>,
  ) {
    this.expressions = new Expressions(this.operands, parameters, signatures, (node, scope) =>
      this.outputs(node, this.query(node, scope)),
    );
    const inputs = tables.map(({ name, columns }): [string, ScopeColumn[]] => [
      fold(name),
      columns.map((column) => ({
        name: column.sqlName,
        given: column.sqlName === column.name ? undefined : column.name,
        value: inputValue(column),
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
    this.expressions.inside([node.where_clause, node.group_expressions, node.qualify], scope);
    // `having` means the alias unless the column is grouped by.
    const grouped = descendants(node.group_expressions).map(({ column_names }) => fold(column_names?.at(-1)));
    const preferred = scope.aliases.filter(({ name }) => !grouped.includes(fold(name)));
    this.expressions.inside([node.having], { ...scope, preferred });
    this.modifiers(node, results, scope);
    return results.map(({ name, given, value, unknown }) => ({ name, given, value, unknown }));
  }

  private item(item: Syntax, scope: Scope): Result {
    const { edits } = this.operands;
    const was = item.alias ? undefined : structuredClone(item);
    const column = item.column_names && !item.alias ? findColumn(scope, item.column_names) : undefined;
    const value = settledValue(this.expressions.visit(item, scope));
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
        return [
          fold(entry.key),
          { expression: entry.value, value: settledValue(this.expressions.visit(entry.value, scope)) },
        ];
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
        this.expressions.inside(modifier, scope);
        continue;
      }
      const [first] = modifier.orders;
      const isAll = first.expression.class === "STAR" && !first.expression.expr;
      if (isAll && !results.some(({ unknown }) => unknown))
        modifier.orders = results.map((_, at) => ({ ...first, expression: numberLiteral(String(at + 1)) }));
      for (const order of modifier.orders) {
        const result = resultMeant(order.expression, results);
        if (!result?.expression) {
          this.expressions.key(order.expression, scope);
          continue;
        }
        if (result.given) this.operands.edit(order.expression, () => columnRef(result.name));
        const key = (): Syntax => {
          const copy = { ...structuredClone(result.expression), alias: undefined };
          const aggregates = (each: Syntax): boolean =>
            each.class === "WINDOW" || AGGREGATE.test(fold(each.function_name));
          // `group by all` cannot be ordered by an expression of a grouped column.
          const isGrouped = node.aggregate_handling === "FORCE_AGGREGATES" && !descendants(copy).some(aggregates);
          order.expression = isGrouped ? call("any_value", copy) : copy;
          return order.expression;
        };
        this.operands.order({ value: result.value, node: key });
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
        const rows = (node.values ?? []).map((row) => row.map((each) => this.expressions.operand(each, scope)));
        return rows[0].map((_, at) => ({
          name: `col${at}`,
          value: this.operands.unite(rows.flatMap((row) => row[at] ?? [])),
        }));
      }
      case "TABLE_FUNCTION": {
        const name = fold(node.function?.function_name);
        const value = this.expressions.visit(node.function ?? {}, scope);
        if (name === "unnest") return [{ name, value }];
        if (name !== "range" && name !== "generate_series") return UNKNOWN_COLUMNS;
        // A series of times has three arguments, and the last is an interval.
        const step = node.function?.arguments?.[2]?.expression;
        const kind = step ? this.expressions.visit(structuredClone(step), scope).kind : "number";
        return [{ name, value: { kind: kind === "interval" ? "moment" : kind } }];
      }
      case "PIVOT":
        return this.pivot(node, scope);
      case "SHOW_REF":
        if (node.query) this.show(node, node.query, scope);
        return UNKNOWN_COLUMNS;
      default:
        return UNKNOWN_COLUMNS;
    }
  }

  /** `describe` and `summarize` see untyped text as the values that it holds, but for codes. */
  private show(node: Syntax, query: Syntax, scope: Scope): void {
    const columns = this.query(query, scope);
    const isSummary = node.show_type === "SUMMARY";
    if (isSummary && columns.some(({ unknown }) => unknown)) this.expressions.refuseOrder(columns, "this `summarize`");
    const codes = new Map<number, Value>();
    for (const [at, output] of this.outputs(query, columns).entries()) {
      const family = this.operands.family(output.value, true);
      if (!this.operands.keepsSpelling(output.value)) this.operands.convert(output, family);
      else if (family && !output.value.list) codes.set(at, output.value);
    }
    if (isSummary && codes.size > 0) orderCodes(node, codes, this.operands);
  }

  private join(node: Syntax, scope: Scope): ScopeColumn[] {
    const left = this.table(node.left ?? {}, scope);
    // The right side may be lateral.
    const right = this.table(node.right ?? {}, { ...scope, columns: left, outer: scope });
    this.expressions.inside([node.condition], { ...scope, columns: [...left, ...right] });
    const names = node.ref_type === "NATURAL" ? right.map(({ name }) => name) : (node.using_columns ?? []);
    const twinOf = ({ name, hidden }: ScopeColumn, others: ScopeColumn[]): ScopeColumn | undefined =>
      !hidden && names.map(fold).includes(fold(name))
        ? others.find((other) => !other.hidden && fold(other.name) === fold(name))
        : undefined;
    for (const column of left) {
      const twin = twinOf(column, right);
      if (!twin) continue;
      const sides = [this.joined(node.left ?? {}, column), this.joined(node.right ?? {}, twin)];
      const before = [column.value, twin.value];
      const ordered = node.ref_type === "ASOF" && fold(column.name) === fold(names.at(-1));
      if (ordered && node.left?.type === "JOIN") this.expressions.refuseOrder([column], "`asof` with `using`");
      this.operands.compare(sides, ordered);
      for (const [at, table] of [node.left, node.right].entries()) {
        const { kind, converted } = sides[at].value;
        if (!before[at].untyped || !converted) continue;
        if (table?.type !== "JOIN") [column, twin][at].value = sides[at].value;
        else if (!this.operands.castsExactly(before[at], kind)) throw inexactUsing(column.name);
      }
    }
    if (node.join_type === "SEMI" || node.join_type === "ANTI") return left;
    const merged = left.flatMap((column) => {
      const twin = twinOf(column, right);
      if (!twin) return [column];
      const both = [column.value, twin.value];
      // Text that was left to DuckDB's cast is still text, and the column is that of the side whose rows are kept.
      const kept = node.join_type === "RIGHT" ? twin.value : column.value;
      const isCast = both.some(({ kind }) => kind !== "text" && kind) && both.some(({ untyped }) => untyped);
      const value = both.every(({ untyped }) => untyped)
        ? { untyped: united(both) }
        : isCast
          ? kept
          : { kind: column.value.kind ?? twin.value.kind, spelled: spelledOf(both) };
      return [
        { ...column, table: undefined, value },
        { ...column, hidden: true },
      ];
    });
    return [...merged, ...right.map((column) => (twinOf(column, left) ? { ...column, hidden: true } : column))];
  }

  /**
   * A column of `using` as an operand. To change it puts a `select` around its table. Around a join, that would hide
   * the names of its tables, so there the change goes nowhere.
   */
  private joined(table: Syntax, { name, value }: ScopeColumn): Operand {
    const node = (): Syntax => {
      const item = columnRef(name);
      if (table.type === "JOIN") return item;
      const star = { class: "STAR", type: "STAR", replace_list: [{ key: name, value: item }] };
      const alias = table.alias ?? table.table_name;
      replace(table, (old) => ({
        ...{ type: "SUBQUERY", alias },
        subquery: { node: { ...select([star]), from_table: { ...old, alias } } },
      }));
      return item;
    };
    return { value, node };
  }

  private pivot(node: Syntax, scope: Scope): ScopeColumn[] {
    const within = { ...scope, columns: this.table(node.source ?? {}, scope) };
    for (const aggregate of node.aggregates ?? []) {
      // With several, DuckDB names the columns after them.
      if (node.aggregates?.length === 1) this.expressions.visit(aggregate, within);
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
}

function inexactUsing(name: string): Error {
  const message = `"${name}" has no type, and after another join, \`using\` could round or misread it to match. Join with \`on\`, or give it a type with \`types\` where it is read.`;
  return usageError("bad-query", message, { property: "query" });
}

function inputValue(column: TableColumn): Value {
  const { untyped, type, spelling = {} } = column;
  if (untyped) return { untyped: { columns: [column], texts: [] } };
  const spelled = { spelling, columns: [column] };
  if (type.kind === "list" && type.item.kind === "text") return { list: true, spelled };
  return type.kind === "text" ? { kind: "text", spelled } : { kind: kindOfType(type) };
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
