import { Bytes, KeyIndex } from "sluiceway/sdk";
import { Items, RowIndex } from "sluiceway/sdk/capabilities";

/** The plugin holds this much of the table itself. The host keeps the rest, on disk if need be. */
const MOST_HELD = 48 << 20;
const BYTES_PER_KEY = 128;

class Entries {
  readonly keys: KeyIndex = new KeyIndex();
  readonly values: Bytes[] = [];
  held: i32 = 0;

  /** Returns the value that the key had. */
  put(key: Bytes, value: Bytes, replace: bool): Bytes | null {
    const number = this.keys.add(key);
    const old: Bytes | null = number < this.values.length ? this.values[number] : null;
    if (old && !replace) return old;
    this.values[number] = value;
    this.held += value.length + (old ? -old.length : key.length + BYTES_PER_KEY);
    return old;
  }
}

/** A value for each key. It works a batch at a time, since each call on the host has a cost. */
export class Store {
  private own: Entries = new Entries();
  private overflow: RowIndex | null = null;

  /** Sets each key in turn, or without `replace` only the new ones. Returns the value that each had before. */
  put(keys: Bytes[], values: Bytes[], replace: bool): Array<Bytes | null> {
    if (!this.overflow && this.own.held > MOST_HELD) this.overflow = new RowIndex();
    const overflow = this.overflow;
    const before = overflow ? this.find(keys) : new Array<Bytes | null>(keys.length);
    const changes = new Entries();
    for (let index = 0; index < keys.length; index++) {
      if (before[index] && !replace) continue;
      const entries = overflow && this.own.keys.find(keys[index]) < 0 ? changes : this.own;
      const old = entries.put(keys[index], values[index], replace);
      if (old) before[index] = old;
    }
    if (overflow) send(changes, overflow);
    return before;
  }

  find(keys: Bytes[]): Array<Bytes | null> {
    const found = new Array<Bytes | null>(keys.length);
    const elsewhere = new Items();
    const places: i32[] = [];
    for (let index = 0; index < keys.length; index++) {
      const number = this.own.keys.find(keys[index]);
      if (number >= 0) {
        found[index] = this.own.values[number];
      } else if (this.overflow) {
        elsewhere.add(keys[index]);
        places.push(index);
      }
    }
    if (places.length === 0) return found;
    const answers = (<RowIndex>this.overflow).byKey(elsewhere);
    for (let index = 0; index < places.length; index++) {
      if (answers.has(index)) found[places[index]] = answers.get(index);
    }
    return found;
  }
}

function send(entries: Entries, index: RowIndex): void {
  const keys = new Items();
  const values = new Items();
  for (let number = 0; number < entries.values.length; number++) {
    keys.add(entries.keys.key(number));
    values.add(entries.values[number]);
  }
  index.put(keys, values);
}
