// Notices that a table was emptied and filled again, so that new rows have `since` values which count as delivered.
// Neither sign is enough alone: deleting the newest row lowers the highest value, `vacuum full` moves the table to
// another file, and rows may be updated. So it takes one of the first two, and that none of a few known rows is left.
import { runError } from "../../support/errors.ts";
import type { TableColumn } from "./catalog.ts";
import type { Connection } from "./connection.ts";

/** At each end of the column. */
const KNOWN_ROWS = 16;

export interface Landmarks {
  highest: string;
  /** Where the table's rows are stored. `truncate` changes it. */
  files: string;
  /** The names and types of the columns that went into `rows`. */
  columns: string;
  /** The `since` values and digests of the lowest and highest rows. */
  values: string[];
  rows: string[];
}

interface Source {
  from: string;
  table?: string;
  columns: TableColumn[];
  index: number;
}

/** Gives what the next run needs for the same check. */
export async function checkNotRefilled(
  connection: Connection,
  { from, table, columns, index }: Source,
  last: Landmarks | undefined,
): Promise<Landmarks | undefined> {
  const [column, type] = [`c${index}`, columns[index].sql];
  const cells = columns.map(({ sql }, at) =>
    sql === "timestamp with time zone" ? `c${at} at time zone 'UTC'` : `c${at}`,
  );
  const digest = `md5(row(${cells})::text)`;
  const end = (order: string): string =>
    `(select * from ${from} where ${column} is not null order by ${column} ${order} limit ${KNOWN_ROWS})`;
  const ends = await connection.query<[string, string]>(
    `select ${column}::text, ${digest} from (${end("asc")} union all ${end("desc")}) as ends order by ends.${column} desc`,
  );
  if (ends.rows.length === 0) return last;
  const stored = await connection.query<[string]>(
    `select coalesce(string_agg(pg_relation_filenode(oid)::text, ' ' order by oid), '') from pg_class
       where oid = to_regclass($1) or oid in (select inhrelid from pg_inherits where inhparent = to_regclass($1))`,
    [table],
  );
  const now = {
    highest: ends.rows[0][0],
    files: stored.rows[0][0],
    columns: columns.map(({ name, sql }) => `${name} ${sql}`).join(),
    values: ends.rows.map(([value]) => value),
    rows: ends.rows.map(([, row]) => row),
  };
  if (last?.columns !== now.columns) return now;
  const { rows } = await connection.query<[boolean]>(
    `select ($1 or $2::${type} < $3::${type}) and $4::${type} < $3::${type} and not exists(
       select from ${from} where ${column} = any($5::text[]::${type}[]) and ${digest} = any($6::text[]))`,
    [
      !now.files.split(" ").some((file) => last.files.split(" ").includes(file)),
      now.highest,
      last.highest,
      now.values.at(-1),
      last.values,
      last.rows,
    ],
  );
  if (!rows[0][0]) return now;
  throw runError(
    "state-mismatch",
    "the table has been emptied and filled again, as by `truncate … restart identity`, so new rows have `since` values that were already delivered. To deliver all its rows, start over with --reset.",
  );
}
