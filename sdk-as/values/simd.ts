// Loops over short runs of bytes, where a call to `memory.copy` or `memory.compare` would cost more than
// the work. They go 16 bytes at a time and rely on the slack that follows every buffer.

const LONG_RUN: usize = 256;
const ONES_THEN_ZEROS = memory.data<i64>([-1, -1, 0, 0]);

export class Simd {
  /** May overwrite up to 16 bytes past the end of the target. */
  @inline
  static copy(to: usize, from: usize, size: usize): void {
    v128.store(to, v128.load(from));
    if (size > 16) copyRest(to, from, size);
  }

  /** May overwrite up to 15 bytes past the end of the target. */
  @inline
  static fill(to: usize, byte: u8, size: usize): void {
    const block = i8x16.splat(byte);
    for (let at: usize = 0; at < size; at += 16) v128.store(to + at, block);
  }

  /** How many bytes at the start of `a` and `b` are the same, up to `size`. */
  @inline
  static commonPrefix(a: usize, b: usize, size: usize): usize {
    let at: usize = 0;
    for (; at < size; at += 16) {
      const different = i8x16.bitmask(i8x16.ne(v128.load(a + at), v128.load(b + at)));
      if (different) {
        at += ctz(different);
        break;
      }
    }
    return min(at, size);
  }

  /** Counts the bytes that begin a UTF-8 character. */
  @inline
  static countCharacters(start: usize, size: i32): i32 {
    let count = size;
    for (let at = 0; at < size; at += 16) {
      const continuing = i8x16.bitmask(i8x16.lt_s(v128.load(start + at), i8x16.splat(-64)));
      count -= popcnt(continuing & ((1 << min(size - at, 16)) - 1));
    }
    return count;
  }

  /** How many bytes at the start, in whole blocks of 64, are ASCII. */
  static asciiBlocks(start: usize, length: i32): i32 {
    let size = 0;
    for (; size + 64 <= length; size += 64) {
      const at = start + size;
      const low = v128.or(v128.load(at), v128.load(at, 16));
      if (i8x16.bitmask(v128.or(low, v128.or(v128.load(at, 32), v128.load(at, 48))))) break;
    }
    return size;
  }

  /** Writes `count` times `byte`, and after them up to 16 bytes that follow as many at `from`. */
  @inline
  static cover(to: usize, from: usize, count: i32, byte: v128): void {
    let at = 0;
    for (; count - at > 16; at += 16) v128.store(to + at, byte);
    v128.store(to + at, v128.bitselect(byte, v128.load(from + at), v128.load(ONES_THEN_ZEROS + 16 - (count - at))));
  }

  static hash(start: usize, size: usize): u32 {
    const multiplier: u64 = 0x9e3779b97f4a7c15;
    let hash = <u64>size;
    for (; size >= 8; size -= 8) {
      hash = (hash ^ load<u64>(start)) * multiplier;
      hash ^= hash >> 32;
      start += 8;
    }
    hash = (hash ^ (load<u64>(start) & (((<u64>1) << (<u64>size * 8)) - 1))) * multiplier;
    return <u32>(((hash ^ (hash >> 32)) * multiplier) >> 32);
  }
}

function copyRest(to: usize, from: usize, size: usize): void {
  if (size >= LONG_RUN) memory.copy(to, from, size);
  else for (let at: usize = 16; at < size; at += 16) v128.store(to + at, v128.load(from + at));
}
