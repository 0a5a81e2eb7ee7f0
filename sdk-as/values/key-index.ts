import { Simd } from "./simd";
import { Bytes, Text } from "./text";
import { Writer } from "./writer";

const FIRST_SLOTS = 64;

/**
 * Numbers distinct keys 0, 1, 2 and so on, in the order in which they are added. With arrays beside it, this
 * is a map keyed by text that makes no object for each entry.
 */
@final
export class KeyIndex {
  size: i32 = 0;
  /** A key's hash in the upper half and its number plus one in the lower; 0 where free. */
  private slots: StaticArray<u64> = new StaticArray<u64>(FIRST_SLOTS);
  private hashed: bool = false;
  private keys: Writer = new Writer();
  private offsets: Writer = new Writer().put<i32>(0);

  /** The key's number, or -1. */
  find(key: Bytes): i32 {
    return <i32>load<u64>(this.slotOf(key, key.hash())) - 1;
  }

  /** The key's number, which is the old `size` if the key is new. */
  add(key: Bytes): i32 {
    const hash = key.hash();
    const slot = this.slotOf(key, hash);
    if (load<u64>(slot)) return <i32>load<u64>(slot) - 1;
    this.hashed = true;
    store<u64>(slot, ((<u64>hash) << 32) | <u64>++this.size);
    this.offsets.put<i32>(this.keys.write(key).length);
    if (this.size * 2 > this.slots.length) this.grow();
    return this.size - 1;
  }

  /** About what it holds in memory. */
  get bytes(): i32 {
    return this.keys.length + this.offsets.length + 16 * this.size;
  }

  /** Numbers a key that is known to be new, faster than `add`. `find` and `add` will not see it. */
  append(key: Bytes): i32 {
    this.offsets.put<i32>(this.keys.write(key).length);
    return this.size++;
  }

  /** Forgets every key, and keeps the memory for the next. */
  clear(): void {
    if (this.hashed) memory.fill(changetype<usize>(this.slots), 0, 8 * this.slots.length);
    this.hashed = false;
    this.size = 0;
    this.keys.clear();
    this.offsets.length = 4;
  }

  /** The key with this number. */
  key(number: i32): Bytes {
    if (<u32>number >= <u32>this.size) throw new RangeError("No key has this number.");
    const at = this.offsets.start + 4 * number;
    return Text.view(this.keys.start + load<i32>(at), load<i32>(at, 4) - load<i32>(at));
  }

  /** The address of the slot that has the key, or of the free one where it belongs. */
  @inline
  private slotOf(key: Bytes, hash: u32): usize {
    const mask = <u32>this.slots.length - 1;
    let slot: usize = 0;
    for (let index = hash & mask; ; index = (index + 1) & mask) {
      slot = changetype<usize>(this.slots) + 8 * index;
      const entry = load<u64>(slot);
      if (entry === 0) break;
      if (<u32>(entry >> 32) !== hash) continue;
      const at = this.offsets.start + 4 * <usize>entry - 4;
      if (load<i32>(at, 4) - load<i32>(at) !== key.length) continue;
      if (Simd.commonPrefix(this.keys.start + load<i32>(at), key.start, key.length) === <usize>key.length) break;
    }
    return slot;
  }

  private grow(): void {
    const old = this.slots;
    const slots = new StaticArray<u64>(old.length * 2);
    const mask = slots.length - 1;
    for (let from = 0; from < old.length; from++) {
      if (old[from] === 0) continue;
      let index = <i32>(old[from] >> 32) & mask;
      while (slots[index]) index = (index + 1) & mask;
      slots[index] = old[from];
    }
    this.slots = slots;
  }
}
