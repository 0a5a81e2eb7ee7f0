// Reads only what is new, by a column that rises. The highest value alone would lose ties, and rows whose
// transaction took a lower value and committed later. So each run reads again from a *floor*, below which
// no row can still appear, and leaves out the rows above it that it remembers.
import { setTimeout as sleep } from "node:timers/promises";
import { runError } from "../../support/errors.ts";
import type { TableColumn } from "./catalog.ts";
import type { Connection } from "./connection.ts";
import { Delivered, type Hashes, HashList, MOST_REMEMBERED } from "./delivered.ts";
import { checkNotRefilled, type Landmarks } from "./refill.ts";

/** The floor stays this many rows lower than it must, for values that were chosen before their transaction began. */
const MARGIN_ROWS = 10_000;
const SHORT_WAIT = 1000;
const LONG_WAIT = 300_000;
const POLL = 50;
const [TAB, NEWLINE] = Buffer.from("\t\n");
/** A row's label: to compare and remember, only to compare, or below the old floor. A new row may have none. */
const [KEEP, CHECK, OLD] = Buffer.from("+-<");

export interface Since {
  /** Ends with the alias `q`, whose columns are `c0`, `c1` and so on. */
  from: string;
  /** Absent for a query. */
  table?: string;
  columns: TableColumn[];
  index: number;
  /** The names of the columns that identify a row, if any do. */
  key?: string[];
}

/** Once these transactions have ended, no row below `value` can appear. */
interface Horizon {
  value: string;
  /** Virtual ids, which a transaction has before it writes. */
  open: string[];
  /** For prepared transactions, and those that a standby sees. */
  nextXid: string;
}

/** What a run hands to its successor. */
export interface Watermark extends Hashes {
  version: 1;
  table?: string;
  column: string;
  /** The columns in `rows`. */
  identity: string[];
  floor?: string;
  pending?: Horizon;
  landmarks?: Landmarks;
}

export interface Stretch {
  /** An earlier run delivered these rows. */
  old: boolean;
  lines: Buffer;
}

/** One run's reading. It must be made and read in one READ COMMITTED transaction. */
export class Increment {
  private readonly values = new HashList();
  private readonly rows = new HashList();
  private readonly column: string;
  private readonly identity: string[];
  private readonly delivered?: Delivered;
  private floor?: string;
  private pending?: Horizon;
  private landmarks?: Landmarks;

  private constructor(
    private readonly connection: Connection,
    private readonly since: Since,
    private readonly last: Watermark | undefined,
    private readonly signal: AbortSignal,
  ) {
    const names = since.columns.map(({ name }) => name);
    const usable = last?.identity.every((name) => names.includes(name)) ? last.identity : undefined;
    this.column = `c${since.index}`;
    this.identity = since.key ?? usable ?? names;
    const comparable = JSON.stringify(this.identity) === JSON.stringify(last?.identity);
    this.delivered = last && new Delivered(last, !comparable ? "value" : since.key ? "key" : "row");
    [this.floor, this.pending] = [last?.floor, last?.pending];
  }

  static async open(
    connection: Connection,
    since: Since,
    last: Watermark | undefined,
    signal: AbortSignal,
  ): Promise<Increment> {
    const increment = new Increment(connection, since, last, signal);
    increment.landmarks = await checkNotRefilled(connection, since, last?.landmarks);
    await increment.raiseFloor();
    const settings = { old_floor: last?.floor, new_floor: increment.floor };
    for (const [name, value] of Object.entries(settings))
      await connection.query("select set_config($1, $2, true)", [`sluiceway.${name}`, value ?? ""]);
    return increment;
  }

  /** A query for these expressions, whose lines are to go through `split`. With `whole`, it has all old rows too. */
  select(expressions: string[], whole: boolean): string {
    const { from, columns, index } = this.since;
    const above = (floor: string | undefined, setting: string): string =>
      floor === undefined
        ? "true"
        : `(${this.column} >= (select current_setting('sluiceway.${setting}')::${columns[index].sql}) or ${this.column} is null)`;
    const hash = (names: string[]): string => {
      const places = names.map((name) => columns.findIndex((column) => column.name === name));
      // The hash must not depend on the session's time zone.
      const spelled = places.map((at) =>
        columns[at].sql === "timestamp with time zone" ? `c${at} at time zone 'UTC'` : `c${at}`,
      );
      return `lpad(to_hex(hashtextextended(row(${spelled})::text collate "C", 0)), 16, '0')`;
    };
    const hashes = `${hash([columns[index].name])} || ${hash([columns[index].name, ...this.identity])}`;
    const unsettled = above(this.last?.floor, "old_floor");
    const label = `case when ${above(this.floor, "new_floor")} then '+' || ${hashes}
      when ${unsettled} then ${this.last ? `'-' || ${hashes}` : "''"} else '<' end`;
    return `select ${[label, ...expressions]} from ${from} where ${whole || unsettled}`;
  }

