// Text that a query makes from its inputs' text keeps their spelling, which DuckDB's own cast does not know.
import { commonSpelling, withPoint, writesPoint } from "../../step-api/spelling.ts";
import type { Value } from "./scope.ts";
import { type Spelled, spellingOf } from "./untyped.ts";

/** They give text, though DuckDB's catalog has other overloads for them. */
const GIVES_TEXT = /^(\|\||concat|regexp_extract|array_slice|string_agg|listagg|group_concat)$/;
const GIVES_TEXTS = /^(split|(str|string)_(split(_regex)?|to_array)|regexp_(split_to_array|extract_all))$/;
/** JSON has one spelling in every locale. */
const OF_JSON = /json|^->/;

export function spelledOf(values: Value[]): Spelled | undefined {
  const all = values.flatMap(({ untyped, spelled }) =>
    untyped ? { spelling: spellingOf(untyped.columns), columns: untyped.columns } : (spelled ?? []),
  );
  if (all.length === 0) return undefined;
  const columns = [...new Set(all.flatMap((each) => each.columns))];
  return { spelling: commonSpelling(all.map(({ spelling }) => spelling)), columns };
}

/** A function's result, with the spelling of its arguments if it is text. */
export function withSpelling(result: Value, name: string, args: Value[]): Value {
  const list = GIVES_TEXTS.test(name);
  const isText = result.kind === "text" || list || GIVES_TEXT.test(name);
  const spelled = isText && !result.untyped && !result.spelled && !OF_JSON.test(name) && spelledOf(args);
  if (!spelled) return result;
  const constants = args.map(({ literal }) => literal);
  if (writesPoint(name, constants)) spelled.spelling = withPoint(spelled.spelling);
  return { ...result, spelled, list: list || (result.kind !== "text" && !/agg|group/.test(name) && args[0].list) };
}
