import type { Readable, Writable } from "node:stream";
import type { Client, DatabaseError, QueryArrayResult } from "pg";
import { runError, SluicewayError } from "../../support/errors.ts";
import { optionalDriver } from "../../support/optional-driver.ts";
import { type RetryPolicy, retrying } from "../common.ts";
import { dial, isUnreachable } from "./dial.ts";
import type { Server } from "./server.ts";

/**
 * Values are spelled one way, whatever the server's defaults. The server also notices a client that has vanished.
 * The time zone and the order of day and month stay, because queries, defaults and triggers depend on them.
 */
const SESSION = `set client_encoding = 'UTF8'; set datestyle = 'ISO'; set bytea_output = 'hex';
  set intervalstyle = 'iso_8601'; set extra_float_digits = 3; set lock_timeout = '30s';
  set tcp_keepalives_idle = 30; set tcp_keepalives_interval = 10; set tcp_keepalives_count = 3`;

/** Not every version has all of these. */
const TIMEOUTS = `select set_config(name, '0', false) from pg_settings where setting <> '0' and name in
  ('statement_timeout', 'transaction_timeout', 'idle_in_transaction_session_timeout', 'idle_session_timeout')`;

const NO_DATABASE = "3D000";
/** SQLSTATEs of a lost connection, a server that is stopping, starting or full, a deadlock and a lock held too long. */
const PASSING = /^(08(?!P01)|57P0[1235]|53300|40001|40P01|55P03)/;
/** Bad data and errors raised by triggers, whose text may quote a value. */
const QUOTING = /^(22|P0)/;

/** A failure that the server reported, with the row of the COPY that caused it. */
export class ServerError extends SluicewayError {
  sqlState?: string;
  copyLine?: number;
}

/** One session. Every failure is a SluicewayError, and `signal` ends whatever is under way. */
export class Connection {
  private readonly abort = (): void => this.close();
  private readonly waiting = new Set<(error: unknown) => void>();
  private lost?: Error;

  private constructor(
    private readonly server: Server,
    private readonly client: Client,
    private readonly copy: typeof import("pg-copy-streams"),
    private readonly signal: AbortSignal,
  ) {
    client.on("error", (error) => this.lose(error));
    signal.addEventListener("abort", this.abort);
  }

  static async open(server: Server, signal: AbortSignal): Promise<Connection> {
    const [pg, copy] = await optionalDriver(
      Promise.all([import("pg"), import("pg-copy-streams")]),
      "pg pg-copy-streams",
    );
    signal.throwIfAborted();
    let connection: Connection | undefined;
    try {
      const client = await dial(pg, server, signal);
      connection = new Connection(server, client, copy, signal);
      signal.throwIfAborted();
      await connection.guard(client.query(SESSION));
      return connection;
    } catch (error) {
      connection?.close();
      signal.throwIfAborted();
      throw explain(error, server);
    }
  }

  /** Does `work` on a session of its own, and on another if that one is lost. */
  static use<Result>(
    server: Server,
    retryPolicy: RetryPolicy,
    work: (own: Connection) => Promise<Result>,
  ): Promise<Result> {
    return retrying(retryPolicy, async () => {
      const connection = await Connection.open(server, retryPolicy.signal);
      return work(connection).finally(() => connection.close());
    });
  }

  /** Runs exactly one statement. */
  query<Row extends unknown[]>(text: string, values: unknown[] = []): Promise<QueryArrayResult<Row>> {
    const config = { text, values, rowMode: "array", queryMode: "extended" } as const;
    return this.guard(this.client.query<Row>(config));
  }

  /** A COPY lasts as long as the slowest step of the pipeline, so limits meant for queries are lifted, as pg_dump does. */
  async liftTimeouts(except?: "those in the URL"): Promise<void> {
    await this.query(except ? `${TIMEOUTS} and source <> 'client'` : TIMEOUTS);
  }

  async *copyOut(statement: string): AsyncGenerator<Buffer> {
    const stream: Readable = this.client.query(this.copy.to(statement));
    const chunks = stream.on("error", (error) => this.lose(error))[Symbol.asyncIterator]();
    for (let next = await this.guard(chunks.next()); !next.done; next = await this.guard(chunks.next()))
      yield next.value;
    // The driver ends the stream at any message that is no data, so only a further answer shows that all came.
    await this.query("select");
  }

  copyIn(statement: string): { write(bytes: Uint8Array): Promise<void>; end(): Promise<void> } {
    const stream: Writable = this.client.query(this.copy.from(statement));
    stream.on("error", (error) => this.lose(error));
    const calling = async (call: (done: () => void) => void): Promise<void> =>
      this.guard(new Promise((resolve) => this.lost ?? call(() => resolve())));
    return {
      write: (bytes) => calling((done) => stream.write(bytes, done)),
      end: () => calling((done) => stream.end(done)),
    };
  }

  /** The server rolls back what was not committed. */
  close(): void {
    this.signal.removeEventListener("abort", this.abort);
    this.lose(new Error("Connection terminated"));
    this.client.end().catch(() => {});
  }

  private lose(error: Error): void {
    this.lost ??= error;
    for (const fail of this.waiting) fail(this.lost);
  }

  /** The driver's streams never answer once the connection has gone, so each wait also ends then. */
  private guard<Result>(work: Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const fail = (error: unknown): void => {
        this.waiting.delete(fail);
        reject(this.signal.aborted ? this.signal.reason : explain(error, this.server));
      };
      this.waiting.add(fail);
      work.then(resolve, fail).finally(() => this.waiting.delete(fail));
      if (this.lost) fail(this.lost);
    });
  }
}

function explain(error: unknown, { name, discreet }: Server): unknown {
  if (error instanceof SluicewayError || !(error instanceof Error)) return error;
  const { severity, code = "", message, detail, hint, where } = error as DatabaseError;
  if (!severity || code === NO_DATABASE) {
    const retryable = isUnreachable(error);
    const reason = /password must be/.test(message) ? "it asks for a password. Set `password`" : message || code;
    return runError("postgres-connection", `cannot talk to PostgreSQL at ${name}: ${reason}.`, { retryable });
  }
  const said = discreet && QUOTING.test(code) ? "a value was refused" : message;
  const notes = (discreet ? [] : [detail, hint]).filter(Boolean).join("\n") || undefined;
  const [, line, column] = /^COPY .*?, line (\d+)(?:, column (.*?): )?/m.exec(where ?? "") ?? [];
  const failure = new ServerError([
    {
      code: "postgres-error",
      category: "run",
      message: `PostgreSQL at ${name}: ${said} (SQLSTATE ${code}).`,
      retryable: PASSING.test(code),
      ...(notes && { detail: notes }),
      ...(column && { column }),
    },
  ]);
  failure.sqlState = code;
  if (line) failure.copyLine = Number(line);
  return failure;
}
