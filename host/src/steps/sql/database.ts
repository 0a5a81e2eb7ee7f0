import type { Connection, Database as Handle, LogicalType, PreparedStatement, Result } from "@duckdb/node-bindings";
import { packBatch, unpackBatch } from "../../batch/codec.ts";
import { batchBytes, concatBatches } from "../../batch/select.ts";
import { textsOf } from "../../batch/texts.ts";
import type { BatchData, Field, Type } from "../../batch/types.ts";
import { runError, SluicewayError, usageError } from "../../support/errors.ts";
import { duckdb } from "./bindings.ts";
import { type SqlFunction, sqlFunction } from "./functions.ts";
import { Loader } from "./loader.ts";
import type { DatabaseSpec, Requests, ResultField, Table } from "./messages.ts";
import { parseQuery, rewriteQuery } from "./query.ts";
import { readVector } from "./read-vector.ts";
import { readerFunction, Unreadable } from "./readers.ts";
import type { Syntax } from "./syntax.ts";
import { nearestType, quote, sqlType } from "./types.ts";
import { writeVector } from "./write-vector.ts";

const HALT_POLL = 50;
const FETCH_BYTES = 2 ** 20;
/** Kinds of error that are about the query or the machine, and quote no data. */
const HARMLESS = /^(Parser|Binder|Catalog|Permission|Out of Memory|IO) Error/;

/** One query on a DuckDB of its own, which holds the inputs as tables and reaches nothing else. */
export class Database implements Omit<Requests, "open"> {
  private readonly loaders = new Map<string, Loader>();
  private readonly polling: NodeJS.Timeout;
  /** Kept from the garbage collector, for the reason given at `connection`. */
  private statement?: PreparedStatement;
  private running?: { result: Result; fields: Field[]; live: boolean[] };
  /** A plugin's own error, which DuckDB could pass on only as text, or swallow in `try`. */
  private failure?: unknown;

  private constructor(
    private readonly spec: DatabaseSpec,
    private readonly handle: Handle,
    /**
     * Runs the user's query and nothing else. When a statement is garbage collected, this thread waits for its
     * connection; if a query there were waiting for this thread to call a function, neither would go on.
     */
    private readonly connection: Connection,
    private readonly setup: Connection,
  ) {
    this.polling = setInterval(() => Atomics.load(spec.halt, 0) && duckdb.interrupt(connection), HALT_POLL);
  }

  static async open(spec: DatabaseSpec): Promise<Database> {
    const config = duckdb.create_config();
    const settings = {
      threads: spec.threads,
      memory_limit: `${spec.memoryMiB}MiB`,
      temp_directory: spec.spillFolder,
      autoinstall_known_extensions: false,
      autoload_known_extensions: false,
      allow_persistent_secrets: false,
    };
    for (const [name, value] of Object.entries(settings)) duckdb.set_config(config, name, String(value));
    const handle = await duckdb.open(":memory:", config);
    return new Database(spec, handle, await duckdb.connect(handle), await duckdb.connect(handle));
  }

  async prepare(): Promise<void> {
    for (const setting of ["timezone = 'UTC'", "calendar = 'gregorian'", "enable_external_access = false"])
      await this.run(`set global ${setting}`);
    await this.run("set global lock_configuration = true");
    await this.refuseBuiltInNames();
    for (const [index, signature] of this.spec.functions.entries()) await this.register(sqlFunction(signature, index));
  }

  parse(): Promise<Syntax> {
    return parseQuery(this.spec.query, this.texts);
  }

  async uses(tables: Table[]): ReturnType<Requests["uses"]> {
    const { surveyed, typing } = (await rewriteQuery(this.spec, tables, this.texts)).rewriter.operands;
    return { surveyed: [...surveyed], typing: [...typing] };
  }

