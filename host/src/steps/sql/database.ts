import type {
  Appender,
  Connection,
  Database as Handle,
  LogicalType,
  PreparedStatement,
  Result,
} from "@duckdb/node-bindings";
import { packBatch, unpackBatch } from "../../batch/codec.ts";
import { batchBytes, concatBatches, sliceColumn } from "../../batch/select.ts";
import { textsOf } from "../../batch/texts.ts";
import type { BatchData, Field, Type } from "../../batch/types.ts";
import { runError, SluicewayError, usageError } from "../../support/errors.ts";
import { type Convert, prepareConversion } from "../conversion.ts";
import { columnAt, Rejections } from "../rejections.ts";
import { duckdb } from "./bindings.ts";
import { type SqlFunction, sqlFunction } from "./functions.ts";
import type { DatabaseSpec, Requests, Table } from "./messages.ts";
import { readVector } from "./read-vector.ts";
import { nearestType, quote, sqlType } from "./types.ts";
import { writeVector } from "./write-vector.ts";

const HALT_POLL = 50;
const FETCH_BYTES = 2 ** 20;
/** Kinds of error that are about the query or the machine, and quote no data. */
const HARMLESS = /^(Parser|Binder|Catalog|Permission|Out of Memory|IO) Error/;

interface Loader {
  indexes: number[];
  appender: Appender;
  types: LogicalType[];
  converts: Convert[];
}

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

  async parse(): Promise<unknown> {
    const { query } = this.spec;
    const [text] = await this.texts("select json_serialize_sql($query, skip_empty := true, skip_null := true)", {
      query,
    });
    const { statements = [], error_type: kind, error_message: message } = JSON.parse(text);
    if (statements.length === 1) return statements[0].node;
    const reason = kind === "parser" ? `${message}.` : "it must be one `select` statement.";
    throw usageError("bad-query", `the query cannot be run: ${reason}`, { property: "query" });
  }

  async describe(): Promise<Field[]> {
    this.statement = await bound(this.connection, `select * from (${this.spec.query}\n) limit 0`, this.spec.parameters);
    const result = await duckdb.execute_prepared(this.statement);
    return Array.from({ length: duckdb.column_count(result) }, (_, index) => ({
      name: duckdb.column_name(result, index),
      type: nearestType(duckdb.column_logical_type(result, index)),
    }));
  }

  append(table: string, packed: Uint8Array): void {
    const batch = unpackBatch(packed);
    const { appender, indexes, types, converts } = this.loaders.get(table) as Loader;
    const rejections = new Rejections();
    const columns = indexes.map((index, at) => converts[at](columnAt(batch, [index]), rejections));
    if (rejections.size > 0)
      throw runError("input-changed", "the input changed while its types were being inferred. Run again.");
    const chunk = duckdb.create_data_chunk(types);
    for (let start = 0; start < batch.rows; start += duckdb.vector_size()) {
      const end = Math.min(start + duckdb.vector_size(), batch.rows);
      duckdb.data_chunk_reset(chunk);
      duckdb.data_chunk_set_size(chunk, end - start);
      for (const [at, column] of columns.entries())
        writeVector(duckdb.data_chunk_get_vector(chunk, at), sliceColumn(column, start, end));
      duckdb.append_data_chunk(appender, chunk);
    }
    duckdb.data_chunk_reset(chunk);
  }

  async start(fields: Field[], live: boolean[]): Promise<void> {
    for (const { appender } of this.loaders.values()) duckdb.appender_close_sync(appender);
    this.loaders.clear();
    const casts = fields.map(({ type }, at) => (live[at] ? `c${at}::${sqlType(type)}` : "null"));
    const text = `select ${casts} from (${this.spec.query}\n) as q (${fields.map((_, at) => `c${at}`)})`;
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
    for (const { appender } of this.loaders.values()) duckdb.appender_clear(appender);
    while (this.running) await this.fetch(1).catch(() => {});
    clearInterval(this.polling);
    if (this.statement) duckdb.destroy_prepare_sync(this.statement);
    for (const connection of [this.connection, this.setup]) duckdb.disconnect_sync(connection);
    duckdb.close_sync(this.handle);
  }

  /** What to throw for an error from DuckDB. */
  explain(error: unknown): unknown {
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

  async create({ name, columns }: Table): Promise<void> {
    // A table needs a column, even if the query only counts its rows.
    const declared = columns.map((column) => `${quote(column.name)} ${sqlType(column.to)}`).join() || '" " boolean';
    await this.run(`create table ${quote(name)} (${declared})`);
    const appender = duckdb.appender_create(this.setup, null, name);
    const types = Array.from({ length: columns.length || 1 }, (_, at) => duckdb.appender_column_type(appender, at));
    this.loaders.set(name, {
      appender,
      indexes: columns.map(({ index }) => index),
      types,
      converts: columns.map((column) => prepareConversion(column, true)),
    });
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
    await this.run(macro);
  }

  private async logical(type: Type): Promise<LogicalType> {
    return duckdb.column_logical_type(await this.run(`select null::${sqlType(type)}`), 0);
  }

  private async texts(text: string, values: Record<string, string>): Promise<string[]> {
    const chunk = await duckdb.fetch_chunk(await this.run(text, values));
    const size = chunk ? duckdb.data_chunk_get_size(chunk) : 0;
    return chunk && size > 0
      ? (textsOf(readVector(duckdb.data_chunk_get_vector(chunk, 0), { kind: "text" }, size)) as string[])
      : [];
  }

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
