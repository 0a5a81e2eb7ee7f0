// The names that an expression can use, and what is known of their values.

import type { Family } from "../../batch/convert/infer.ts";
import type { Type } from "../../batch/types.ts";
import { usageError } from "../../support/errors.ts";
import { fold, type Syntax } from "./syntax.ts";
import type { Origin, Spelled } from "./untyped.ts";

export type Kind = Family | "text" | "interval";

/** What is known of an expression before DuckDB binds it. All may be absent. */
export interface Value {
  kind?: Kind;
  untyped?: Origin;
  /** It is text that was declared as such or made from other text. */
  spelled?: Spelled;
  /** It is a list of such values. */
  list?: boolean;
  /** It is a struct that the query made. */
  fields?: ReadonlyMap<string, Value>;
  /** A string or a parameter, which takes the type that its place needs. */
  literal?: string;
  isNull?: boolean;
  /** A number that was computed from untyped text, so whether it is an integer depends on other rows. */
  converted?: boolean;
}

export interface ScopeColumn {
  /** As DuckDB knows it. */
  name: string;
  /** As the input has it, where that differs from another of its columns only in letter case. */
  given?: string;
  table?: string;
  value: Value;
  /** Only `table.name` and `table.*` reach it, as for the sides of `using`. */
  hidden?: boolean;
  /** It stands for any number of columns that are not known here. */
  unknown?: boolean;
}

export interface Scope {
  columns: ScopeColumn[];
  /** The named results so far. Columns come first. */
  aliases: ScopeColumn[];
  /** Those of them that come before columns. */
  preferred?: ScopeColumn[];
  tables: ReadonlyMap<string, ScopeColumn[]>;
  outer?: Scope;
}

export const UNKNOWN_COLUMNS: ScopeColumn[] = [{ name: "", value: {}, unknown: true }];

export function findColumn(scope: Scope | undefined, names: string[]): ScopeColumn | undefined {
  if (!scope) return undefined;
  const [name, table] = names.toReversed();
  const candidates = table
    ? scope.columns.filter((column) => fold(column.table) === fold(table))
    : scope.columns.filter(({ hidden }) => !hidden);
  return named(candidates, name) ?? (table ? undefined : named(scope.aliases, name)) ?? findColumn(scope.outer, names);
}

export function named(columns: ScopeColumn[], name: string): ScopeColumn | undefined {
  const alike = columns.filter((column) => fold(column.given ?? column.name) === fold(name));
  if (!alike.some(({ given }) => given)) return alike[0];
  const exact = alike.find((column) => (column.given ?? column.name) === name);
  if (exact) return exact;
  const choices = alike.map((column) => `"${column.given ?? column.name}"`).join(" or ");
  throw usageError("bad-query", `"${name}" could be ${choices}. Spell it as the input does.`, { property: "query" });
}

/** The columns that a `*` or `columns('pattern')` stands for, before `replace` and `rename`. */
export function starColumns(star: Syntax, { columns }: Scope): ScopeColumn[] {
  const { relation_name: table, exclude_list = [], qualified_exclude_list = [], expr } = star;
  const all = columns.filter((column) => (table ? fold(column.table) === fold(table) : !column.hidden));
  if (all.length === 0 || (expr && expr.literal?.kind !== "STRING")) return UNKNOWN_COLUMNS;
  const excluded = [
    ...exclude_list.flatMap((name) => all.filter((column) => fold(column.name) === fold(named(all, name)?.name))),
    ...qualified_exclude_list.map(({ table, column }) =>
      named(
        all.filter((each) => fold(each.table) === fold(table)),
        column,
      ),
    ),
  ];
  const pattern = patternOf(star);
  if (!pattern) return UNKNOWN_COLUMNS;
  return all.filter((column) => !excluded.includes(column) && (column.unknown || pattern.test(column.name)));
}

/** Undefined for a pattern in syntax that only DuckDB has. */
export function patternOf({ expr }: Syntax): RegExp | undefined {
  try {
    return new RegExp(expr?.literal?.text ?? "", "u");
  } catch {
    return undefined;
  }
}

export function kindOfType({ kind }: Type): Kind | undefined {
  if (kind === "text" || kind === "bool" || kind === "time") return kind;
  if (kind === "date" || kind === "timestamp") return "moment";
  return /^(int|float|decimal)/.test(kind) ? "number" : undefined;
}

export function kindOfSqlType(name = ""): Kind | undefined {
  if (/^(varchar|text|string|char|bpchar)$/i.test(name)) return "text";
  if (/^(date|datetime|timestamp[\w ]*)$/i.test(name)) return "moment";
  if (/^time(_ns)?$/i.test(name)) return "time";
  if (/^bool(ean)?$/i.test(name)) return "bool";
  if (/^interval$/i.test(name)) return "interval";
  return /^(u?(tiny|small|big|huge)?int(eger|\d*)|decimal[\d(, )]*|numeric|double|float\d?|real|bignum)$/i.test(name)
    ? "number"
    : undefined;
}
