// A call on a worker costs several times what HTTP does, so small JSON requests that arrive together share one.
// This is only ever a short cut: whenever it gives nothing, the request goes through on its own.
import { Batch } from "../../batch/batch.ts";
import { textsOf } from "../../batch/texts.ts";
import { isMapping } from "../../support/plain.ts";
import { tablesOf } from "./json-answer.ts";
import { decode, fitsFloats } from "./json-body.ts";
import type { Outputs, Session } from "./session.ts";
import type { Cancellation } from "./session-plan.ts";

const LARGEST_BODY = 8192;

interface Answer {
  body: string;
  rejected: number;
}

interface Waiting {
  rows: object[];
  signal?: Cancellation;
  resolve(answer: Answer | undefined): void;
}

export class Batcher {
  /** By the keys and types of their rows, so that sharing changes no column's type. */
  private groups = new Map<string, Waiting[]>();
  /** Cleared for good once the pipeline gives a row that cannot be traced to its request. */
  private traceable = true;

  constructor(private readonly session: Session) {}

  /** Waits no longer than for the requests that have already arrived to be read. */
  answer(body: Uint8Array, signal?: Cancellation): Promise<Answer | undefined> | undefined {
    const rows = this.traceable && body.length <= LARGEST_BODY ? plainRows(decode(body)) : [];
    const shape = shapeOf(rows[0]);
    if (shape === undefined || !rows.every((row, index) => index === 0 || shapeOf(row) === shape)) return undefined;
    if (this.groups.size === 0) setImmediate(() => this.flush());
    const group = this.groups.get(shape) ?? [];
    this.groups.set(shape, group);
    return new Promise((resolve) => group.push({ rows: rows as object[], signal, resolve }));
  }

  private flush(): void {
    const { groups } = this;
    this.groups = new Map();
    for (const group of groups.values()) {
      // Whose rows made a shared call fail shows when each goes again alone.
      const answers = this.process(group).catch((): Answer[] => []);
      for (const [index, { resolve }] of group.entries()) answers.then((all) => resolve(all[index]));
    }
  }

  private async process(group: Waiting[]): Promise<Answer[]> {
    if (group.length === 1) return [];
    const batch = Batch.fromRows(group.flatMap(({ rows }) => rows));
    if (!this.session.isRepeatable(batch.schema)) return [];
    const signal = {
      get aborted() {
        return group.every((request) => request.signal?.aborted);
      },
    };
    const answers = split(await this.session.process(batch, { signal }), group);
    this.traceable &&= answers !== undefined;
    return answers ?? [];
  }
}

function plainRows(text: string): unknown[] {
  try {
    const value = fitsFloats(text) ? JSON.parse(text) : [];
    return Array.isArray(value) ? value : [value];
  } catch {
    return [];
  }
}

/** Undefined unless the row is an object of plain values. */
function shapeOf(row: unknown): string | undefined {
  if (!isMapping(row)) return undefined;
  let shape: string | undefined;
  for (const key in row) {
    const type = row[key] === null ? "null" : typeof row[key];
    if (type === "object") return undefined;
    shape = `${shape ?? ""}${key.length} ${key} ${type} `;
  }
  return shape;
}

/** Gives each request the rows that came from its own, by the origin that the host keeps for every row. */
function split(outputs: Outputs, group: Waiting[]): Answer[] | undefined {
  const owners = group.flatMap(({ rows }, request) => rows.map((_, row) => ({ request, line: row + 1 })));
  const tables = tablesOf(outputs).map(([port, rows]): [string, string[]] => [
    port,
    rows.length > 0 ? (textsOf(rows, "json") as string[]) : [],
  ]);
  const shares = group.map(() => tables.map(([port]): [string, string[]] => [port, []]));
  for (const [table, [port, rows]] of tables.entries()) {
    const sources = outputs[port].data.origin?.lines ?? [...Array(outputs[port].length).keys()];
    for (const [index, json] of rows.entries()) {
      const owner = owners[sources[index]];
      if (!owner) return undefined;
      const own = port === "errors" ? JSON.stringify({ ...JSON.parse(json), line: owner.line }) : json;
      shares[owner.request][table][1].push(own);
    }
  }
  return shares.map((share) => ({
    body: `{${share.map(([port, rows]) => `${JSON.stringify(port)}:[${rows}]`)}}`,
    rejected: share[share.length - 1][1].length,
  }));
}
