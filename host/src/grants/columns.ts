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
  if (!grant.columns) return false;
  const { name, aliases, tags } = column;
  if (aliases.length <= 1) return isDenied(grant, column);
  // The columns that a step makes from a whole table share one long list.
  const verdicts = deniedAliases.get(grant) ?? new WeakMap<string[], boolean>();
  deniedAliases.set(grant, verdicts);
  if (!verdicts.has(aliases)) verdicts.set(aliases, isDenied(grant, { name: aliases[0], aliases, tags: [] }));
  return verdicts.get(aliases) === true || isDenied(grant, { name, aliases: aliases.slice(0, 2), tags });
}

const deniedAliases = new WeakMap<Grant, WeakMap<string[], boolean>>();

function isDenied(grant: Grant, column: ColumnFacts): boolean {
  return denyingRules(grant, column).length > 0 || namesNotAllowed(grant, column).length > 0;
}

/** Whether the grant lists the columns that these very bytes may see. */
export function allowsColumns(grant: Grant): boolean {
  return grant.columns?.allow !== undefined && !grant.stale;
}

/** For a hidden or tagged column that a plugin reads though the pipeline does not name it. */
export function unnamedColumnProblem(
  grant: Grant,
  column: string,
  seen: readonly Pick<ColumnFacts, "name" | "aliases">[],
): Problem {
  const aliases = [...new Set(seen.map((field) => field.aliases))].flat();
  const names = [...new Set([...seen.map(({ name }) => name), ...aliases])];
  const allow = `    columns: { allow: [${names.map(scalar).join(", ")}] }`;
  return {
    code: "column-denied",
    category: "grant",
    message: `Plugin "${grant.use}" would see the column "${column}", which is hidden or tagged, and this step's properties do not name it. Name it there, hide it first, or \`deny\` it to the plugin. To allow it, put these lines in ${fileName(grant)}:`,
    detail: ["plugins:", `  ${scalar(grant.use)}:`, `    digest: ${scalar(grant.digest)}`, allow].join("\n"),
  };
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
  const aliases = [...new Set(columns.map((column) => column.aliases))].flat();
  const tags = [...new Set(columns.flatMap((column) => column.tags))];
  const names = [...new Set([...columns.map(({ name }) => name), ...aliases])];
  const known = [...names, ...tags.map((tag) => `tag:${tag}`)];
  return [...deny, ...allow]
    .filter((rule) => !names.some((name) => touches(rule, { name, aliases: [], tags })))
    .map((rule) => ({
      code: "column-rule-unmatched",
      category: "usage",
      message: `The rule "${rule}" in the grant of "${grant.use}" matches no column. ${suggest(rule, known)}`,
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
