// Which input columns can be read in a query's result columns. Whatever is computed from a column counts, unless it
// is known not to give the column away. Where a name cannot be resolved, it stands for all that it could mean.
import { LONGEST_HINT, type OutputField } from "../../step-api/columns.ts";
import type { NamedColumn } from "./lineage.ts";
import { descendants, fold, type Syntax } from "./syntax.ts";

interface Column {
  /** In lower case. Undefined for an expression without an alias. */
  name?: string;
  table?: string;
  copies: NamedColumn[];
  /** It stands for any number of columns, under any names. */
  open?: boolean;
}

interface Scope {
  columns: Column[];
  /** The named results so far. */
  aliases: Column[];
  tables: ReadonlyMap<string, Column[]>;
  outer?: Scope;
}

const words = (text: string): Set<string> => new Set(text.split(/\s+/));
const OPAQUE = words("count count_star hash md5 md5_number sha1 sha256");
const MEASURES = words(`length len strlen char_length character_length octet_length array_length strpos instr position
  levenshtein ascii typeof count_if countif approx_count_distinct row_number rank dense_rank percent_rank cume_dist ntile`);
const TESTS = words(`~~ !~~ ~~* !~~* ~~~ ^@ like_escape ilike_escape contains starts_with ends_with prefix suffix
  regexp_matches regexp_full_match list_contains json_valid json_exists isnan isfinite bool_and bool_or`);
/** Of a group, and not over a window, where each row keeps its own. */
const TOTALS = words("sum avg mean");
/** The place of the argument that counts characters. */
const CUTS: Record<string, number> = { left: 1, right: 1, substr: 2, substring: 2 };
const TEST_NODES = /^(COMPARE_|CONJUNCTION_|OPERATOR_(NOT|IS_NULL|IS_NOT_NULL)$)/;
/** The parts of an expression that only choose or order values. */
const CHOOSING = words("when_expr filter filter_expr partitions orders order_bys arg_orders lhs type_expr");

/** For each result column. */
export function copiesOf(root: Syntax, all: NamedColumn[], names: string[]): Pick<OutputField, "copies" | "reveals">[] {
  const tables = new Map<string, Column[]>();
  for (const column of all) {
    const table = column.input === "in" ? "input" : fold(column.input);
    if (!tables.has(table)) tables.set(table, []);
    tables.get(table)?.push({ name: fold(column.name), copies: [column] });
  }
  const results = query(root, { columns: [], aliases: [], tables });
  const byPlace = results.length === names.length && !results.some(({ open }) => open);
  const items = root.select_list ?? [];
  const oneEach = byPlace && items.length === names.length && items.every(({ type }) => type !== "STAR");
  return names.map((name, at) => {
    if (oneEach && OPAQUE.has(fold(items[at].function_name))) return { reveals: [] };
    if (byPlace) return { copies: results[at].copies };
    const same = named(results, fold(name));
    return { copies: copied(same.length > 0 ? same : results.filter((column) => column.name === undefined)) };
  });
}

function query(node: Syntax, outer: Scope): Column[] {
  const tables = new Map(outer.tables);
  const scope: Scope = { columns: [], aliases: [], tables, outer };
  for (const { key, value } of node.cte_map?.map ?? [])
    tables.set(fold(key), renamed(query(value.query_node, scope), value.aliases));
  if (node.type === "SET_OPERATION_NODE") {
    const branches = (node.children ?? []).map((child) => query(child, scope));
    return united(branches, node.setop_type === "UNION_BY_NAME");
  }
  if (node.type === "RECURSIVE_CTE_NODE") {
    // Any column of the first rows may come round into any other.
    const first = query(node.left ?? {}, scope);
    tables.set(fold(node.cte_name), [anyOf(first)]);
    return [anyOf([...first, ...query(node.right ?? {}, scope)])];
  }
  if (node.type !== "SELECT_NODE") return [everything(scope)];
  scope.columns = table(node.from_table ?? {}, { ...scope });
  return (node.select_list ?? []).flatMap((item) => {
    if (item.class === "STAR" && !item.alias && !item.expr) return star(item, scope);
    const open = descendants(item).some(
      ({ columns, function_name }) => columns === true || /^un(nest|list)$/.test(fold(function_name)),
    );
    const name = item.alias ?? item.column_names?.at(-1);
    const result = { name: name === undefined ? name : fold(name), copies: expression(item, scope), open };
    if (item.alias) scope.aliases.push(result);
    return [result];
  });
}

function united(branches: Column[][], byName: boolean): Column[] {
  const all = branches.flat();
  if (all.some(({ open, name }) => open || (byName && name === undefined))) return [anyOf(all)];
  if (byName)
    return [...new Set(all.map(({ name }) => name))].map((name) => ({
      name,
      copies: copied(all.filter((each) => each.name === name)),
    }));
  return branches[0].map(({ name }, at) => ({ name, copies: copied(branches.flatMap((each) => each[at] ?? [])) }));
}

function star(node: Syntax, scope: Scope): Column[] {
  const {
    relation_name: relation,
    exclude_list = [],
    qualified_exclude_list = [],
    replace_list = [],
    rename_list = [],
  } = node;
  const own = scope.columns.filter((column) => !relation || column.table === fold(relation));
  if (own.length === 0) return [{ copies: reference([fold(relation)], scope), open: true }];
  const isExcluded = ({ name, table }: Column): boolean =>
    exclude_list.some((each) => fold(each) === name) ||
    qualified_exclude_list.some((each) => fold(each.column) === name && fold(each.table) === table);
  return own.flatMap((column): Column[] => {
    if (column.open) return [{ copies: [...column.copies, ...within(replace_list, scope)], open: true }];
    if (isExcluded(column)) return [];
    const replacement = replace_list.find(({ key }) => fold(key) === column.name)?.value;
    const name = rename_list.find(({ key }) => fold(key.column) === column.name)?.value;
    return [
      { name: name ? fold(name) : column.name, copies: replacement ? expression(replacement, scope) : column.copies },
    ];
  });
}

