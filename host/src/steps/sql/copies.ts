// Which input columns can be read in a query's result columns, by the names in DuckDB's syntax tree.
import type { OutputField } from "../../step-api/columns.ts";
import type { NamedColumn } from "./lineage.ts";
import { descendants, fold, groupBy, type Syntax } from "./syntax.ts";

/** Their result has their arguments in it. */
const COPYING = new Set(
  `|| concat concat_ws format printf trim ltrim rtrim lower upper lcase ucase reverse lpad rpad replace ifnull nullif
  min max first last any_value arg_min arg_max string_agg list array_agg list_value struct_pack row to_json json_object
  hex base64 encode lag lead`.split(/\s+/),
);
const OPAQUE = /^(count|count_star|hash|md5|sha1|sha256)$/;

/** For each result column. Where the syntax does not say, it copies nothing and may reveal all it is made from. */
export function copiesOf(root: Syntax, all: NamedColumn[], names: string[]): Pick<OutputField, "copies" | "reveals">[] {
  const nodes = descendants(root);
  const columns = groupBy(all, ({ name }) => name);
  const aliased = groupBy(nodes, (node) => (node.class ? node.alias : undefined));

  const ofName = (name: string, path: Syntax[]): NamedColumn[] => {
    const expressions = aliased.get(fold(name))?.filter((node) => !path.includes(node)) ?? [];
    if (expressions.length === 0) return columns.get(fold(name)) ?? [];
    return expressions.flatMap((node) => ofExpression(node, path));
  };
  const known = new Map<Syntax, NamedColumn[]>();
  const ofExpression = (node: Syntax, path: Syntax[]): NamedColumn[] => {
    const inner = [...path, node];
    const copied =
      known.get(node) ??
      (node.column_names
        ? node.column_names.flatMap((name) => ofName(name, inner))
        : operandsIn(node).flatMap((operand) => ofExpression(operand, inner)));
    known.set(node, [...new Set(copied)]);
    return known.get(node) as NamedColumn[];
  };

  const items = root.select_list ?? [];
  const oneEach = items.length === names.length && items.every(({ type }) => type !== "STAR");
  return names.map((name, at) => {
    if (!oneEach) return { copies: ofName(name, []) };
    return OPAQUE.test(fold(items[at].function_name)) ? { reveals: [] } : { copies: ofExpression(items[at], []) };
  });
}

/** The operands whose values are in the expression's. */
function operandsIn(node: Syntax): Syntax[] {
  const passes = node.function_name
    ? COPYING.has(fold(node.function_name))
    : ["CASE", "CAST", "COLLATE"].includes(node.class ?? "") || node.type === "OPERATOR_COALESCE";
  return passes ? expressionsIn(Object.values(node)) : [];
}

/** The outermost expressions in a part of the tree, but for the conditions of a `case`. */
function expressionsIn(part: unknown): Syntax[] {
  if (typeof part !== "object" || part === null) return [];
  if ("class" in part) return [part as Syntax];
  return Object.entries(part).flatMap(([key, value]) => (key === "when_expr" ? [] : expressionsIn(value)));
}
