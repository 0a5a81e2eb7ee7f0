import type { Readable, Writable } from "node:stream";
import type { Client, ClientConfig, DatabaseError, QueryArrayResult } from "pg";
import type { Property } from "../../contract/documents.ts";
import { runError, SluicewayError, usageError } from "../../support/errors.ts";
import { resolvePath } from "../../support/reach.ts";
import { optionalDriver, PASSWORD, type Patience, retrying } from "../connector.ts";
import type { StepContext } from "../step.ts";

const CONNECT_TIMEOUT = 10_000;

/** Values are spelled one way, whatever the server's defaults. The server also notices a client that has vanished. */
const SESSION = `set client_encoding = 'UTF8'; set datestyle = 'ISO, YMD'; set timezone = 'UTC';
  set intervalstyle = 'iso_8601'; set extra_float_digits = 3; set lock_timeout = '30s';
  set tcp_keepalives_idle = 30; set tcp_keepalives_interval = 10; set tcp_keepalives_count = 3`;

/** SQLSTATEs of a lost connection, a server that is stopping, starting or full, a deadlock and a lock held too long. */
const PASSING = /^(08(?!P01)|57P0[1235]|53300|40001|40P01|55P03)/;
/** Bad data and errors raised by triggers, whose text may quote a value. */
const QUOTING = /^(22|P0)/;

export const SERVER: Property[] = [
  {
    name: "url",
    kind: "text",
    required: true,
    label: "URL",
    help: "Such as `postgres://user@host:5432/database?sslmode=verify-full`, without the password.",
  },
  PASSWORD,
];

export interface Server {
  /** For messages. */
  name: string;
  config: ClientConfig;
  /** No message may quote a value. */
  discreet?: boolean;
}

export function serverOf(context: StepContext): Server {
  const url = URL.parse(context.properties.url as string);
  const refuse = (code: string, message: string): Error => usageError(code, message, { property: "url" });
  if (!url || !/^postgres(ql)?:$/.test(url.protocol))
    throw refuse("property-invalid", "`url` must look like postgres://user@host:5432/database.");
  if (url.password || url.searchParams.has("password"))
    throw refuse(
      "secret-in-pipeline",
      "the password must not stand in `url`. Give it as `password: { env: NAME }` or `{ file: PATH }`.",
    );
  // The driver reads these files itself, from the process's working folder.
  for (const key of ["sslcert", "sslkey", "sslrootcert"])
    for (const file of url.searchParams.getAll(key))
      resolvePath({ folder: ".", confine: context.confine }, file, "url");
  const name = `${url.host}${url.pathname}`;
  const password = context.secret("password", context.properties.password);
  if (password !== undefined) url.searchParams.set("password", password);
  const config = {
    connectionString: url.href,
    connectionTimeoutMillis: CONNECT_TIMEOUT,
    keepAlive: true,
    keepAliveInitialDelayMillis: 30_000,
    fallback_application_name: "sluiceway",
  };
  return { name, config };
}

/** A failure that the server reported, with the row of the COPY that caused it. */
export class ServerError extends SluicewayError {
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
      const client = new pg.Client(server.config);
      connection = new Connection(server, client, copy, signal);
      await connection.guard(client.connect().then(() => client.query(SESSION)));
      return connection;
    } catch (error) {
      connection?.close();
      throw explain(error, server);
    }
  }

  /** Does `work` on a session of its own, and on another if that one is lost. */
  static use<Result>(server: Server, patience: Patience, work: (own: Connection) => Promise<Result>): Promise<Result> {
    return retrying(patience, async () => {
      const connection = await Connection.open(server, patience.signal);
      return work(connection).finally(() => connection.close());
    });
  }

  /** Runs exactly one statement. */
  query<Row extends unknown[]>(text: string, values: unknown[] = []): Promise<QueryArrayResult<Row>> {
    const config = { text, values, rowMode: "array", queryMode: "extended" } as const;
    return this.guard(this.client.query<Row>(config));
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
  if (!severity) {
    const retryable = /^E(CONN|PIPE|TIMEDOUT|HOST|NET|AI_AGAIN|NOENT)/.test(code) || /terminated|timeout/.test(message);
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
  if (line) failure.copyLine = Number(line);
  return failure;
}