function table(node: Syntax, scope: Scope): Column[] {
  if (node.type === "EMPTY") return [];
  const columns = renamed(relation(node, scope), node.column_name_alias);
  const name = node.alias ?? node.table_name;
  return name ? columns.map((column) => ({ ...column, table: fold(name) })) : columns;
}

function relation(node: Syntax, scope: Scope): Column[] {
  switch (node.type) {
    case "BASE_TABLE":
      return scope.tables.get(fold(node.table_name)) ?? [everything(scope)];
    case "SUBQUERY":
      return query(node.subquery?.node ?? {}, scope);
    case "JOIN": {
      const left = table(node.left ?? {}, scope);
      // The right side may be lateral.
      const both = [...left, ...table(node.right ?? {}, { ...scope, columns: left, outer: scope })];
      if (node.join_type === "SEMI" || node.join_type === "ANTI") return left;
      if (node.ref_type !== "NATURAL" && !node.using_columns) return both;
      // `*` has a shared column once, so places no longer hold.
      return [...both, { copies: [], open: true }];
    }
    case "PIVOT":
      return [anyOf(table(node.source ?? {}, scope))];
    case "EXPRESSION_LIST":
      return [{ copies: within(node.values, scope), open: true }];
    case "TABLE_FUNCTION":
      if (!/^query/.test(fold(node.function?.function_name)))
        return [{ copies: within(node.function, scope), open: true }];
  }
  return [everything(scope)];
}

function renamed(columns: Column[], names: string[] = []): Column[] {
  if (names.length > 0 && columns.some(({ open }) => open)) return [anyOf(columns)];
  return columns.map((column, at) => (at < names.length ? { ...column, name: fold(names[at]) } : column));
}

function expression(node: Syntax, scope: Scope): NamedColumn[] {
  if (hidesArguments(node)) return [];
  if (node.column_names) return reference(node.column_names.map(fold), scope);
  if (node.class === "STAR") return [...copied(star(node, scope)), ...within(node.expr, scope)];
  if (node.class === "POSITIONAL_REFERENCE") return copied(scope.columns);
  if (node.class === "SUBQUERY")
    return node.subquery_type === "SCALAR" ? copied(query(node.subquery?.node ?? {}, scope)) : [];
  // In `card.upper()` the column is a part of the function's name, and `->` on JSON is parsed as a lambda.
  const chained = node.function_name ? (node.qualified_name?.path ?? []).slice(0, -1) : [];
  const subject = chained.length > 0 ? reference(chained.map(fold), scope) : within(node.lhs, scope);
  return [...new Set([...subject, ...partsOf(node, scope)])];
}

/** What the outermost expressions in a part of the tree copy. */
function within(part: unknown, scope: Scope): NamedColumn[] {
  if (typeof part !== "object" || part === null) return [];
  return "class" in part ? expression(part as Syntax, scope) : partsOf(part, scope);
}

function partsOf(part: object, scope: Scope): NamedColumn[] {
  return Object.entries(part).flatMap(([key, value]) => (CHOOSING.has(key) ? [] : within(value, scope)));
}

function hidesArguments(node: Syntax): boolean {
  const name = fold(node.function_name);
  if (TEST_NODES.test(node.type ?? "") || OPAQUE.has(name) || MEASURES.has(name) || TESTS.has(name)) return true;
  if (TOTALS.has(name)) return node.class !== "WINDOW";
  const count = node.arguments?.[CUTS[name]]?.expression.literal;
  return count?.kind === "INTEGER" && Number(count.text) >= 0 && Number(count.text) <= LONGEST_HINT;
}

/** `a.b` is a table's column or a struct's field, and `a` alone may be a table's whole row. */
function reference(names: string[], scope: Scope | undefined): NamedColumn[] {
  if (!scope) return [];
  const [first, second] = names;
  const row = scope.columns.filter((column) => column.table === first);
  if (second !== undefined && row.length > 0) return copied(orUnnamed(row, second));
  const same = named(scope.columns, first);
  if (same.some(({ open }) => !open)) return copied(same);
  const others = [...same, ...row, ...scope.aliases.filter(({ name }) => name === first)];
  if (others.some(({ open }) => !open)) return copied(others);
  // What is left may be a schema's name before a table's, or the name that DuckDB gives an expression.
  const unnamed = /^\w+$/.test(first) ? [] : scope.columns.filter(({ name }) => name === undefined);
  const qualified = names.length > 1 ? reference(names.slice(1), scope) : [];
  return [...copied([...others, ...unnamed]), ...qualified, ...reference(names, scope.outer)];
}

function orUnnamed(columns: Column[], name: string): Column[] {
  const same = named(columns, name);
  return same.length > 0 ? same : columns;
}

/** The columns that may have a name. DuckDB numbers one that comes twice. */
function named(columns: Column[], name: string): Column[] {
  const exact = columns.filter((column) => column.name === name && !column.open);
  if (exact.length > 0) return exact;
  const bare = name.replace(/([_:]\d+)+$/, "");
  return columns.filter(
    (column) => column.open || column.name === bare || (column.name === undefined && /\W/.test(name)),
  );
}

function everything({ tables }: Scope): Column {
  return anyOf([...tables.values()].flat());
}

function anyOf(columns: Column[]): Column {
  return { copies: copied(columns), open: true };
}

function copied(columns: Column[]): NamedColumn[] {
  return [...new Set(columns.flatMap(({ copies }) => copies))];
}
