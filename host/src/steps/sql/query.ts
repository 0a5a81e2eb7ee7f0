// Makes the text that DuckDB runs from the user's query and what is known of its inputs' values.
import type { FunctionSignature } from "../../contract/documents.ts";
import { usageError } from "../../support/errors.ts";
import { needsSignature, type Signature } from "./calls.ts";
import type { DatabaseSpec, Table } from "./messages.ts";
import { Rewriter } from "./rewrite.ts";
import { descendants, fold, type Syntax, select } from "./syntax.ts";
import { sqlType } from "./types.ts";

/** Runs a statement of the host's own, and gives its one column. */
type Ask = (text: string, values: Record<string, string>) => Promise<string[]>;

/** DuckDB's own functions, which are the same for every database of this thread. */
const builtIn = new Map<string, Signature[]>();

export async function parseQuery(query: string, ask: Ask): Promise<Syntax> {
  const [text] = await ask("select json_serialize_sql($query, skip_empty := true, skip_null := true)", { query });
  // An unknown position is a number that JavaScript would round.
  const parsed = JSON.parse(text, (key, value) => (key.startsWith("query_location") ? undefined : value));
  const { statements = [], error_type: kind, error_message: message } = parsed;
  if (statements.length === 1) return statements[0].node;
  const reason = kind === "parser" ? `${message}.` : "it must be one `select` statement.";
  throw usageError("bad-query", `the query cannot be run: ${reason}`, { property: "query" });
}

export async function rewriteQuery(
  { query, parameters, functions }: DatabaseSpec,
  tables: Table[],
  ask: Ask,
): Promise<{ text: string; rewriter: Rewriter }> {
  const root = await parseQuery(query, ask);
  const matters =
    tables.some(({ columns }) =>
      columns.some(({ untyped, spelling = {} }) => untyped || Object.keys(spelling).length > 0),
    ) || Object.keys(parameters).length > 0;
  const rewriter = new Rewriter(
    root,
    tables,
    parameters,
    matters ? await signaturesFor(root, functions, ask) : new Map(),
  );
  if (rewriter.operands.edits === 0) return { text: query, rewriter };
  const print = async (node: Syntax): Promise<string> =>
    (
      await ask("select json_deserialize_sql($tree)", {
        tree: JSON.stringify({ error: false, statements: [{ node }] }),
      })
    )[0];
  for (const { item, was } of rewriter.unnamed) item.alias = (await print(select([was]))).slice("SELECT ".length);
  return { text: await print(root), rewriter };
}

async function signaturesFor(
  root: Syntax,
  functions: FunctionSignature[],
  ask: Ask,
): Promise<Map<string, Signature[]>> {
  const own = functions.map(({ name, arguments: takes, returns }): [string, Signature[]] => [
    fold(name),
    [{ takes: takes.map((type) => sqlType(type).toUpperCase()), returns: sqlType(returns) }],
  ]);
  const missing = descendants(root)
    .map(({ function_name }) => fold(function_name))
    .filter((name) => name && needsSignature(name) && !builtIn.has(name) && !own.some(([each]) => each === name));
  if (missing.length > 0) {
    const rows = await ask(
      `select json_array(function_name, {takes: parameter_types, rest: varargs, returns: return_type})::varchar
       from duckdb_functions() where return_type is not null and list_contains($names::json::varchar[], function_name)`,
      { names: JSON.stringify(missing) },
    );
    for (const name of missing) builtIn.set(name, []);
    for (const [name, signature] of rows.map((row) => JSON.parse(row))) builtIn.get(name)?.push(signature);
  }
  return new Map([...builtIn, ...own]);
}
