// The rows that an earlier run delivered and that this one will meet again, known by two 64-bit hashes each:
// of the `since` value, and of that with the key, or with the whole row where there is no key.
import { runError } from "../../support/errors.ts";

/** At 16 bytes each, in memory and in the state. */
export const MOST_REMEMBERED = 2_000_000;

/** Sorted hashes in base64. */
export interface Hashes {
  values: string;
  rows: string;
}

export class HashList {
  private hashes = new BigInt64Array(1024);
  length = 0;

  add(hash: bigint): void {
    if (this.length === this.hashes.length) {
      const old = this.hashes;
      this.hashes = new BigInt64Array(2 * old.length);
      this.hashes.set(old);
    }
    this.hashes[this.length++] = hash;
  }

  stored(): string {
    const { buffer, byteLength } = this.hashes.subarray(0, this.length).sort();
    return Buffer.from(buffer, 0, byteLength).toString("base64");
  }
}

/** A multiset, since a table without a key can have the same row twice. */
class HashCounts {
  private readonly hashes: BigInt64Array;
  /** At the first of each stretch of equal hashes. */
  private readonly taken: Int32Array;

  constructor(stored: string) {
    this.hashes = new BigInt64Array(new Uint8Array(Buffer.from(stored, "base64")).buffer);
    this.taken = new Int32Array(this.hashes.length);
  }

  had(hash: bigint): boolean {
    return this.hashes[this.first(hash)] === hash;
  }

  /** Removes one, if one is left. */
  take(hash: bigint): boolean {
    const at = this.first(hash);
    if (this.hashes[at + this.taken[at]] !== hash) return false;
    this.taken[at]++;
    return true;
  }

  private first(hash: bigint): number {
    let [low, high] = [0, this.hashes.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.hashes[middle] < hash) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/** `key`: rows are known by a key. `row`: by all their values. `value`: what they were known by is gone. */
export type Identity = "key" | "row" | "value";

export class Delivered {
  private readonly values: HashCounts;
  private readonly rows: HashCounts;
  /** The values of rows that look new, beside rows that were delivered. */
  private readonly ties: bigint[] = [];

  constructor(
    { values, rows }: Hashes,
    private readonly identity: Identity,
  ) {
    [this.values, this.rows] = [new HashCounts(values), new HashCounts(rows)];
  }

  /** Each delivered row answers once. */
  has(value: bigint, row: bigint): boolean {
    if ((this.identity === "value" || this.rows.take(row)) && this.values.take(value)) return true;
    if (this.identity !== "key" && this.values.had(value)) this.ties.push(value);
    return false;
  }

  /** After the last row. One that looks new, where one with its value has gone, may be that row, changed. */
  confirm(): void {
    if (this.ties.some((value) => this.identity === "value" || this.values.take(value)))
      throw runError(
        "since-ambiguous",
        this.identity === "row"
          ? "rows that were delivered have changed, so they cannot be told from new ones. Name the columns that identify a row as `key`."
          : "the columns that identify a row have changed, so new rows cannot be told from delivered ones with the same `since` value. Undo that, or start over with --reset.",
      );
  }
}
