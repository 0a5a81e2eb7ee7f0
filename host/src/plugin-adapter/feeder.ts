import { encodeBatch } from "../batch/codec.ts";
import { takeColumn } from "../batch/select.ts";
import { textsOf } from "../batch/texts.ts";
import type { BatchData, Column } from "../batch/types.ts";
import type { BatchHeader, Reply } from "../contract/documents.ts";
import { type Conversion, type Convert, prepareConversion } from "../step-api/conversion.ts";
import { unquoted } from "../step-api/plain-text.ts";
import { columnAt, Rejections, takeRows } from "../step-api/rejections.ts";
import { runError, SluicewayError } from "../support/errors.ts";
import type { LazyBytes } from "../support/lazy-bytes.ts";
import { convertInTurn } from "./alternatives.ts";
import { HIDDEN, raisedFilter } from "./computed-messages.ts";
import type { Guest } from "./guest.ts";
import { rejectedRows, type Sent, sentCount } from "./replies.ts";

/** A column that a plugin declared, and how to reach it in the input. */
export interface BoundNeed extends Conversion {
  path: number[];
  otherwise?: boolean;
}

export interface FeedSpec {
  /** The role's inputs, in the manifest's order. */
  inputs: { name: string; needs: BoundNeed[] }[];
  sensitive: string[];
}

/** The needed columns of a batch, converted. Rows that did not convert are in `rejections`. */
export interface Offer {
  input: string;
  number: number;
  batch: BatchData;
  columns: Column[];
  rejections: Rejections;
}

interface Feed {
  number: number;
  needs: (BoundNeed & { convert: Convert; sensitive: boolean })[];
}

/** Shorter values are hidden only where quoted, or a column of digits would blank out every number. */
const SHORTEST_HIDDEN = 4;
/** Failures whose messages have none of a plugin's words. */
const HOST_WORDED = /^(cancelled|plugin-(memory|time|fuel))$/;
const FUNCTION_FAILED = `A function failed on a value that was computed from a hidden column: ${HIDDEN}`;

/** The only way in for rows: a plugin gets the columns it declared and nothing else. */
export class Feeder {
  private readonly feeds: Record<string, Feed>;
  private readonly filterRaised?: (message: string) => string;
  /** Whether its functions get values that are computed from sensitive ones. */
  private readonly passesComputed: boolean;

  constructor(
    private readonly guest: Guest,
    spec: FeedSpec,
  ) {
    const names = new Set(spec.sensitive);
    const { messages } = guest.spec;
    this.filterRaised = messages && raisedFilter(messages, names);
    this.passesComputed = messages?.arguments.some((name) => names.has(name)) === true;
    const prepare = (need: BoundNeed): Feed["needs"][number] => {
      const sensitive = [...need.name.matchAll(/\.|$/g)].some(({ index }) => names.has(need.name.slice(0, index)));
      return { ...need, sensitive, convert: prepareConversion(need, sensitive) };
    };
    this.feeds = Object.fromEntries(
      spec.inputs.map(({ name, needs }, number) => [name, { number, needs: needs.map(prepare) }]),
    );
  }

  offer(input: string, batch: BatchData): Offer {
    const { number, needs } = this.feeds[input];
    const rejections = new Rejections();
    const columns: Column[] = [];
    while (columns.length < needs.length) {
      const { path, convert } = needs[columns.length];
      const converts = [convert];
      for (let next = columns.length + 1; needs[next]?.otherwise; next++) converts.push(needs[next].convert);
      const source = columnAt(batch, path);
      if (converts.length === 1) columns.push(convert(source, rejections));
      else columns.push(...convertInTurn(source, converts, rejections));
    }
    return { input, number, batch, columns, rejections };
  }

