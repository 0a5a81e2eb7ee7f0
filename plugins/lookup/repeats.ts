import { Bytes, KeyIndex, Reader, Writer } from "sluiceway/sdk";
import { Store } from "./store";

/** In place of a row's number: how many rows there are. */
const COUNT = -1;

/** For `matches: all`: the second and later rows of each key, stored under the key followed by a number. */
export class Repeats {
  isEmpty: bool = true;
  private spare: Writer = new Writer();

  constructor(private store: Store) {}

  add(keys: Bytes[], rows: Bytes[]): void {
    if (keys.length > 0) this.isEmpty = false;
    const stored = this.counts(keys);
    const seen = new KeyIndex();
    const added = new Array<i32>(keys.length);
    const newKeys: Bytes[] = [];
    const newValues: Bytes[] = [];
    for (let index = 0; index < keys.length; index++) {
      const distinct = seen.add(keys[index]);
      const number = stored[index] + added[distinct];
      added[distinct] += 1;
      newKeys.push(this.numbered(keys[index], number));
      newValues.push(rows[index]);
      newKeys.push(this.numbered(keys[index], COUNT));
      newValues.push(
        this.spare
          .clear()
          .put<i32>(number + 1)
          .toText(),
      );
    }
    this.store.put(newKeys, newValues, true);
  }

  counts(keys: Bytes[]): i32[] {
    const asked = new Array<Bytes>(keys.length);
    for (let index = 0; index < keys.length; index++) asked[index] = this.numbered(keys[index], COUNT);
    return this.store.find(asked).map<i32>((count: Bytes | null) => (count ? new Reader(count).get<i32>() : 0));
  }

  /** The rows of each key in turn, given their `counts`. */
  rows(keys: Bytes[], counts: i32[]): Array<Bytes | null> {
    const asked: Bytes[] = [];
    for (let index = 0; index < keys.length; index++) {
      for (let number = 0; number < counts[index]; number++) asked.push(this.numbered(keys[index], number));
    }
    return this.store.find(asked);
  }

  /** Packed cells say where they end, so this is never the key of a row. */
  private numbered(key: Bytes, number: i32): Bytes {
    return this.spare.clear().write(key).put<i32>(number).toText();
  }
}
