import { KeyIndex, Text } from "sluiceway/sdk";
import { JsonToken } from "sluiceway/sdk/formats";

/** The keys of the objects at one place, numbered in the order met. */
export class Keys {
  readonly names: Text[] = [];
  private index: KeyIndex = new KeyIndex();

  /** The key's number, or -1. Most files repeat one order of keys, so `guess` saves nearly every look-up. */
  @inline
  find(key: JsonToken, guess: i32): i32 {
    return guess < this.names.length && key.spells(unchecked(this.names[guess])) ? guess : this.index.find(key.string);
  }

  add(name: Text): i32 {
    const number = this.index.add(name);
    if (number === this.names.length) this.names.push(name);
    return number;
  }
}
