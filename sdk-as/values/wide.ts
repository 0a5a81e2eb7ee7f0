const LIMBS = 12;

/**
 * An unsigned integer of 384 bits, changed in place: the slow path of decimal arithmetic. It holds the
 * product of two decimals, or one scaled up by 76 digits.
 */
@final
export class Wide {
  private limbs: StaticArray<u32> = new StaticArray<u32>(LIMBS);

  /** Takes the magnitude of a two's complement integer. */
  setMagnitude(low: u64, high: i64): Wide {
    if (high < 0) {
      high = ~high + i64(low === 0);
      low = 0 - low;
    }
    this.limbs.fill(0);
    store<u64>(changetype<usize>(this.limbs), low);
    store<i64>(changetype<usize>(this.limbs), high, 8);
    return this;
  }

  /** The 64 bits from bit `64 * index`. */
  word(index: i32): u64 {
    return <u64>this.limbs[2 * index] | ((<u64>this.limbs[2 * index + 1]) << 32);
  }

  /** How many limbs it takes. */
  get size(): i32 {
    let size = LIMBS;
    while (size > 0 && this.limbs[size - 1] === 0) size--;
    return size;
  }

  compare(other: Wide): i32 {
    for (let index = LIMBS - 1; index >= 0; index--) {
      if (this.limbs[index] !== other.limbs[index]) return this.limbs[index] < other.limbs[index] ? -1 : 1;
    }
    return 0;
  }

  /** Adds `other` times `sign`, which is 1 or -1. The result must not be negative. */
  add(other: Wide, sign: i64): Wide {
    let carry: i64 = 0;
    for (let index = 0; index < LIMBS; index++) {
      carry += <i64>this.limbs[index] + sign * <i64>other.limbs[index];
      this.limbs[index] = <u32>carry;
      carry >>= 32;
    }
    return this;
  }

  multiplyAdd(factor: u32, addend: u32): Wide {
    let carry = <u64>addend;
    for (let index = 0; index < LIMBS; index++) {
      carry += <u64>this.limbs[index] * factor;
      this.limbs[index] = <u32>carry;
      carry >>= 32;
    }
    return this;
  }

  /** Becomes the product of two numbers of at most 128 bits. */
  setProduct(a: Wide, b: Wide): Wide {
    this.limbs.fill(0);
    for (let i = 0; i < 4; i++) {
      let carry: u64 = 0;
      for (let j = 0; j <= 4; j++) {
        carry += <u64>a.limbs[i] * b.limbs[j] + this.limbs[i + j];
        this.limbs[i + j] = <u32>carry;
        carry >>= 32;
      }
    }
    return this;
  }

  /** Divides and returns the remainder. */
  divideSmall(divisor: u32): u32 {
    let rest: u64 = 0;
    for (let index = this.size - 1; index >= 0; index--) {
      rest = (rest << 32) | this.limbs[index];
      this.limbs[index] = <u32>(rest / divisor);
      rest %= divisor;
    }
    return <u32>rest;
  }

  /** Divides, dropping the fraction. `rest` is left with the remainder. */
  divide(divisor: Wide, rest: Wide): Wide {
    if (divisor.size === 1) {
      rest.setMagnitude(this.divideSmall(divisor.limbs[0]), 0);
      return this;
    }
    rest.limbs.fill(0);
    for (let bit = this.size * 32 - 1; bit >= 0; bit--) {
      const mask = (<u32>1) << (bit & 31);
      rest.multiplyAdd(2, u32((this.limbs[bit >> 5] & mask) !== 0));
      this.limbs[bit >> 5] &= ~mask;
      if (rest.compare(divisor) < 0) continue;
      rest.add(divisor, -1);
      this.limbs[bit >> 5] |= mask;
    }
    return this;
  }

  /** Multiplies by ten to the power of `digits`. For a negative power it rounds, halves going up. */
  shift(digits: i32): Wide {
    for (; digits > 0; digits -= min(digits, 9)) this.multiplyAdd(<u32>(10 ** min(digits, 9)), 0);
    if (digits === 0) return this;
    for (digits = -digits - 1; digits > 0; digits -= min(digits, 9)) this.divideSmall(<u32>(10 ** min(digits, 9)));
    return this.multiplyAdd(1, u32(this.divideSmall(10) >= 5));
  }
}
