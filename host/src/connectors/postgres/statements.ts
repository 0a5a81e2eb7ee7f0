import type { WriterOptions } from "../../contract/documents.ts";

const INCOMING = "pg_temp.sluiceway_incoming";
const ORDER = "sluiceway_order";

/** Every name here is already quoted. */
export interface LoadOptions {
  table: string;
  prefix: string;
  mode: NonNullable<WriterOptions["mode"]>;
  names: string[];
  isNew: boolean;
  /** The definitions of the columns that the table lacks. */
  declared: string[];
  primaryKey?: string[];
  unique?: string[];
  /** What matches a row to one in the table. An overwrite with a key changes the rows in place. */
  key: string[];
  /** The columns to change in a row that is matched. */
  updated: string[];
  /** COPY cannot write to the table. */
  needsInsert: boolean;
  truncates: boolean;
  /** A row may refer to a later one, so none can be committed before the last. */
  indivisible: boolean;
}

/** The SQL of one transaction that loads rows. */
export interface Load {
  /** Only in a run's first transaction. */
  first: string[];
  before: string[];
  copy: string;
  /** What each line holds. */
  names: string[];
  after: string[];
  /** The table that records each writer's last checkpoint. */
  marks: string;
  /** All rows go in together when the run ends. */
  atEnd: boolean;
}

export function loadStatements(options: LoadOptions): Load {
  const { table, prefix, mode, names, key, needsInsert, truncates, indivisible } = options;
  const staged = key.length > 0 || needsInsert;
  const clears = mode === "overwrite" && key.length === 0;
  return {
    first: [...definition(options), ...(clears ? [`${truncates ? "truncate" : "delete from"} ${table}`] : [])],
    before: staged ? staging(options) : [],
    copy: `copy ${staged ? INCOMING : table} (${names}) from stdin`,
    // A deferred constraint must fail now, while the checkpoint can still be given up.
    after: [...(staged ? unstaging(options) : []), "set constraints all immediate"],
    names,
    marks: `${prefix}sluiceway_checkpoints`,
    atEnd: mode === "overwrite" || indivisible,
  };
}

function definition({ table, mode, isNew, declared, primaryKey, unique }: LoadOptions): string[] {
  const constraints = [primaryKey && `primary key (${primaryKey})`, unique && `unique (${unique})`].filter(Boolean);
  if (isNew) return [`create table ${table} (${[...declared, ...constraints]})`];
  // With `create` the server refuses a table that exists. Only the writer knows whether this run made it.
  if (mode === "create") return [`create table ${table} ()`];
  return declared.length > 0 ? [`alter table ${table} ${declared.map((each) => `add if not exists ${each}`)}`] : [];
}

function staging({ table, mode, names, key }: LoadOptions): string[] {
  const unique = mode === "overwrite" && key.length > 0 ? `, add unique (${key})` : "";
  return [
    `create temp table ${INCOMING} on commit drop as select ${names} from ${table} with no data`,
    `alter table ${INCOMING} add ${ORDER} bigint generated always as identity (cache 1000)${unique}`,
  ];
}

function unstaging(options: LoadOptions): string[] {
  const { table, mode, names, key } = options;
  if (key.length === 0)
    return [
      `insert into ${table} (${names}) overriding system value select ${names} from ${INCOMING} order by ${ORDER}`,
    ];
  const removal = `delete from ${table} as t where not exists (select from ${INCOMING} as i where ${sameKey(key)})`;
  return [`analyze ${INCOMING} (${key}, ${ORDER})`, ...(mode === "overwrite" ? [removal] : []), merging(options)];
}

/**
 * Rows with the same key act as if they came one by one: the first inserts, and the last updates. Rows that exist
 * are updated first, because `on conflict` would check NOT NULL on columns that the input lacks. That clause is
 * left with the rows that another session inserts meanwhile.
 */
function merging({ table, mode, names, key, updated }: LoadOptions): string {
  const changing = updated.filter((name) => !key.includes(name));
  const values = names.map((name) =>
    changing.includes(name) || key.includes(name)
      ? name
      : `first_value(${name}) over (partition by ${key} order by ${ORDER}) as ${name}`,
  );
  const set = (from: string): string => `set ${changing.map((name) => `${name} = ${from}.${name}`)}`;
  const matched =
    changing.length > 0
      ? `update ${table} as t ${set("i")} from sluiceway_latest as i where ${sameKey(key)} returning i.${ORDER}`
      : `select i.${ORDER} from ${table} as t join sluiceway_latest as i on ${sameKey(key)}`;
  const action = changing.length > 0 ? `update ${set("excluded")}` : "nothing";
  // An overwrite's keys are unique already, but for nulls, which are different rows.
  const latest =
    mode === "upsert"
      ? `select distinct on (${key}) ${values}, ${ORDER} from ${INCOMING} order by ${key}, ${ORDER} desc`
      : `table ${INCOMING}`;
  // Unlike an anti-join, EXCEPT stays linear when the planner expects few matches, as it does for a key of two columns.
  return `with sluiceway_latest as (${latest}),
      sluiceway_matched as (${matched})
    insert into ${table} (${names}) overriding system value
    select ${names} from sluiceway_latest
    where ${ORDER} in (select ${ORDER} from sluiceway_latest except table sluiceway_matched) order by ${ORDER}
    ${mode === "upsert" ? `on conflict (${key}) do ${action}` : ""}`;
}

function sameKey(key: string[]): string {
  return key.map((name) => `t.${name} = i.${name}`).join(" and ");
}
