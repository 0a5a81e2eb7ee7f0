import { AppendLog } from "./append-log.ts";
import type { DiskQuota } from "./quota.ts";

const NO_KEY = new Uint8Array(0);
const FIRST_ROWS = 256;

/** Numbered rows, some with a key. Keys and values are in a log; only where they lie stays in memory. */
export class RowIndex {
  rows = 0;
  private readonly log: AppendLog;
  private positions: Float64Array = new Float64Array(FIRST_ROWS);
  /** For each row: the length of its key, the length of its value, and the hash of its key. */
  private facts: Uint32Array = new Uint32Array(3 * FIRST_ROWS);
  /** Open addressing, at most half full. A slot holds a row plus one, or 0. */
  private slots = new Uint32Array(FIRST_ROWS);
  private keys = 0;
  // Keys come from the data, which must not be able to choose its collisions.
  private readonly salt = Math.floor(Math.random() * 2 ** 32);

  constructor(quota: DiskQuota) {
    this.log = new AppendLog(quota);
  }

  append(value: Uint8Array): void {
    this.store(this.rows, NO_KEY, value, 0);
  }

  put(key: Uint8Array, value: Uint8Array): void {
    const hash = this.hash(key);
    const slot = this.slotOf(key, hash);
    const isNew = this.slots[slot] === 0;
    this.store(isNew ? this.rows : this.slots[slot] - 1, key, value, hash);
    if (!isNew) return;
    this.slots[slot] = this.rows;
    if (2 * ++this.keys > this.slots.length) this.rehash();
  }

  /** The view is good until the next call. */
  byRow(row: number): Uint8Array | undefined {
    return row < this.rows ? this.record(row).subarray(this.facts[3 * row]) : undefined;
  }

  byKey(key: Uint8Array): Uint8Array | undefined {
    const entry = this.slots[this.slotOf(key, this.hash(key))];
    return entry === 0 ? undefined : this.byRow(entry - 1);
  }

  destroy(): void {
    this.log.destroy();
  }

  private record(row: number): Uint8Array {
    return this.log.read(this.positions[row], this.facts[3 * row] + this.facts[3 * row + 1]);
  }

  private store(row: number, key: Uint8Array, value: Uint8Array, hash: number): void {
    const position = this.log.add(key, value);
    if (row === this.positions.length) {
      const { positions, facts } = this;
      this.positions = new Float64Array(2 * positions.length);
      this.facts = new Uint32Array(2 * facts.length);
      this.positions.set(positions);
      this.facts.set(facts);
    }
    if (row === this.rows) this.rows++;
    this.positions[row] = position;
    this.facts[3 * row] = key.length;
    this.facts[3 * row + 1] = value.length;
    this.facts[3 * row + 2] = hash;
  }

  /** The slot that has the key, or the empty one where it belongs. */
  private slotOf(key: Uint8Array, hash: number): number {
    const mask = this.slots.length - 1;
    let slot = hash & mask;
    while (this.slots[slot] !== 0 && !this.hasKey(this.slots[slot] - 1, key, hash)) slot = (slot + 1) & mask;
    return slot;
  }

  private hasKey(row: number, key: Uint8Array, hash: number): boolean {
    if (this.facts[3 * row + 2] !== hash || this.facts[3 * row] !== key.length) return false;
    const record = this.record(row);
    for (let i = 0; i < key.length; i++) if (record[i] !== key[i]) return false;
    return true;
  }

  private rehash(): void {
    const entries = this.slots;
    this.slots = new Uint32Array(2 * entries.length);
    const mask = this.slots.length - 1;
    for (const entry of entries) {
      if (entry === 0) continue;
      let slot = this.facts[3 * (entry - 1) + 2] & mask;
      while (this.slots[slot] !== 0) slot = (slot + 1) & mask;
      this.slots[slot] = entry;
    }
  }

  private hash(key: Uint8Array): number {
    let hash = this.salt;
    for (let i = 0; i < key.length; i++) {
      hash = Math.imul(hash ^ key[i], 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    return hash >>> 0;
  }
}