  /** The lines without their labels, in stretches that are all old or all new. */
  split(lines: Buffer): Stretch[] {
    const stretches: { old: boolean; start: number }[] = [];
    let length = 0;
    for (let start = 0, end = 0; start < lines.length; start = end) {
      end = lines.indexOf(NEWLINE, start) + 1;
      const label = lines[start];
      let old = label === OLD;
      let at = start + Number(old);
      if (label === KEEP || label === CHECK) {
        const hashAt = (from: number): bigint =>
          BigInt.asIntN(64, BigInt(`0x${lines.toString("latin1", from, from + 16)}`));
        const [value, row] = [hashAt(start + 1), hashAt(start + 17)];
        if (label === KEEP) this.remember(value, row);
        old = this.delivered?.has(value, row) ?? false;
        at += 33;
      }
      if (lines[at] === TAB) at++;
      if (old !== stretches.at(-1)?.old) stretches.push({ old, start: length });
      lines.copyWithin(length, at, end);
      length += end - at;
    }
    return stretches.map(({ old, start }, at) => ({
      old,
      lines: lines.subarray(start, stretches[at + 1]?.start ?? length),
    }));
  }

  /** After the last line. No row may be delivered before this has returned. */
  watermark(): Watermark {
    this.delivered?.confirm();
    const { identity, floor, pending, landmarks, since } = this;
    const hashes = { values: this.values.stored(), rows: this.rows.stored() };
    return {
      version: 1,
      table: since.table,
      column: since.columns[since.index].name,
      identity,
      floor,
      pending,
      landmarks,
      ...hashes,
    };
  }

  private remember(value: bigint, row: bigint): void {
    if (this.rows.length === MOST_REMEMBERED)
      throw runError(
        "since-too-coarse",
        `over ${MOST_REMEMBERED.toLocaleString("en")} rows have a null or about the highest value in the \`since\` column. Choose a finer column, such as an id.`,
      );
    this.values.add(value);
    this.rows.add(row);
  }

  private async raiseFloor(): Promise<void> {
    const value = await this.fromTop(0);
    if (value === undefined) return this.checkNotFallen();
    // They are listed after the value was seen, so that they include all that may hold a lower one.
    const { rows } = await this.connection.query<[string[], string]>(
      `select array(select virtualxid from pg_locks join pg_stat_activity using (pid)
         where locktype = 'virtualxid' and granted and pid <> pg_backend_pid() and datname = current_database() and usesysid is not null),
       txid_snapshot_xmax(txid_current_snapshot())`,
    );
    const horizon = { value, open: rows[0][0], nextXid: rows[0][1] };
    if (this.pending && (await this.passes(this.pending, 0))) await this.settle(this.pending);
    if (await this.passes(horizon, SHORT_WAIT)) return this.settle(horizon);
    this.pending ??= horizon;
    if ((await this.fromTop(MOST_REMEMBERED / 2)) === undefined) return;
    if (await this.passes(horizon, LONG_WAIT)) return this.settle(horizon);
    throw runError(
      "since-unsettled",
      "a transaction that has been open for over five minutes may still add rows among the new ones, which are too many to remember. Run again when it has ended; pg_stat_activity shows it.",
    );
  }

  private async settle({ value }: Horizon): Promise<void> {
    this.floor = (await this.fromTop(MARGIN_ROWS, value)) ?? this.floor;
    this.pending = undefined;
  }

  private async passes({ open, nextXid }: Horizon, milliseconds: number): Promise<boolean> {
    for (
      const deadline = performance.now() + milliseconds;
      ;
      await sleep(POLL).then(() => this.signal.throwIfAborted())
    ) {
      const { rows } = await this.connection.query<[boolean]>(
        `select not exists(select from pg_locks where virtualxid = any($1) and pid <> pg_backend_pid())
           and (txid_snapshot_xmin(txid_current_snapshot()) >= $2 or not (pg_is_in_recovery()
             or exists(select from pg_prepared_xacts where database = current_database())))`,
        [open, nextXid],
      );
      if (rows[0][0] || performance.now() >= deadline) return rows[0][0];
    }
  }

  /** The value so many rows below the highest, among those from the floor up to `ceiling`. */
  private async fromTop(rows: number, ceiling?: string): Promise<string | undefined> {
    const { column, since, floor } = this;
    const { sql } = since.columns[since.index];
    const found = await this.connection.query<[string]>(
      `select v::text from (select ${column} as v from ${since.from} where ${column} is not null
         and ($1::${sql} is null or ${column} >= $1) and ($2::${sql} is null or ${column} <= $2)
         order by 1 desc offset ${rows} limit 1) as top`,
      [floor, ceiling],
    );
    return found.rows[0]?.[0];
  }

  /** With rows below the floor and none above it, the column has started again, and new rows would be skipped. */
  private async checkNotFallen(): Promise<void> {
    if (this.floor === undefined) return;
    const { rows } = await this.connection.query(
      `select from ${this.since.from} where ${this.column} is not null limit 1`,
    );
    if (rows.length > 0)
      throw runError(
        "state-mismatch",
        "every value of the `since` column is far below those already delivered, as after restoring or refilling the table. Check it, and start over with --reset.",
      );
  }
}
