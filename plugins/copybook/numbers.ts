// The ways in which COBOL stores a number.
import { Bytes, Decimal } from "sluiceway/sdk";
import { COMMA, isDigit, MINUS, PLUS, POINT, SPACE, ZERO } from "sluiceway/sdk/formats";
import { Item, Usage } from "./item";

/** The digits 0 to 9 with a sign punched over them, as ASCII files show them: plus, minus, and Micro Focus's minus. */
const PUNCHED = "{ABCDEFGHI}JKLMNOPQRpqrstuvwxy";

export class Numbers {
  // The magnitude so far, in 128 bits.
  private low: u64 = 0;
  private high: u64 = 0;

  constructor(
    private characters: StaticArray<u16>,
    private ebcdic: bool,
  ) {}

  /** Not valid when the bytes are no number of the item's kind. */
  read(item: Item, bytes: Bytes): Decimal {
    this.low = 0;
    this.high = 0;
    if (item.isBinary) return this.binary(item, bytes);
    if (item.usage === Usage.Packed) return this.packed(item, bytes);
    return item.picture.edited ? this.edited(item, bytes) : this.zoned(item, bytes);
  }

  /** All spaces, low values or high values: a field that was never filled in. */
  isUnset(bytes: Bytes): bool {
    const first = bytes.byteAt(0);
    for (let at = 1; at < bytes.length; at++) if (bytes.byteAt(at) !== first) return false;
    return first === 0 || first === 0xff || this.characters[first] === SPACE;
  }

  private binary(item: Item, bytes: Bytes): Decimal {
    const negative = item.picture.signed && bytes.byteAt(0) >= 0x80;
    for (let at = 0; at < bytes.length; at++) this.append(256, negative ? <u8>~bytes.byteAt(at) : bytes.byteAt(at));
    if (negative) this.append(1, 1);
    return this.result(negative, item.picture.scale);
  }

  private packed(item: Item, bytes: Bytes): Decimal {
    for (let nibble = 0; nibble < bytes.length * 2 - 1; nibble++) {
      const digit = (<u32>bytes.byteAt(nibble >> 1) >> (nibble & 1 ? 0 : 4)) & 15;
      if (digit > 9) return Decimal.invalid();
      this.append(10, digit);
    }
    const sign = bytes.byteAt(bytes.length - 1) & 15;
    return sign < 10 ? Decimal.invalid() : this.result(isMinus(sign), item.picture.scale);
  }

  private zoned(item: Item, bytes: Bytes): Decimal {
    const signAt = item.signLeads ? 0 : bytes.length - 1;
    const lastDigit = bytes.length - 1 - i32(item.signIsSeparate && !item.signLeads);
    const pointAt = item.picture.showsPoint ? lastDigit - item.picture.scale : -1;
    let negative = false;
    let started = false;
    for (let at = 0; at < bytes.length; at++) {
      const byte = bytes.byteAt(at);
      const character = this.characters[byte];
      if (at === signAt && item.signIsSeparate) {
        if (character !== PLUS && character !== MINUS && character !== SPACE) return Decimal.invalid();
        negative = character === MINUS;
        continue;
      }
      if (at === pointAt && character !== pointOf(item)) return Decimal.invalid();
      if (at === pointAt || (character === SPACE && !started)) continue;
      started = true;
      if (isDigit(character)) {
        this.append(10, character - ZERO);
        continue;
      }
      const punched = at === signAt ? this.punched(byte) : -1;
      if (punched < 0) return Decimal.invalid();
      negative = punched >= 10;
      this.append(10, punched % 10);
    }
    return started ? this.result(negative, item.picture.scale) : Decimal.invalid();
  }

  /** The digit under a sign, plus ten or twenty for a minus; -1 for any other byte. */
  private punched(byte: u8): i32 {
    if (!this.ebcdic) return PUNCHED.indexOf(String.fromCharCode(byte));
    return byte >= 0xa0 && (byte & 15) <= 9 ? <i32>(byte & 15) + (isMinus(byte >> 4) ? 10 : 0) : -1;
  }

  private edited(item: Item, bytes: Bytes): Decimal {
    let negative = false;
    let digits = 0;
    let point = -1;
    let grouped = false;
    for (let at = 0; at < bytes.length; at++) {
      const character = this.characters[bytes.byteAt(at)];
      if (isDigit(character)) {
        this.append(10, character - ZERO);
        digits++;
      } else if (character === pointOf(item) && point < 0) point = digits;
      else if (character === (item.picture.commaIsPoint ? POINT : COMMA)) grouped = true;
      else if (character === MINUS || "CRDB".includes(String.fromCharCode(character))) negative = true;
      else if (!" +*$".includes(String.fromCharCode(character))) return Decimal.invalid();
    }
    // `12,50` under a picture with a point is not 1250.
    if (grouped && point < 0 && item.picture.showsPoint) return Decimal.invalid();
    const scale = point >= 0 ? digits - point : item.picture.showsPoint ? 0 : item.picture.scale;
    return digits === 0 || digits > 38 || scale > item.picture.scale ? Decimal.invalid() : this.result(negative, scale);
  }

  @inline
  private append(base: u64, digit: u64): void {
    const lower = (this.low & 0xffffffff) * base + digit;
    const upper = (this.low >> 32) * base + (lower >> 32);
    this.low = (upper << 32) | (lower & 0xffffffff);
    this.high = this.high * base + (upper >> 32);
  }

  private result(negative: bool, scale: i32): Decimal {
    for (; scale < 0; scale++) this.append(10, 0);
    if (<i64>this.high < 0) return Decimal.invalid();
    const value = Decimal.fromBits(this.low, <i64>this.high, scale);
    return negative ? value.negated() : value;
  }
}

function pointOf(item: Item): u16 {
  return <u16>(item.picture.commaIsPoint ? COMMA : POINT);
}

function isMinus(sign: u8): bool {
  return sign === 0xb || sign === 0xd;
}

/** Four or eight bytes, big-endian. IBM's own form is a sign, a power of 16 and a fraction. */
export function floatOf(bytes: Bytes, ieee: bool): f64 {
  let bits: u64 = 0;
  for (let at = 0; at < bytes.length; at++) bits |= (<u64>bytes.byteAt(at)) << (<u64>(56 - 8 * at));
  if (ieee) return bytes.length === 4 ? <f64>reinterpret<f32>(<u32>(bits >> 32)) : reinterpret<f64>(bits);
  const magnitude = NativeMath.scalbn(<f64>(bits & 0x00ffffffffffffff), 4 * ((<i32>(bits >> 56) & 0x7f) - 64) - 56);
  return <i64>bits < 0 ? -magnitude : magnitude;
}