  async describe(tables: Table[]): Promise<ResultField[]> {
    const { text, rewriter } = await this.rewritten(tables);
    this.statement = await bound(this.connection, `select * from (${text}\n) limit 0`, this.spec.parameters);
    const result = await duckdb.execute_prepared(this.statement);
    const { columns } = rewriter;
    const count = duckdb.column_count(result);
    const byPlace = columns.length === count && !columns.some(({ unknown }) => unknown);
    return Array.from({ length: count }, (_, index) => {
      const name = duckdb.column_name(result, index);
      const type = nearestType(duckdb.column_logical_type(result, index));
      const column = byPlace ? columns[index] : columns.find((each) => each.name === name);
      const written = type.kind === "text" ? column?.value.untyped : undefined;
      return {
        name: (column?.name === name && column.given) || name,
        type,
        written,
        spelling: column?.value.spelled?.spelling,
      };
    });
  }

  append(table: string, packed: Uint8Array): void {
    this.loaders.get(table)?.append(unpackBatch(packed));
  }

  async start(fields: Field[], live: boolean[]): Promise<void> {
    for (const loader of this.loaders.values()) loader.finish();
    const { text: query } = await this.rewritten([...this.loaders.values()].map(({ table }) => table));
    const casts = fields.map(({ type }, at) => (live[at] ? `c${at}::${sqlType(type)}` : "null"));
    const text = `select ${casts} from (${query}\n) as q (${fields.map((_, at) => `c${at}`)})`;
    this.statement = await bound(this.connection, text, this.spec.parameters);
    const result = await duckdb.execute_prepared_streaming(this.statement);
    this.running = { result, fields, live };
  }

  async fetch(most: number): Promise<Uint8Array | undefined> {
    const batches: BatchData[] = [];
    for (let [rows, bytes] = [0, 0]; this.running && rows < most && bytes < FETCH_BYTES; ) {
      const { result, fields, live } = this.running;
      const chunk = await duckdb.fetch_chunk(result).catch((error) => {
        this.running = undefined;
        throw error;
      });
      const size = chunk ? duckdb.data_chunk_get_size(chunk) : 0;
      if (!chunk || size === 0) {
        this.running = undefined;
        break;
      }
      const columns = fields.map(({ type }, at) =>
        live[at] ? readVector(duckdb.data_chunk_get_vector(chunk, at), type, size) : null,
      );
      batches.push({ rows: size, columns });
      [rows, bytes] = [rows + size, bytes + batchBytes({ rows: size, columns })];
    }
    if (this.failure) throw this.failure;
    return batches.length > 0 ? packBatch(concatBatches(batches)) : undefined;
  }

  /** DuckDB's threads may be waiting for this one to call a function, so the query ends before anything blocks. */
  async close(): Promise<void> {
    this.failure ??= runError("cancelled", "The query was cancelled.");
    duckdb.interrupt(this.connection);
    for (const loader of this.loaders.values()) loader.abandon();
    while (this.running) await this.fetch(1).catch(() => {});
    clearInterval(this.polling);
    if (this.statement) duckdb.destroy_prepare_sync(this.statement);
    for (const connection of [this.connection, this.setup]) duckdb.disconnect_sync(connection);
    duckdb.close_sync(this.handle);
  }

  /** What to throw for an error from DuckDB. */
  async explain(error: unknown): Promise<unknown> {
    if (this.failure instanceof Unreadable) return this.located(this.failure);
    if (this.failure) return this.failure;
    if (error instanceof SluicewayError || !(error instanceof Error)) return error;
    // The excerpt that follows is of the statement around the user's query.
    const [said, ...notes] = error.message.replace(/\s*LINE \d+:.*/s, "").split("\n");
    if (this.spec.discreet && !HARMLESS.test(said))
      return runError(
        "sql-error",
        `${/^[\w ]+ Error/.exec(said)?.[0] ?? "Error"}. DuckDB's message is left out, as it may quote a protected value.`,
      );
    const detail = said.startsWith("Out of Memory") ? "Raise the step's `memory`." : notes.join("\n").trim();
    return runError("sql-error", said, { property: "query", ...(detail && { detail }) });
  }

  async create(table: Table): Promise<void> {
    const { name, columns } = table;
    // A table needs a column, even if the query only counts its rows.
    const declared = columns.map(({ sqlName, type }) => `${quote(sqlName)} ${sqlType(type)}`).join() || '" " boolean';
    await this.run(`create table ${quote(name)} (${declared})`);
    this.loaders.set(name, new Loader(table, duckdb.appender_create(this.setup, null, name)));
  }

