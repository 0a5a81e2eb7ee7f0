import { Bytes, KeyIndex } from "sluiceway/sdk";
import { Items, RowIndex } from "sluiceway/sdk/capabilities";

/** The plugin holds this much of the table itself. The host keeps the rest, on disk if need be. */
const MOST_HELD = 48 << 20;
const BYTES_PER_KEY = 128;

/** The first value that was added under each key. */
export class Store {
  private keys: KeyIndex = new KeyIndex();
  private values: Bytes[] = [];
  private held: i32 = 0;
  private overflow: RowIndex | null = null;

  add(keys: StaticArray<Bytes>, values: StaticArray<Bytes>): void {
    if (this.held > MOST_HELD) {
      this.addToHost(keys, values);
      return;
    }
    for (let index = 0; index < keys.length; index++) {
      if (this.keys.add(keys[index]) < this.values.length) continue;
      this.values.push(values[index]);
      this.held += keys[index].length + values[index].length + BYTES_PER_KEY;
    }
  }

  find(keys: StaticArray<Bytes>): Array<Bytes | null> {
    const found = new Array<Bytes | null>(keys.length);
    const elsewhere = new Items();
    const places: i32[] = [];
    for (let index = 0; index < keys.length; index++) {
      const number = this.keys.find(keys[index]);
      if (number >= 0) {
        found[index] = this.values[number];
      } else if (this.overflow) {
        elsewhere.add(keys[index]);
        places.push(index);
      }
    }
    if (places.length === 0) return found;
    // One call for the whole batch, since each call on the host has a cost.
    const answers = (<RowIndex>this.overflow).byKey(elsewhere);
    for (let index = 0; index < places.length; index++) {
      if (answers.has(index)) found[places[index]] = answers.get(index);
    }
    return found;
  }

  private addToHost(keys: StaticArray<Bytes>, values: StaticArray<Bytes>): void {
    if (!this.overflow) this.overflow = new RowIndex();
    const known = this.find(keys);
    const newKeys = new Items();
    const newValues = new Items();
    // The host lets the last value of a key stand, so going backwards keeps the first.
    for (let index = keys.length - 1; index >= 0; index--) {
      if (known[index]) continue;
      newKeys.add(keys[index]);
      newValues.add(values[index]);
    }
    (<RowIndex>this.overflow).put(newKeys, newValues);
  }
}
