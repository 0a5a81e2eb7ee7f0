// Steps that the SIMD loops share. They run past the end of their bytes, into the slack that follows every buffer.

export class Lanes {
  /** One bit for each of the 64 bytes in `a` to `d`, set where it equals the byte that fills `wanted`. */
  @inline
  static equal(a: v128, b: v128, c: v128, d: v128, wanted: v128): u64 {
    const low = i8x16.bitmask(i8x16.eq(a, wanted)) | (i8x16.bitmask(i8x16.eq(b, wanted)) << 16);
    const high = i8x16.bitmask(i8x16.eq(c, wanted)) | (i8x16.bitmask(i8x16.eq(d, wanted)) << 16);
    return <u64>(<u32>low) | ((<u64>(<u32>high)) << 32);
  }

  /** Bit `i` of the result is the parity of bits 0 to `i`: given quotes, it marks what they enclose. */
  @inline
  static runningParity(bits: u64): u64 {
    bits ^= bits << 1;
    bits ^= bits << 2;
    bits ^= bits << 4;
    bits ^= bits << 8;
    bits ^= bits << 16;
    return bits ^ (bits << 32);
  }

  /** Stores the positions of the four lowest bits, counted from `at`, and returns the other bits. */
  @inline
  static putFour(to: usize, at: i32, bits: u64): u64 {
    store<i32>(to, at + <i32>ctz(bits));
    bits &= bits - 1;
    store<i32>(to, at + <i32>ctz(bits), 4);
    bits &= bits - 1;
    store<i32>(to, at + <i32>ctz(bits), 8);
    bits &= bits - 1;
    store<i32>(to, at + <i32>ctz(bits), 12);
    return bits & (bits - 1);
  }

  /** One bit for each of the eight rows whose offsets start at an address, set where the row has bytes. */
  @inline
  static notEmpty(offsets: usize): i32 {
    const low = i32x4.bitmask(i32x4.ne(v128.load(offsets), v128.load(offsets, 4)));
    return low | (i32x4.bitmask(i32x4.ne(v128.load(offsets, 16), v128.load(offsets, 20))) << 4);
  }

  /** Copies 32 bytes at a time, so that most cells take no branch. Returns the end of the copy. */
  @inline
  static copy(to: usize, from: usize, size: usize): usize {
    v128.store(to, v128.load(from));
    v128.store(to, v128.load(from, 16), 16);
    for (let done: usize = 32; done < size; done += 32) {
      v128.store(to + done, v128.load(from + done));
      v128.store(to + done, v128.load(from + done, 16), 16);
    }
    return to + size;
  }
}

/** A set of ASCII characters, tested 16 bytes at a time. */
@final
export class ByteSet {
  /** Lane `i` has bit `j` set when the byte `16 * j + i` is a member. */
  private rows: v128 = i8x16.splat(0);
  private bits: v128 = i8x16(1, 2, 4, 8, 16, 32, 64, -128, 0, 0, 0, 0, 0, 0, 0, 0);
  private nibble: v128 = i8x16.splat(15);

  add(byte: u8): ByteSet {
    const lane = changetype<usize>(this) + offsetof<ByteSet>("rows") + (byte & 15);
    store<u8>(lane, load<u8>(lane) | (1 << (byte >> 4)));
    return this;
  }

  /** One bit for each of the 16 bytes at an address, set for members. */
  @inline
  membersAt(address: usize): i32 {
    const bytes = v128.load(address);
    const row = i8x16.swizzle(this.rows, v128.and(bytes, this.nibble));
    const bit = i8x16.swizzle(this.bits, v128.and(i16x8.shr_u(bytes, 4), this.nibble));
    return i8x16.bitmask(i8x16.eq(v128.and(row, bit), i8x16.splat(0))) ^ 0xffff;
  }

  count(start: usize, size: i32): i32 {
    let count = 0;
    let at = 0;
    for (; at + 16 <= size; at += 16) count += popcnt(this.membersAt(start + at));
    return count + popcnt(this.membersAt(start + at) & ((1 << (size - at)) - 1));
  }

  /** The address of the first member from `start` on, or `end`. */
  @inline
  find(start: usize, end: usize): usize {
    while (start < end) {
      const members = this.membersAt(start);
      if (members) {
        start += ctz(members);
        break;
      }
      start += 16;
    }
    return min(start, end);
  }
}
