import { Refused } from "./refusal.ts";

/** Many byte strings, laid out as a column of bytes. */
export interface Items {
  offsets: Uint32Array;
  bytes: Uint8Array;
}

export interface Found {
  present: Uint8Array;
  values: Items;
}

const MOST_ITEMS = 2 ** 20;
const MOST_FOUND_BYTES = 64 * 2 ** 20;

/** Checks items that a plugin made, and returns how many there are. */
export function countItems({ offsets, bytes }: Items): number {
  const count = checkCount(offsets.length - 1);
  let sound = offsets[0] === 0 && offsets[count] === bytes.length;
  for (let i = 0; sound && i < count; i++) sound = offsets[i] <= offsets[i + 1];
  if (!sound) throw new Refused("invalid", "Offsets must start at 0, never fall, and end at the length of the bytes.");
  return count;
}

export function countPairs(keys: Items, values: Items): number {
  const count = countItems(keys);
  if (count !== countItems(values)) throw new Refused("invalid", "There must be one value for each key.");
  return count;
}

export function checkCount(count: number): number {
  if (count > MOST_ITEMS) throw new Refused("limit", `One call takes at most ${MOST_ITEMS} items.`);
  return count;
}

export function itemAt({ offsets, bytes }: Items, index: number): Uint8Array {
  return bytes.subarray(offsets[index], offsets[index + 1]);
}

/** Packs what `valueAt` gives for 0 to `count - 1`. Each value is copied before the next is asked for. */
export function collect(count: number, valueAt: (index: number) => Uint8Array | undefined): Found {
  const present = new Uint8Array(count);
  const offsets = new Uint32Array(count + 1);
  let bytes = new Uint8Array(1024);
  for (let i = 0; i < count; i++) {
    const value = valueAt(i);
    const end = offsets[i] + (value?.length ?? 0);
    if (end > MOST_FOUND_BYTES) throw new Refused("limit", "The values are over 64 MiB. Ask for fewer at a time.");
    offsets[i + 1] = end;
    if (!value) continue;
    if (end > bytes.length) {
      const larger = new Uint8Array(2 * end);
      larger.set(bytes);
      bytes = larger;
    }
    bytes.set(value, offsets[i]);
    present[i] = 1;
  }
  return { present, values: { offsets, bytes: bytes.subarray(0, offsets[count]) } };
}
