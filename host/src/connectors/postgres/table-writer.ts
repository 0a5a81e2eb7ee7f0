// Rows stream into an open transaction, and also into a spool, from which a lost transaction is done again.
// With checkpoints, a transaction commits once its checkpoint is stored, and holds that checkpoint's number:
// after any crash the server itself says whether the spooled rows are in.
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Batch } from "../../batch/batch.ts";
import { valuesOf } from "../../batch/layout.ts";
import { columnAt } from "../../step-api/rejections.ts";
import { Spool } from "../../step-api/spool.ts";
import { runError } from "../../support/errors.ts";
import type { Checkpoint, SinkContext, SinkWriter } from "../api/sink.ts";
import { retrying } from "../common.ts";
import { Connection, ServerError } from "./connection.ts";
import type { Server } from "./server.ts";
import type { Load } from "./statements.ts";

const NOT_PERMITTED = "42501";

export interface Saved {
  /** The checkpoint whose rows were committed last; 0 before the first. */
  committed: number;
  /** Bytes of the spool, which holds the rows since then. */
  length: number;
  /** The checkpoint that those rows are to be committed with. */
  due?: number;
  /** The columns of those rows. */
  names?: string[];
}

interface Transaction {
  connection: Connection;
  /** Absent once all rows are in. */
  copy?: ReturnType<Connection["copyIn"]>;
}

export class TableWriter implements SinkWriter<Saved> {
  private connection?: Connection;
  private transaction?: Transaction;
  private spool?: Spool;
  private finished = false;
  private saved: Saved;

  private constructor(
    private readonly server: Server,
    private readonly load: Load,
    private readonly context: SinkContext<Saved>,
  ) {
    this.saved = context.prepared ?? { committed: 0, length: 0 };
  }

  static async open(server: Server, load: Load, context: SinkContext<Saved>): Promise<TableWriter> {
    const writer = new TableWriter(server, load, context);
    const { length, names = load.names } = writer.saved;
    if (length > 0 && String(names) !== String(load.names))
      throw runError(
        "state-mismatch",
        `the rows that wait in the state are for the columns ${names.join(", ")}. Write those columns until they are in, or start over with --reset.`,
      );
    if (context.checkpoints) await writer.prepareMarks();
    return writer;
  }

  async write({ data: lines }: Batch): Promise<void> {
    await (await this.spooled()).append(lines);
    if (this.load.atEnd) return;
    const streaming = this.transaction;
    // A new transaction has had these lines from the spool.
    await this.transacting((open) => open === streaming && open.copy?.write(valuesOf(columnAt(lines, [0]))));
  }

  async checkpoint({ number, last }: Checkpoint): Promise<Saved> {
    this.finished = last;
    // No rows still make a table. What the server refuses must fail the run before any other step commits.
    if (last && (this.spool || this.saved.committed === 0)) await this.transacting((open) => this.endCopy(open));
    if (!this.context.checkpoints) return this.saved;
    const length = (await this.spool?.sync()) ?? this.saved.length;
    const due = this.transaction || (length > 0 && (this.finished || !this.load.atEnd)) ? number : undefined;
    if (due) await this.transacting((open) => this.endCopy(open));
    this.saved = { committed: this.saved.committed, length, due, names: this.load.names };
    return this.saved;
  }

  async commit(): Promise<void> {
    if (this.context.checkpoints) return this.commitDue();
    // Nothing on the server would tell a second try whether the first went through.
    await this.transacting(({ connection }) => connection.query("select"));
    await this.connection?.query("commit").catch((error) => {
      if (error instanceof ServerError && !error.problems[0].retryable) throw error;
      throw runError(
        "commit-unknown",
        "the connection was lost during the commit, so the table has either all the rows or none. Look before you run again; with --state this settles itself.",
      );
    });
  }

  async close(): Promise<void> {
    this.connection?.close();
    await this.spool?.close();
  }

  private async commitDue(): Promise<void> {
    const { due } = this.saved;
    if (due === undefined) return;
    await this.transacting(async (open) => {
      await this.endCopy(open);
      await open.connection.query(`update ${this.load.marks} set checkpoint = $2, at = now() where writer = $1`, [
        this.context.id,
        due,
      ]);
      await open.connection.query("commit");
    });
    await this.spool?.close();
    await rm(this.spoolPath(), { force: true });
    [this.transaction, this.spool, this.saved] = [undefined, undefined, { committed: due, length: 0 }];
  }

