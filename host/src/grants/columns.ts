import type { Problem } from "../support/errors.ts";
import { suggest } from "../support/nearest.ts";
import type { Grant } from "./grant.ts";
import { fileName, scalar } from "./lines.ts";

export interface ColumnFacts {
  name: string;
  /** Every name that it had or was made from. */
  aliases: string[];
  tags: string[];
}

export function deniesColumn(grant: Grant, column: ColumnFacts): boolean {
  return denyingRules(grant, column).length > 0 || namesNotAllowed(grant, column).length > 0;
}

/** For a column that the plugin needs and `deniesColumn` keeps from it. */
export function deniedColumnProblem(grant: Grant, column: ColumnFacts): Problem {
  const denying = denyingRules(grant, column);
  const lacking = namesNotAllowed(grant, column);
  const { allow = [], deny = [] } = grant.columns ?? {};
  const list = (rules: string[]): string => `[${rules.map(scalar).join(", ")}]`;
  const lines = ["plugins:", `  ${scalar(grant.use)}:`, "    columns:"];
  if (denying.length > 0) lines.push(`      deny: ${list(deny.filter((rule) => !denying.includes(rule)))}`);
  if (lacking.length > 0) lines.push(`      allow: ${list([...allow, ...lacking])}`);
  const why = denying.length > 0 ? `the rule "${denying[0]}" denies` : "its grant does not allow";
  return {
    code: "column-denied",
    category: "grant",
    message: `Plugin "${grant.use}" would see the column "${column.name}", which ${why}. Leave the column out, or change these lines of ${fileName(grant)}:`,
    detail: lines.join("\n"),
  };
}

/** A rule that matches nothing is most likely a typo, and would protect nothing. */
export function unmatchedColumnRules(grant: Grant, columns: readonly ColumnFacts[]): Problem[] {
  if (!grant.columns) return [];
  const { allow = [], deny, place } = grant.columns;
  const known = new Set(columns.flatMap((column) => [...namesOf(column), ...column.tags.map((tag) => `tag:${tag}`)]));
  return [...deny, ...allow]
    .filter((rule) => !columns.some((column) => touches(rule, column)))
    .map((rule) => ({
      code: "column-rule-unmatched",
      category: "usage",
      message: `The rule "${rule}" in the grant of "${grant.use}" matches no column. ${suggest(rule, [...known])}`,
      ...place,
    }));
}

function denyingRules(grant: Grant, column: ColumnFacts): string[] {
  return grant.columns?.deny.filter((rule) => touches(rule, column)) ?? [];
}

/** A column is allowed only if all that it came from is. A tag may have come from one part alone, so it is not enough then. */
function namesNotAllowed(grant: Grant, column: ColumnFacts): string[] {
  const allow = grant.columns?.allow;
  if (!allow) return [];
  const names = namesOf(column);
  if (names.length === 1 && allow.some((rule) => namesTag(rule, column))) return [];
  return names.filter((name) => !allow.some((rule) => !isTagRule(rule) && contains(rule, name)));
}

/** A struct and its fields hold each other's values, so a rule on either touches both. */
function touches(rule: string, column: ColumnFacts): boolean {
  if (isTagRule(rule)) return namesTag(rule, column);
  return namesOf(column).some((name) => contains(rule, name) || contains(name, rule));
}

function contains(outer: string, inner: string): boolean {
  return `${fold(inner)}.`.startsWith(`${fold(outer)}.`);
}

function isTagRule(rule: string): boolean {
  return fold(rule).startsWith("tag:");
}

function namesTag(rule: string, column: ColumnFacts): boolean {
  return isTagRule(rule) && column.tags.some((tag) => fold(tag) === fold(rule.slice(rule.indexOf(":") + 1)));
}

function namesOf(column: ColumnFacts): string[] {
  return [...new Set([column.name, ...column.aliases])];
}

function fold(name: string): string {
  return name.trim().normalize("NFC").toLowerCase();
}
