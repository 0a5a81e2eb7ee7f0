import type { WriterOptions } from "../../contract/documents.ts";

const INCOMING = "pg_temp.sluiceway_incoming";
const ORDER = "sluiceway_order";

/** Every name here is already quoted. */
export interface LoadOptions {
  table: string;
  prefix: string;
  mode: NonNullable<WriterOptions["mode"]>;
  names: string[];
  /** The column definitions, if the table is new. */
  declared?: string[];
  primaryKey?: string[];
  unique?: string[];
  key: string[];
  updated?: string[];
}

/** The SQL of one transaction that loads rows. */
export interface Load {
  /** Only in a run's first transaction. */
  first: string[];
  before: string[];
  copy: string;
  after: string[];
  /** The table that records each writer's last checkpoint. */
  marks: string;
  /** All rows go in together when the run ends. */
  atEnd: boolean;
}

export function loadStatements(options: LoadOptions): Load {
  const { table, prefix, mode, names } = options;
  const upsert = mode === "upsert";
  return {
    first: [...creation(options), ...(mode === "overwrite" ? [`truncate ${table}`] : [])],
    before: upsert
      ? [
          `create temp table ${INCOMING} on commit drop as select ${names} from ${table} with no data`,
          `alter table ${INCOMING} add ${ORDER} bigint generated always as identity (cache 1000)`,
        ]
      : [],
    copy: `copy ${upsert ? INCOMING : table} (${names}) from stdin`,
    // A deferred constraint must fail now, while the checkpoint can still be given up.
    after: [...(upsert ? [merging(options)] : []), "set constraints all immediate"],
    marks: `${prefix}sluiceway_checkpoints`,
    atEnd: mode === "overwrite",
  };
}

function creation({ table, mode, declared, primaryKey, unique }: LoadOptions): string[] {
  // With `create` the server refuses a table that exists. Only the writer knows whether this run made it.
  if (!declared && mode !== "create") return [];
  const constraints = [primaryKey && `primary key (${primaryKey})`, unique && `unique (${unique})`].filter(Boolean);
  return [`create table ${table} (${declared ? [...declared, ...constraints] : ""})`];
}

/** Rows with the same key act as if they came one by one: the first inserts, and the last updates. */
function merging({ table, names, key, updated = names }: LoadOptions): string {
  const changing = updated.filter((name) => !key.includes(name));
  const values = names.map((name) =>
    changing.includes(name) || key.includes(name)
      ? name
      : `first_value(${name}) over (partition by ${key} order by ${ORDER})`,
  );
  const action = changing.length > 0 ? `update set ${changing.map((name) => `${name} = excluded.${name}`)}` : "nothing";
  return `insert into ${table} (${names}) overriding system value
    select distinct on (${key}) ${values} from ${INCOMING} order by ${key}, ${ORDER} desc
    on conflict (${key}) do ${action}`;
}