  /** Does `work` in a transaction that has every spooled row, unless the server has committed them already. */
  private transacting(work: (open: Transaction) => unknown): Promise<void> {
    return retrying(this.context, async () => {
      try {
        this.transaction ??= await this.begin();
        if (this.transaction) await work(this.transaction);
      } catch (error) {
        this.connection?.close();
        [this.connection, this.transaction] = [undefined, undefined];
        throw await this.placed(error);
      }
    });
  }

  private async begin(): Promise<Transaction | undefined> {
    const { first, before, copy } = this.load;
    if (!this.connection) {
      this.connection = await Connection.open(this.server, this.context.signal);
      await this.connection.liftTimeouts();
    }
    const { connection } = this;
    await connection.query("begin isolation level read committed");
    if (this.context.checkpoints && (await this.isCommitted(connection))) {
      await connection.query("rollback");
      return undefined;
    }
    for (const statement of [...(this.saved.committed === 0 ? first : []), ...before])
      await connection.query(statement);
    const open = { connection, copy: connection.copyIn(copy) };
    for await (const lines of (await this.spooled()).batches()) await open.copy.write(valuesOf(columnAt(lines, [0])));
    if (this.finished) await this.endCopy(open);
    return open;
  }

  private async endCopy(open: Transaction): Promise<void> {
    if (!open.copy) return;
    await open.copy.end();
    open.copy = undefined;
    for (const statement of this.load.after) await open.connection.query(statement);
  }

  /** It locks the writer's row, and so waits for the commit of a process that has just died. */
  private async isCommitted(connection: Connection): Promise<boolean> {
    const { rows } = await connection.query<[string]>(
      `insert into ${this.load.marks} as m values ($1, 0, now())
       on conflict (writer) do update set checkpoint = m.checkpoint returning checkpoint`,
      [this.context.id],
    );
    const [mark, { committed, due }] = [Number(rows[0][0]), this.saved];
    if (mark === committed || mark === due) return mark === due;
    throw runError(
      "state-mismatch",
      `the database has this run's rows up to checkpoint ${mark}, and the state expects ${committed}. One of them was restored or cleared. Check the table, and start over with --reset.`,
    );
  }

  private prepareMarks(): Promise<void> {
    const { marks } = this.load;
    return Connection.use(this.server, this.context, async (connection) => {
      // Writers that start together take turns, and a user who may not create tables can use one that is there.
      await connection.query("select pg_advisory_lock(hashtext('sluiceway_checkpoints'))");
      const { rows } = await connection.query<[boolean]>("select to_regclass($1) is null", [marks]);
      if (!rows[0][0]) return;
      const creation = `create table ${marks} (writer text primary key, checkpoint bigint not null, at timestamptz not null)`;
      await connection.query(creation).catch((error) => {
        if (!(error instanceof ServerError) || error.sqlState !== NOT_PERMITTED) throw error;
        throw runError(
          "postgres-error",
          "checkpoints need a table that this user may not create. Have its owner run:",
          {
            detail: `${creation};\ngrant select, insert, update on ${marks} to the_user;`,
          },
        );
      });
    });
  }

  private async spooled(): Promise<Spool> {
    this.spool ??= await Spool.open(this.spoolPath(), this.saved.length);
    return this.spool;
  }

  private spoolPath(): string {
    return join(this.context.folder(), `${this.context.id}.${this.saved.committed}.copy`);
  }

  /** Finds the file and line of the row that the server refused. */
  private async placed(error: unknown): Promise<unknown> {
    if (!(error instanceof ServerError) || !error.copyLine || error.problems[0].retryable) return error;
    let row = error.copyLine - 1;
    for await (const { rows, origin } of this.spool?.batches() ?? []) {
      if (row < rows)
        return origin ? error.at({ file: origin.file, line: origin.firstLine + (origin.lines?.[row] ?? row) }) : error;
      row -= rows;
    }
    return error;
  }
}
