// DuckDB's syntax tree, as `json_serialize_sql` gives it and `json_deserialize_sql` takes it.

/** The parts of a node that matter here. */
export interface Syntax {
  class?: string;
  type?: string;
  alias?: string;

  // Expressions
  column_names?: string[];
  index?: number;
  literal?: { kind: string; text?: string };
  identifier?: string;
  function_name?: string;
  schema?: string;
  qualified_name?: { path?: string[] };
  arguments?: { name?: string; expression: Syntax }[];
  child?: Syntax;
  children?: Syntax[];
  left?: Syntax;
  right?: Syntax;
  input?: Syntax;
  lower?: Syntax;
  upper?: Syntax;
  case_checks?: { when_expr: Syntax; then_expr: Syntax }[];
  else_expr?: Syntax;
  try_cast?: boolean;
  type_expr?: Syntax;
  type_name?: string;
  subquery?: { node: Syntax };
  subquery_type?: string;
  comparison_type?: string;
  orders?: { expression: Syntax }[];
  order_bys?: Syntax;
  lhs?: Syntax;
  expr?: Syntax;
  syntax_type?: string;

  // `*` and `columns(…)`
  columns?: boolean;
  relation_name?: string;
  exclude_list?: string[];
  qualified_exclude_list?: { table?: string; column: string }[];
  replace_list?: { key: string; value: Syntax }[];
  rename_list?: { key: { column: string }; value: string }[];

  // Tables
  table_name?: string;
  column_name_alias?: string[];
  join_type?: string;
  ref_type?: string;
  using_columns?: string[];
  condition?: Syntax;
  function?: Syntax;
  source?: Syntax;
  aggregates?: Syntax[];
  pivots?: { entries?: { star_expr?: Syntax }[] }[];
  unpivot_names?: string[];
  query?: Syntax;
  show_type?: string;
  values?: Syntax[][];

  // Queries
  cte_map?: { map?: { key: string; value: { aliases?: string[]; query_node: Syntax } }[] };
  cte_name?: string;
  aliases?: string[];
  select_list?: Syntax[];
  from_table?: Syntax;
  where_clause?: Syntax;
  group_expressions?: Syntax[];
  having?: Syntax;
  qualify?: Syntax;
  modifiers?: Syntax[];
  setop_type?: string;
  aggregate_handling?: string;
}

export function descendants(value: unknown, found: Syntax[] = []): Syntax[] {
  if (typeof value !== "object" || value === null) return found;
  if (!Array.isArray(value)) found.push(value);
  for (const each of Object.values(value)) descendants(each, found);
  return found;
}

/** DuckDB's names have no letter case. */
export function fold(name = ""): string {
  return name.toLowerCase();
}

/** Changes a node in place, into what `make` builds around its old content. It keeps its alias. */
export function replace(node: Syntax, make: (old: Syntax) => Syntax): void {
  const { alias, ...old } = node;
  for (const key of Object.keys(old)) delete node[key as keyof Syntax];
  Object.assign(node, make(old), alias && { alias });
}

export function columnRef(...names: string[]): Syntax {
  return { class: "COLUMN_REF", type: "COLUMN_REF", column_names: names };
}

/** `#1`, for 0. */
export function positionRef(at: number): Syntax {
  return { class: "POSITIONAL_REFERENCE", type: "POSITIONAL_REFERENCE", index: at + 1 };
}

export function numberLiteral(text: string): Syntax {
  const kind = /[.e]/i.test(text) ? "NUMERIC" : "INTEGER";
  return { class: "CONSTANT", type: "VALUE_CONSTANT", literal: { kind, text } };
}

export function call(name: string, ...args: Syntax[]): Syntax {
  return {
    ...{ class: "FUNCTION", type: "FUNCTION", function_name: name, qualified_name: { path: [name] } },
    order_bys: { type: "ORDER_MODIFIER" },
    arguments: args.map((expression) => ({ expression })),
  };
}

/** `type` is a name with any numbers after it, as in `decimal(18,2)`. */
export function cast(child: Syntax, type: string): Syntax {
  const [name, ...numbers] = type.match(/\w+/g) as string[];
  const named = { type_name: name, qualified_name: { path: [name] }, children: numbers.map(numberLiteral) };
  return { class: "CAST", type: "OPERATOR_CAST", child, type_expr: { class: "TYPE", type: "TYPE", ...named } };
}

/** The list with `change` applied to each item. */
export function transformed(list: Syntax, change: (item: Syntax) => Syntax): Syntax {
  const parts = { lhs: columnRef("an item"), expr: change(columnRef("an item")), syntax_type: "LAMBDA_KEYWORD" };
  return call("list_transform", list, { class: "LAMBDA", type: "LAMBDA", ...parts });
}

export function select(items: Syntax[], from?: Syntax): Syntax {
  const table = from ? { type: "SUBQUERY", subquery: { node: from } } : { type: "EMPTY" };
  return {
    type: "SELECT_NODE",
    cte_map: {},
    select_list: items,
    from_table: table,
    aggregate_handling: "STANDARD_HANDLING",
  };
}

/** By name in lower case. */
export function groupBy<Item>(items: Item[], nameOf: (item: Item) => string | undefined): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const name = fold(nameOf(item));
    if (name && !groups.get(name)?.push(item)) groups.set(name, [item]);
  }
  return groups;
}
