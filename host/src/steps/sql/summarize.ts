// `summarize` has `min` and `max` built in, where no conversion can be put around their argument.
import type { Operands } from "./operands.ts";
import type { Value } from "./scope.ts";
import { call, columnRef, numberLiteral, positionRef, type Syntax, select } from "./syntax.ts";

const ROWS = "summarized rows";
const SCALAR_SUBQUERY = { class: "SUBQUERY", type: "SUBQUERY", subquery_type: "SCALAR", comparison_type: "INVALID" };

/**
 * Gives the summary's columns of codes, such as `025`, their least and greatest by value, as written. As numbers they
 * would lose their spelling, and as text `9` would be above `100`. `codes` has each by its position in the query.
 */
export function orderCodes(summary: Syntax, codes: Map<number, Value>, operands: Operands): void {
  const fromRows = (item: Syntax): Syntax => ({
    ...select([item]),
    from_table: { type: "BASE_TABLE", table_name: ROWS, qualified_name: { path: [ROWS] } },
  });
  const extreme = (name: string): { key: string; value: Syntax } => {
    const case_checks = [...codes].map(([at, value]) => {
      const key = positionRef(at);
      operands.order({ value, node: () => key });
      const node = fromRows(call(`arg_${name}`, positionRef(at), key));
      return {
        when_expr: { class: "COMPARISON", type: "COMPARE_EQUAL", left: rowNumber(), right: numberLiteral(`${at + 1}`) },
        then_expr: { ...SCALAR_SUBQUERY, subquery: { node } },
      };
    });
    return { key: name, value: { class: "CASE", type: "CASE_EXPR", case_checks, else_expr: columnRef(name) } };
  };
  const star = { class: "STAR", type: "STAR" };
  operands.edit(summary, (old) => {
    const rows = { query_node: old.query as Syntax, materialized: "CTE_MATERIALIZE_ALWAYS" };
    const summarized = { ...select([star]), from_table: { ...old, query: fromRows(star) } };
    const node = select([{ ...star, replace_list: [extreme("min"), extreme("max")] }], summarized);
    return { type: "SUBQUERY", subquery: { node: { ...node, cte_map: { map: [{ key: ROWS, value: rows }] } } } };
  });
}

/** A summary has a row for each column, in order. Their names need not differ. */
function rowNumber(): Syntax {
  const frame = { start: "UNBOUNDED_PRECEDING", end: "CURRENT_ROW_RANGE", exclude_clause: "NO_OTHER" };
  const name = { function_name: "row_number", qualified_name: { path: ["row_number"] } };
  return { class: "WINDOW", type: "WINDOW_ROW_NUMBER", ...name, ...frame };
}