  private async rewritten(tables: Table[]): ReturnType<typeof rewriteQuery> {
    const rewritten = await rewriteQuery(this.spec, tables, this.texts);
    for (const reader of rewritten.rewriter.operands.readers.values()) await this.register(readerFunction(reader));
    return rewritten;
  }

  /** Names the first line that has the value. */
  private async located(failure: Unreadable): Promise<SluicewayError> {
    const { columns, text } = failure;
    for (const column of columns) {
      const where = `${quote(column.sqlName)} = $text`;
      const [row] = await this.texts(`select rowid::varchar from ${quote(column.table)} where ${where} limit 1`, {
        text,
      });
      const place = row === undefined ? undefined : this.loaders.get(column.table)?.placeOf(Number(row));
      if (place) return failure.explained(column, place, this.spec.discreet);
    }
    return failure.explained(columns[0], {}, this.spec.discreet);
  }

  /** DuckDB calls its own functions unseen, and a plugin in the place of one would get columns that it was never shown. */
  private async refuseBuiltInNames(): Promise<void> {
    const names = this.spec.functions.map(({ name }) => name.toLowerCase()).join(" ");
    if (names === "") return;
    const [taken] = await this.texts(
      `select name from unnest(string_split($names, ' ')) as t (name), duckdb_functions()
       where (function_name = name and function_type <> 'macro')
         or list_contains(regexp_split_to_array(lower(macro_definition), '\\W+'), name)`,
      { names },
    );
    if (taken)
      throw usageError(
        "function-name",
        `the function "${taken}" has a name that DuckDB uses. Rename it in its plugin.`,
        { property: "functions" },
      );
  }

  private async register({ name, takes, returns, macro, call }: SqlFunction): Promise<void> {
    const scalar = duckdb.create_scalar_function();
    duckdb.scalar_function_set_name(scalar, name);
    for (const type of takes) duckdb.scalar_function_add_parameter(scalar, await this.logical(type));
    duckdb.scalar_function_set_return_type(scalar, await this.logical(returns));
    // The plugin decides what a null gives.
    duckdb.scalar_function_set_special_handling(scalar);
    duckdb.scalar_function_set_function(scalar, (info, input, output) => {
      try {
        if (!this.failure) return writeVector(output, call(input));
      } catch (error) {
        this.failure = error;
      }
      duckdb.scalar_function_set_error(info, "A function failed.");
    });
    duckdb.register_scalar_function(this.setup, scalar);
    duckdb.destroy_scalar_function_sync(scalar);
    if (macro) await this.run(macro);
  }

  private async logical(type: Type): Promise<LogicalType> {
    return duckdb.column_logical_type(await this.run(`select null::${sqlType(type)}`), 0);
  }

  private readonly texts = async (text: string, values: Record<string, string>): Promise<string[]> => {
    const result = await this.run(text, values);
    const texts: string[] = [];
    for (;;) {
      const chunk = await duckdb.fetch_chunk(result);
      const size = chunk ? duckdb.data_chunk_get_size(chunk) : 0;
      if (!chunk || size === 0) return texts;
      texts.push(...(textsOf(readVector(duckdb.data_chunk_get_vector(chunk, 0), { kind: "text" }, size)) as string[]));
    }
  };

  private async run(text: string, values: Record<string, string> = {}): Promise<Result> {
    return duckdb.execute_prepared(await bound(this.setup, text, values));
  }
}

async function bound(connection: Connection, text: string, values: Record<string, string>): Promise<PreparedStatement> {
  const statement = await duckdb.prepare(connection, text);
  for (let index = 1; index <= duckdb.nparams(statement); index++) {
    const name = duckdb.parameter_name(statement, index);
    if (!Object.hasOwn(values, name))
      throw usageError("bad-query", `the query uses $${name}. Give it a value under \`parameters\`.`, {
        property: "query",
      });
    duckdb.bind_varchar(statement, index, values[name]);
  }
  return statement;
}