  /** Encodes `rows` of the offer (by default all) for `call`, whose failure then quotes no sensitive value. */
  send<Result>(
    offer: Offer,
    rows: Int32Array | undefined,
    header: Omit<BatchHeader, "rows">,
    call: (batch: LazyBytes) => Result,
  ): Result {
    const columns = offer.columns.map((column) => takeRows(column, rows));
    const full = { rows: rows?.length ?? offer.batch.rows, ...header };
    try {
      if (!columns.some(({ type }) => type.kind === "file")) return call(encodeBatch(full, columns));
      return this.lendFiles(columns, (lent) => call(encodeBatch(full, lent)));
    } catch (error) {
      if (!(error instanceof SluicewayError)) throw error;
      const [problem] = error.problems;
      const values = this.sensitiveTexts(offer, rows).flat();
      const message = this.passesComputed && !HOST_WORDED.test(problem.code) ? FUNCTION_FAILED : problem.message;
      throw new SluicewayError([{ ...problem, message: hide(message, values) }]);
    }
  }

  /** Adds the rows that a reply rejects to the offer's. */
  noteErrors(offer: Offer, sent: Sent, reply: Reply): void {
    if (!reply.errors?.length) return;
    rejectedRows(reply, sentCount(sent));
    const rows = Int32Array.from(reply.errors, ({ row }) => sent.rows?.[row] ?? row);
    const texts = this.sensitiveTexts(offer, rows);
    reply.errors.forEach(({ code, message: given, column }, at) => {
      const message = code === "raised" && this.filterRaised ? this.filterRaised(given) : given;
      const values = texts.map((text) => text[at]);
      offer.rejections.add(rows[at], { code, message: hide(message, values), column: column && hide(column, values) });
    });
  }

  gather(input: string, batch: BatchData): void {
    const offer = this.offer(input, batch);
    if (offer.rejections.size > 0) {
      // The step's `errors` port has the columns of its first input, so these rows have nowhere to go.
      const [{ origin }, [{ code, message, column }]] = offer.rejections.of(batch);
      const line = origin && origin.firstLine + (origin.lines?.[0] ?? 0);
      throw runError(code, `${message} Put a \`cast\` before input "${input}" to reject such rows.`, {
        file: origin?.file,
        line,
        column,
      });
    }
    this.send(offer, undefined, {}, (bytes) => this.guest.call("lifecycle", "gather", offer.number, bytes));
  }

  gathered(input: string, rows: number): void {
    this.guest.call("lifecycle", "gathered", this.feeds[input].number, BigInt(rows));
  }

  private sensitiveTexts({ input, batch }: Offer, rows: Int32Array | undefined): (string | null)[][] {
    const columns = this.feeds[input].needs.filter((need) => need.sensitive).map(({ path }) => columnAt(batch, path));
    const taken = columns.map((column) => (rows ? takeColumn(column, rows) : column));
    // A plugin may have a JSON string with its quotes and escapes, or without.
    return taken.flatMap((column) => [...new Set([column, unquoted(column)])]).map((column) => textsOf(column));
  }

  private lendFiles<Result>(columns: Column[], work: (columns: Column[]) => Result): Result {
    const paths = columns.map((column) => (column.type.kind === "file" ? textsOf(column) : undefined));
    const present = paths.flatMap((column) => column?.filter((path) => path !== null) ?? []);
    return this.guest.lending(present, (handles) => {
      let next = 0;
      const lent = columns.map((column, index) => {
        const values = paths[index] && Int32Array.from(paths[index], (path) => (path === null ? 0 : handles[next++]));
        return values ? { ...column, offsets: undefined, values: new Uint8Array(values.buffer) } : column;
      });
      return work(lent);
    });
  }
}

function hide(message: string, values: (string | null)[]): string {
  let hidden = message;
  // The longest first, or one that is the start of another would leave the rest of that to be read.
  const quoted = [...new Set(values)].filter((value) => value !== null && message.includes(value)) as string[];
  for (const value of quoted.sort((a, b) => b.length - a.length)) {
    if (value) hidden = hidden.replaceAll(value.length < SHORTEST_HIDDEN ? `"${value}"` : value, HIDDEN);
  }
  return hidden;
}
